"""The record that a row of any log becomes, and the faults for which a row is skipped."""

from collections import namedtuple
from enum import IntEnum, auto
from typing import Any

import numpy as np
import polars as pl

from skyshrike.decode.addresses import is_ipv4
from skyshrike.decode.icmp import PARTNERS
from skyshrike.decode.records import ICMP, ICMPV6, SCTP, TCP, UDP
from skyshrike.flowlogs import addresses
from skyshrike.flowlogs.format import BAD, NOT_IP, UNKNOWN, Format
from skyshrike.flowlogs.sides import guess_flags, is_backwards, payload, room, turn
from skyshrike.flowlogs.times import LATEST_S
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import clear, record_type
from skyshrike.times import NS_PER_S

LONGEST_NS = 366 * 86_400 * NS_PER_S
MOST_PACKETS = 0xFFFF_FFFF
MOST_BYTES = 1 << 50
FIRST_TICK = 10  # ticks are seconds since 1970 and this, as host windows need them positive

LOGGED = record_type(
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    start="i8",
    end="i8",
    bytes_out="i8",
    bytes_back="i8",
    payload_out="i8",  # as logged; negative where it is not
    payload_back="i8",
    packets_out="u4",
    packets_back="u4",
    tick="u4",
    input="u4",
    source_port="u2",
    target_port="u2",
    protocol="u1",
    flags_out="u1",  # those of TCP's that the side set in this row
    flags_back="u1",
    is_ssh="?",
    is_coarse="?",  # its start is known only to the minute
    is_part="?",  # its log may split a flow into several rows
    earlier_out="u1",  # packets in the flow's earlier rows, as far as it matters
    earlier_back="u1",
    earlier_flags_out="u1",
    earlier_flags_back="u1",
    age_s="u1",  # of the flow when this row starts, likewise
)

# What a format gives, each with the value that a null stands for.
COLUMNS = {
    "is_flow": 0,
    "start": BAD,
    "end": BAD,
    "protocol": BAD,
    "source_port": 0,
    "target_port": 0,
    "packets_out": BAD,
    "packets_back": BAD,
    "bytes_out": BAD,
    "bytes_back": BAD,
    "payload_out": BAD,
    "payload_back": BAD,
    "flags_out": UNKNOWN,
    "flags_back": 0,
    "is_ssh": 0,
    "is_coarse": 0,
}
_Cells = namedtuple("_Cells", [*COLUMNS, "source", "target"])  # type: ignore[misc]


class Fault(IntEnum):
    NONE = 0
    NOT_A_FLOW = auto()
    NOT_IP = auto()
    BAD_TIME = auto()
    BAD_ADDRESS = auto()
    BAD_PORT = auto()
    BAD_COUNT = auto()


def fill_records(table: pl.DataFrame, number: int, format: Format) -> tuple[np.ndarray, np.ndarray]:
    """The sound rows of a table of COLUMNS and addresses, and how many had each Fault."""
    columns = [table[name].to_numpy() for name in COLUMNS]
    for column in columns:
        column.flags.writeable = False  # so that the kernel is compiled for one type
    ends = (addresses.parse_addresses(table[end]) for end in ("source", "target"))
    rows, faults = np.empty(len(table), LOGGED), np.zeros(len(Fault), np.int64)
    _fill_all(
        _Cells(*columns, *ends), number, format.splits_flows, format.has_payloads, rows, faults
    )
    return rows[: faults[Fault.NONE]], faults


@inline
def _fault(cells: Any, at: int) -> int:
    if not cells.is_flow[at]:
        return Fault.NOT_A_FLOW.value
    if cells.protocol[at] == NOT_IP and cells.source[at, 0] == addresses.NONE:
        return Fault.NOT_IP.value
    start, end = cells.start[at], cells.end[at]
    if not (0 <= start <= end < LATEST_S * NS_PER_S and end - start <= LONGEST_NS):
        return Fault.BAD_TIME.value
    if cells.source[at, 0] == addresses.NONE or cells.target[at, 0] == addresses.NONE:
        return Fault.BAD_ADDRESS.value
    if (cells.source_port[at] | cells.target_port[at]) >> 16 or cells.protocol[at] >> 8:
        return Fault.BAD_PORT.value
    packets = cells.packets_out[at], cells.packets_back[at]
    sizes = cells.bytes_out[at], cells.bytes_back[at]
    if min(packets) < 0 or max(packets) == 0 or min(sizes) < 0 or max(sizes) > MOST_BYTES:
        return Fault.BAD_COUNT.value
    return Fault.NONE.value


@inline
def _fill(row: Record, cells: Any, at: int) -> None:
    row.source_high, row.source_low = cells.source[at, 0], cells.source[at, 1]
    row.target_high, row.target_low = cells.target[at, 0], cells.target[at, 1]
    row.start, row.end, row.protocol = cells.start[at], cells.end[at], cells.protocol[at]
    if row.protocol == ICMP and not is_ipv4(row.source_high, row.source_low):
        row.protocol = ICMPV6  # Zeek has one name for both
    row.tick = row.start // NS_PER_S + FIRST_TICK
    row.packets_out = min(cells.packets_out[at], MOST_PACKETS)
    row.packets_back = min(cells.packets_back[at], MOST_PACKETS)
    row.bytes_out, row.bytes_back = cells.bytes_out[at], cells.bytes_back[at]
    row.payload_out = min(cells.payload_out[at], room(row, row.packets_out, row.bytes_out))
    row.payload_back = min(cells.payload_back[at], room(row, row.packets_back, row.bytes_back))
    row.is_ssh, row.is_coarse = cells.is_ssh[at] > 0, cells.is_coarse[at] > 0

    if row.protocol == ICMP or row.protocol == ICMPV6:
        row.source_port = cells.source_port[at] & 0xFF
        partner = PARTNERS[int(row.protocol == ICMPV6), row.source_port]
        row.target_port = partner if partner >= 0 else cells.target_port[at]
    elif row.protocol == TCP or row.protocol == UDP or row.protocol == SCTP:
        row.source_port, row.target_port = cells.source_port[at], cells.target_port[at]
    if row.protocol == TCP:
        row.flags_out, row.flags_back = cells.flags_out[at], cells.flags_back[at]
        if cells.flags_out[at] & UNKNOWN:
            guess_flags(row)
        row.flags_out *= row.packets_out > 0
        row.flags_back *= row.packets_back > 0
    if is_backwards(row):
        turn(row)


@inline
def _fill_payloads(row: Record) -> None:
    """Zeek leaves them unset for a flow of no duration."""
    row.payload_out = payload(row, row.packets_out, row.bytes_out, BAD, row.flags_out)
    row.payload_back = payload(row, row.packets_back, row.bytes_back, BAD, row.flags_back)


@kernel
def _fill_all(
    cells: Any,
    number: int,
    is_split: bool,
    has_payloads: bool,
    rows: np.ndarray,
    faults: np.ndarray,
) -> None:
    for at in range(len(rows)):
        fault = _fault(cells, at)
        if fault == Fault.NONE.value:
            row = rows[faults[fault]]
            clear(row)
            _fill(row, cells, at)
            row.input, row.is_part = number, is_split
            if has_payloads and min(row.payload_out, row.payload_back) < 0:
                _fill_payloads(row)
        faults[fault] += 1
