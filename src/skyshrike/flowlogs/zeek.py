"""Zeek's conn.log, as TSV or JSON (base/protocols/conn/main.zeek)."""

from collections.abc import Collection

import polars as pl

from skyshrike.decode.records import ACK, FIN, PSH, RST, SYN
from skyshrike.flowlogs.format import (
    BACK_SHIFT,
    UNKNOWN,
    VOLUMES,
    Format,
    amount,
    coded,
    count,
    is_ssh,
    port,
    protocol_number,
    text,
)

_LETTERS = {
    "S": SYN,
    "H": SYN | ACK,
    "A": ACK,
    "D": PSH | ACK,
    "F": FIN,
    "R": RST,
    "I": FIN | RST,
    "Q": SYN | FIN,  # or SYN with RST, which is rarer
}
# The least history that each state implies, for a log that has none.
_HISTORIES = {
    "S0": "S",
    "REJ": "Sr",
    "S1": "ShA",
    "SF": "ShAFf",
    "S2": "ShAF",
    "S3": "ShAf",
    "RSTO": "ShAR",
    "RSTR": "ShAr",
    "RSTOS0": "SR",
    "RSTRH": "hr",
    "SH": "SF",
    "SHR": "hf",
}


def history_flags(history: str) -> int:
    """The originator's flags, which are in capitals, and above them the responder's.

    >>> hex(history_flags("Sr"))
    '0x40002'
    """
    flags = 0
    for letter in history:
        flags |= _LETTERS.get(letter.upper(), 0) << (BACK_SHIFT if letter.islower() else 0)
    return flags


def _state_flags(state: str) -> int:
    history = _HISTORIES.get(state.upper())
    return history_flags(history) if history else UNKNOWN


def _derive(_: Collection[str]) -> dict[str, pl.Expr]:
    history = pl.col("history")
    flags = pl.when(history > 0).then(history).otherwise("state").fill_null(UNKNOWN)
    return {
        "flags_out": flags & (1 << BACK_SHIFT) - 1,
        "flags_back": flags // (1 << BACK_SHIFT),
        "protocol": pl.coalesce("ip_protocol", "protocol"),
        # Zeek's other logs may share a stream with it, and have addresses too.
        "is_flow": pl.col("packets_out").is_not_null() | (pl.col("state") != UNKNOWN),
    }


ZEEK = Format(
    name="Zeek",
    fields={
        "start": amount("ts"),
        "duration": amount("duration"),
        "source": text("id.orig_h"),
        "source_port": port("id.orig_p"),
        "target": text("id.resp_h"),
        "target_port": port("id.resp_p"),
        "protocol": coded(protocol_number, "proto"),
        "ip_protocol": count("ip_proto"),
        "packets_out": count("orig_pkts"),
        "packets_back": count("resp_pkts"),
        "bytes_out": count("orig_ip_bytes"),
        "bytes_back": count("resp_ip_bytes"),
        # For TCP these come from sequence numbers, and count only as far as the packets had room.
        "payload_out": count("orig_bytes"),
        "payload_back": count("resp_bytes"),
        "history": coded(history_flags, "history"),
        "state": coded(_state_flags, "conn_state"),
        "is_ssh": coded(is_ssh, "service"),
    },
    marks=("source", "target"),
    needs=("start", "source_port", "target_port", "protocol", *VOLUMES),
    derive=_derive,
    remedy="give conn.log with its usual fields",
    has_payloads=True,
)
