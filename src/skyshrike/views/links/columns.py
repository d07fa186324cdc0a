"""The columns of the `links` view. Down is from the source, up is toward it."""

from collections.abc import Iterator

import polars as pl

from skyshrike.decode.catalogue import DRONE_NAMES
from skyshrike.views.links.state import SUMMARY
from skyshrike.views.schema import TIME, Column, per, seconds

VERSION = 1  # of the measures' definitions; a model tuned on another is refused

MIN_VOICE_BYTES = 58  # G.729, the leanest codec in common use, makes 60

_PORTS = 1 << 16
_HEARD_S = seconds(pl.col("heard"))
_HAS_BEAT = pl.col("control_score") > 0
_HAS_BEAT_PORTS = pl.col("control_ports") > 0
_IS_RECOGNISED = pl.col("transport") > 0


def _control(name: str, otherwise: float = 0.0) -> pl.Expr:
    return pl.when(_HAS_BEAT).then(f"control_{name}").otherwise(otherwise)


def _alike(name: str, tolerance: float) -> pl.Expr:
    return (pl.col(f"answer_{name}") / pl.col(f"control_{name}") - 1).abs() <= tolerance


def _port(end: str, of_beat: pl.Expr) -> pl.Expr:
    return pl.when(_IS_RECOGNISED).then(f"{end}_port").when(_HAS_BEAT_PORTS).then(of_beat)


_MIRRORED = (
    pl.when(_HAS_BEAT, _alike("period_s", 0.05), _alike("bytes", 0.4))
    .then(pl.col("answer_on_beat") * (pl.col("control_bytes") >= MIN_VOICE_BYTES))
    .otherwise(0.0)
)


def _mac(end: str) -> pl.Expr:
    return pl.when(pl.col(f"{end}_mac") != "00:00:00:00:00:00").then(f"{end}_mac")


