"""The columns of the `flows` view."""

from collections.abc import Iterator

import polars as pl

from skyshrike.views.schema import TIME, Column, per, seconds

FLAGS = "fin", "syn", "rst", "psh", "ack", "urg", "ece", "cwr"
DIRECTIONS = {"out": "from source to target", "back": "from target to source"}


def _count(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64)


def _both(name: str) -> pl.Expr:
    return _count(f"out_{name}") + _count(f"back_{name}")


def _summary(
    name: str,
    unit: str,
    what: str,
    count: pl.Expr,
    total: pl.Expr,
    squares: pl.Expr,
    least: pl.Expr,
    most: pl.Expr,
) -> Iterator[Column]:
    """Mean, standard deviation, least and most. `name` has a {} for the statistic."""
    total = total.cast(pl.Float64)
    mean = per(total, count)
    std = per(squares - total * total / count, count - 1).clip(lower_bound=0).sqrt()
    if unit == "s":  # extreme times are kept to seven digits, which must not cross the mean
        least = pl.when(count > 1, least < mean).then(least).otherwise(mean)
        most = pl.when(count > 1, most > mean).then(most).otherwise(mean)
    for statistic, words, value in (
        ("mean", "Mean", mean),
        ("std", "Standard deviation of", std),
        ("min", "Least", pl.when(count > 0).then(least).otherwise(0)),
        ("max", "Greatest", pl.when(count > 0).then(most).otherwise(0)),
    ):
        formula = seconds(value) if unit == "s" else value
        yield Column(name.format(statistic), unit, f"{words} {what}", formula)


def _squares_and_extremes(stem: str) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    return pl.col(f"{stem}_squares"), pl.col(f"{stem}_min"), pl.col(f"{stem}_max")


_DURATION = pl.col("last") - pl.col("first")
_PACKETS = pl.col("seen")


def _identity() -> Iterator[Column]:
    start, end = (pl.col(name) + pl.col("wall_offset") for name in ("first", "last"))
    yield Column("start", "UTC", "Time of the first packet", start.cast(TIME))
    yield Column("end", "UTC", "Time of the last packet", end.cast(TIME))
    yield Column("protocol", "", "IP protocol number")
    yield Column("source", "", "Address of the side that opened the flow")
    yield Column("source_port", "", "Its port; for ICMP, the type")
    yield Column("target", "", "Address of the other side")
    yield Column("target_port", "", "Its port; for ICMP, the answering type, or else the code")


def _volumes() -> Iterator[Column]:
    for name, unit, what in (
        ("packets", "", "Packets"),
        ("bytes", "B", "IP bytes on the wire"),
        ("payload_bytes", "B", "Bytes after the transport header"),
        ("payload_packets", "", "Packets with a payload"),
    ):
        for side, words in DIRECTIONS.items():
            yield Column(f"{name}_{side}", unit, f"{what}, {words}", _count(f"{side}_{name}"))


def _whole_flow() -> Iterator[Column]:
    duration_s, idles, idle_total = seconds(_DURATION), _count("idles"), pl.col("idle_total")
    sizes = (
        pl.col("out_size_squares") + pl.col("back_size_squares"),
        pl.min_horizontal(
            pl.when(pl.col(f"{side}_packets") > 0).then(f"{side}_size_min") for side in DIRECTIONS
        ),
        pl.max_horizontal("out_size_max", "back_size_max"),
    )
    gaps, active, idle = map(_squares_and_extremes, ("gap", "active", "idle"))
    subflows = _count("pauses") + 1
    ratio = per(pl.col("back_packets"), pl.col("out_packets"))

    yield Column("duration_s", "s", "From the first packet to the last", duration_s)
    yield Column("packets_per_s", "1/s", "Both directions", per(_PACKETS, duration_s))
    yield Column("bytes_per_s", "B/s", "Both directions", per(_both("bytes"), duration_s))
    yield Column("back_to_out", "", "Packets back for each packet out", ratio)
    yield Column("closed", "", "Whether TCP closed it, by two FINs or a RST")
    yield from _summary("size_{}", "B", "IP packet size", _PACKETS, _both("bytes"), *sizes)
    yield from _summary("gap_{}_s", "s", "time between packets", _PACKETS - 1, _DURATION, *gaps)
    yield from _summary(
        "active_{}_s", "s", "time between idle periods", idles + 1, _DURATION - idle_total, *active
    )
    yield from _summary("idle_{}_s", "s", "length of silences over 5 s", idles, idle_total, *idle)
    yield Column("subflows", "", "Parts between silences over 1 s", subflows)
    yield Column("subflow_packets", "", "Mean packets in a subflow", _PACKETS / subflows)
    yield Column("subflow_bytes", "B", "Mean IP bytes in a subflow", _both("bytes") / subflows)


def _direction(side: str) -> Iterator[Column]:
    def raw(name: str) -> pl.Expr:
        return pl.col(f"{side}_{name}")

    def column(name: str, unit: str, what: str, formula: pl.Expr) -> Column:
        return Column(f"{name}_{side}", unit, f"{what}, {DIRECTIONS[side]}", formula)

    packets, bulks, words = raw("packets"), raw("bulks"), DIRECTIONS[side]
    bulk_bytes = raw("bulk_bytes").cast(pl.Float64)
    sizes, gaps = _squares_and_extremes(f"{side}_size"), _squares_and_extremes(f"{side}_gap")

    yield column("packets_per_s", "1/s", "Packet rate", per(packets, seconds(_DURATION)))
    yield from _summary(
        f"size_{{}}_{side}", "B", f"IP packet size, {words}", packets, raw("bytes"), *sizes
    )
    yield from _summary(
        f"gap_{{}}_{side}_s",
        "s",
        f"time between packets, {words}",
        packets - 1,
        raw("last") - raw("first"),
        *gaps,
    )
    yield column(
        "header_bytes", "B", "IP and transport headers", raw("bytes") - raw("payload_bytes")
    )
    yield column("header_min", "B", "Shortest IP and transport header", raw("header_min"))
    yield column("ttl", "", "Hop limit of the first packet", raw("ttl"))
    yield column("window", "", "TCP window of the first packet, unscaled", raw("first_window"))
    for flag in FLAGS:
        limit = " (65,535 at most)" if flag in ("ece", "cwr") else ""
        yield column(flag, "", f"Packets with TCP's {flag.upper()} flag{limit}", raw(flag))
    yield column("bulks", "", "Runs of four or more payloads with no pause or reply", bulks)
    yield column("bulk_packets", "", "Mean packets in a bulk", per(raw("bulk_packets"), bulks))
    yield column("bulk_bytes", "B", "Mean payload of a bulk", per(bulk_bytes, bulks))
    yield column(
        "bulk_bytes_per_s", "B/s", "Rate within bulks", per(bulk_bytes, seconds(raw("bulk_time")))
    )


COLUMNS = (*_identity(), *_volumes(), *_whole_flow(), *_direction("out"), *_direction("back"))
