"""CICFlowMeter's CSV, under the column names of any of its versions, and that of its Python port.

Most versions count flags on one packet only, some in the wrong columns, so only a SYN is taken as
a hint. Their payloads include Ethernet's padding.
"""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from skyshrike.decode.records import SYN, TCP
from skyshrike.flowlogs.format import (
    UNKNOWN,
    Format,
    amount,
    coded,
    count,
    port,
    protocol_number,
    text,
    without_link_header,
)

MICROSECONDS_PER_S = 1e6
LONGEST_HEADER_BYTES = 60

_FLAGS = pl.when(pl.col("syns") > 0).then(UNKNOWN | SYN).otherwise(UNKNOWN)


def _ip_bytes(side: str) -> pl.Expr:
    packets, logged = pl.col(f"packets_{side}"), pl.col(f"header_{side}")
    ip = pl.when(pl.col("source").str.contains(":", literal=True)).then(40).otherwise(20)
    least = pl.when(pl.col("protocol") == TCP).then(20).otherwise(8) * packets
    is_sound = (pl.col("protocol") == TCP) & logged.is_between(
        least, LONGEST_HEADER_BYTES * packets
    )
    payload, header = pl.col(f"payload_{side}"), pl.when(is_sound).then(logged).otherwise(least)
    return pl.when(payload >= 0).then(payload + header + ip * packets)


def _derive(_: Collection[str]) -> dict[str, pl.Expr]:
    return {
        # Packets that were out of order make it slightly negative.
        "duration": pl.col("duration").abs() / MICROSECONDS_PER_S,
        "bytes_out": _ip_bytes("out"),
        "bytes_back": _ip_bytes("back"),
        "flags_out": _FLAGS,
    }


def _derive_port(_: Collection[str]) -> dict[str, pl.Expr]:
    """Its lengths are of whole frames. Its rate tells in which unit a version gives durations."""
    duration, packets = pl.col("duration").abs(), pl.col("packets_out") + pl.col("packets_back")
    is_in_micros = duration * pl.col("packets_per_s") > 1000 * packets
    return {
        "duration": pl.when(is_in_micros).then(duration / MICROSECONDS_PER_S).otherwise(duration),
        "bytes_out": without_link_header(pl.col("payload_out"), pl.col("packets_out")),
        "bytes_back": without_link_header(pl.col("payload_back"), pl.col("packets_back")),
        "payload_out": pl.lit(None),
        "payload_back": pl.lit(None),
        "flags_out": _FLAGS,
    }


def _is_port(names: list[str]) -> bool:
    """It has the original's names with underscores, and no column that names the flow."""
    lowered = {name.lower() for name in names}
    return "totlen_fwd_pkts" in lowered and "flow_id" not in lowered


CIC = Format(
    name="CICFlowMeter",
    fields={
        "start": amount("Timestamp"),
        "duration": amount("Flow Duration"),
        "source": text("Source IP", "Src IP"),
        "source_port": port("Source Port", "Src Port"),
        "target": text("Destination IP", "Dst IP"),
        "target_port": port("Destination Port", "Dst Port"),
        "protocol": coded(protocol_number, "Protocol"),
        "packets_out": count("Total Fwd Packets", "Total Fwd Packet", "Tot Fwd Pkts"),
        "packets_back": count("Total Backward Packets", "Total Bwd packets", "Tot Bwd Pkts"),
        "payload_out": amount(
            "Total Length of Fwd Packets", "Total Length of Fwd Packet", "TotLen Fwd Pkts"
        ),
        "payload_back": amount(
            "Total Length of Bwd Packets", "Total Length of Bwd Packet", "TotLen Bwd Pkts"
        ),
        "header_out": amount("Fwd Header Length", "Fwd Header Len"),
        "header_back": amount("Bwd Header Length", "Bwd Header Len"),
        "syns": amount("SYN Flag Count", "SYN Flag Cnt"),
    },
    marks=("duration", "packets_out"),
    needs=(
        *("source", "target", "start", "source_port", "target_port", "protocol"),
        *("packets_back", "payload_out", "payload_back"),
    ),
    derive=_derive,
    remedy="give CICFlowMeter's own output, which has addresses and times",
    has_payloads=True,
    splits_flows=True,
    is_day_first=True,
    may_lack_half_days=True,
)

CIC_PORT = replace(
    CIC,
    fields={**CIC.fields, "packets_per_s": amount("flow_pkts_s")},
    is_own=_is_port,
    needs=(*CIC.needs, "packets_per_s"),
    derive=_derive_port,
    has_payloads=False,
)