PARTIES = (
    Column(
        "start",
        "UTC",
        "First packet of the window",
        (pl.col("first") + pl.col("wall_offset")).cast(TIME),
    ),
    Column(
        "end",
        "UTC",
        "Last packet of the window",
        (pl.col("last") + pl.col("wall_offset")).cast(TIME),
    ),
    Column("source", "", "The side that would be the drone; a MAC address where IP is hidden"),
    Column("target", "", "The side that would be the controller"),
    Column("source_mac", "", "The source's MAC address, or its router's", _mac("source")),
    Column("target_mac", "", "The target's MAC address, or its router's", _mac("target")),
    Column("source_routed", "", "Whether `source_mac` seems to be a router's"),
    Column("target_routed", "", "Whether `target_mac` seems to be a router's"),
    Column(
        "protocol",
        "",
        "The drone protocol that was recognised, if any",
        pl.col("content").replace_strict(DRONE_NAMES, default=None, return_dtype=pl.String),
    ),
    Column(
        "transport",
        "",
        "IP protocol of one packet of that protocol, or else of the control stream",
        pl.when(_IS_RECOGNISED).then("transport").when(_HAS_BEAT_PORTS).then("control_transport"),
    ),
    Column(
        "source_port",
        "",
        "That packet's port at the source",
        _port("source", pl.col("control_ports") % _PORTS),
    ),
    Column(
        "target_port",
        "",
        "That packet's port at the target",
        _port("target", pl.col("control_ports") // _PORTS),
    ),
)

MEASURES = (
    Column(
        "to_group",
        "",
        "1 if the target is a broadcast or multicast address",
        pl.col("to_group").cast(int),
    ),
    Column(
        "remote",
        "",
        "1 if one side is a public address on another network",
        pl.col("remote").cast(int),
    ),
    Column("heard_s", "s", "Time within stretches, which a silence of 0.25 s ends", _HEARD_S),
    Column("stretches", "", "Number of stretches"),
    Column("packets_down", "", "Frames, without radio retransmissions", pl.col("down_packets")),
    Column("packets_up", "", "Frames, without radio retransmissions", pl.col("up_packets")),
    Column(
        "bytes_down", "B", "IP bytes, estimated where frames are protected", pl.col("down_bytes")
    ),
    Column("bytes_up", "B", "IP bytes, estimated where frames are protected", pl.col("up_bytes")),
    Column(
        "answers",
        "",
        "Small packets with data, and large ones, coming down",
        pl.col("down_small") + pl.col("down_video_packets"),
    ),
    Column("control_beats", "", "Beats heard of the steadiest class of small packets going up"),
    Column(
        "control_per_s",
        "1/s",
        "The rate of its clock",
        per(pl.lit(1.0), pl.col("control_period_s")),
    ),
    Column(
        "control_jitter",
        "",
        "Median distance from a whole beat, in periods; 1 if there is no clock",
        _control("jitter", 1.0),
    ),
    Column(
        "control_spread",
        "",
        "Median deviation of its gaps over their median, with no beat taken as missed",
        _control("spread", 1.0),
    ),
    Column("control_on_beat", "", "Share of gaps within a fifth of a period of a whole beat"),
    Column("control_coverage", "", "Share of the clock's beats that were heard"),
    Column("control_burst", "", "Its packets for each beat; a relay makes that 2"),
    Column("control_bytes", "B", "Mean size of its packets"),
    Column(
        "control_fixed",
        "",
        "1 if one size fills its clock; else the three commonest sizes' share of small packets",
    ),
    Column("control_locked", "", "How far, beyond chance, it follows large packets or draws them"),
    Column("control_coupled", "", "How far, at the frames' rate, it is early and late with them"),
    Column("control_unprompted", "", "Share of its beats with no large packet since the last"),
    Column("control_ack_sized", "", "Share of it that is protected and the size of a bare TCP ACK"),
    Column(
        "control_mirrored", "", "How steadily a like stream comes down, as in a call", _MIRRORED
    ),
    Column(
        "stick_packets",
        "",
        "Packets going up with neighbouring centred values",
        pl.col("up_sticks"),
    ),
    Column(
        "stick_share",
        "",
        "Their share of the small packets going up",
        per(pl.col("up_sticks"), pl.col("up_small")).clip(upper_bound=1),
    ),
    Column("stick_per_s", "1/s", "Their median rate"),
    Column("stick_spread", "", "Median deviation of their gaps over the median"),
    Column("stick_changes", "B", "Bytes that change between them, of the first 32"),
    Column(
        "video_kbit_per_s",
        "kbit/s",
        "Packets of 400 bytes or more coming down, while heard",
        per(pl.col("down_video_bytes") / 125, _HEARD_S),
    ),
    Column(
        "video_ratio",
        "",
        "Their bytes for each byte going up",
        pl.col("down_video_bytes") / pl.col("up_bytes").clip(lower_bound=1),
    ),
    Column("video_frames_per_s", "1/s", "The median rate of their bursts, 12 ms or more apart"),
    Column(
        "protocol_reports",
        "",
        "Packets with a drone protocol's framing and checksum that say they are a drone's",
        pl.col("reports"),
    ),
    Column("protocol_commands", "", "Those that say they are a controller's", pl.col("commands")),
    Column("protocol_packets", "", "Both together", pl.col("reports") + pl.col("commands")),
)


def _paper_statistics() -> Iterator[Column]:
    for group, suffix, unit, what in (
        ("iat", "_s", "s", "inter-arrival times"),
        ("size", "_bytes", "B", "packet sizes"),
    ):
        for statistic in SUMMARY.names or ():
            has_unit = statistic not in ("skewness", "kurtosis")
            name, meaning = f"{group}_{statistic}", f"Of the window's first 100 {what}"
            yield Column(name + suffix * has_unit, unit * has_unit, meaning, pl.col(name))


COLUMNS = (*PARTIES, *MEASURES, *_paper_statistics())
FOR_DETECTION = (*PARTIES, *MEASURES, Column("tick", "", ""), Column("input", "", ""))
