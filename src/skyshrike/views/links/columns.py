"""The columns of the `links` view. Down is from the source, up is toward it."""

from collections.abc import Iterator

import polars as pl

from skyshrike.decode.records import Content
from skyshrike.views.links.state import SUMMARY
from skyshrike.views.schema import TIME, Column, per, seconds

PROTOCOLS = {
    Content.MAVLINK: "MAVLink",
    Content.DJI_DUML: "DJI DUML",
    Content.TELLO: "Tello",
    Content.PARROT: "Parrot",
    Content.TOY: "toy drone",
}
MIN_VOICE_BYTES = 58  # G.729, the leanest codec in common use, makes 60

_HEARD_S = seconds(pl.col("heard"))
_HAS_BEAT = pl.col("control_score") > 0


def _control(name: str, otherwise: float = 0.0) -> pl.Expr:
    return pl.when(_HAS_BEAT).then(f"control_{name}").otherwise(otherwise)


def _alike(name: str, tolerance: float) -> pl.Expr:
    return (pl.col(f"answer_{name}") / pl.col(f"control_{name}") - 1).abs() <= tolerance


_MIRRORED = (
    pl.when(_HAS_BEAT, _alike("period_s", 0.05), _alike("bytes", 0.4))
    .then(pl.col("answer_on_beat") * (pl.col("control_bytes") >= MIN_VOICE_BYTES))
    .otherwise(0.0)
)


def _mac(end: str) -> pl.Expr:
    return pl.when(pl.col(f"{end}_mac") != "00:00:00:00:00:00").then(f"{end}_mac")


MEASURES = (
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
    Column("remote", "", "Whether one side is a public address on another network"),
    Column("heard_s", "s", "Time within stretches, which a silence of 0.25 s ends", _HEARD_S),
    Column("stretches", "", "Number of stretches"),
    Column("packets_down", "", "Frames, without radio retransmissions", pl.col("down_packets")),
    Column("packets_up", "", "Frames, without radio retransmissions", pl.col("up_packets")),
    Column(
        "bytes_down", "B", "IP bytes, estimated where frames are protected", pl.col("down_bytes")
    ),
    Column("bytes_up", "B", "IP bytes, estimated where frames are protected", pl.col("up_bytes")),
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
    Column("control_on_beat", "", "Share of gaps within a fifth of a period of a whole beat"),
    Column("control_coverage", "", "Share of the clock's beats that were heard"),
    Column("control_bytes", "B", "Mean size of its packets"),
    Column(
        "control_fixed",
        "",
        "1 for a class of one size; else the share in the three commonest sizes",
    ),
    Column("control_locked", "", "How far, beyond chance, it follows large packets or draws them"),
    Column(
        "control_mirrored", "", "How steadily a like stream comes down, as in a call", _MIRRORED
    ),
    Column(
        "stick_share",
        "",
        "Share of its beats with neighbouring centred values",
        pl.col("control_sticks"),
    ),
    Column(
        "stick_changes",
        "B",
        "Bytes that change between them, of the first 32",
        pl.col("control_change"),
    ),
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
    Column("video_frames_per_s", "1/s", "Their bursts, 12 ms or more apart"),
    Column(
        "protocol",
        "",
        "The drone protocol that was recognised, if any",
        pl.col("content").replace_strict(PROTOCOLS, default=None, return_dtype=pl.String),
    ),
    Column(
        "protocol_packets",
        "",
        "Packets whose framing and checksum are that protocol's",
        pl.col("framed"),
    ),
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


COLUMNS = (*MEASURES, *_paper_statistics())
FOR_DETECTION = (*MEASURES, Column("tick", "", ""), Column("input", "", ""))
