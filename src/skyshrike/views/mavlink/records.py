"""The record of one MAVLink message."""

from enum import IntEnum, auto

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, widen
from skyshrike.kernels.memory import record_type
from skyshrike.times import NS_PER_S

PAYLOAD_BYTES = 256
LATEST_COPY_NS = 6 * NS_PER_S  # a full telemetry radio or a stalled modem delays this long
DEGREES = 1e7  # a position's unit is their reciprocal
ARMED = 0x80  # in a heartbeat's base mode

MESSAGE = record_type(
    time="i8",  # these four as in its packet
    clock="i8",
    tick="u4",
    input="u4",
    id="u4",
    system="u1",
    component="u1",
    sequence="u1",
    version="u1",
    length="u1",  # of the payload as sent
    signed="?",
    from_ground="?",  # by its system, component or heartbeat
    from_autopilot="?",  # its sender has reported as one
    protocol="u1",  # 0 in a flight log, as are the addresses and ports
    compatible="u1",  # v2's second byte of flags
    leap="u1",
    inbound="?",  # it may reach the vehicle
    place="i8",  # a key for its flight log, or for its vehicle's address
    session="i8",  # counts from 1; a place starts a new one when its vehicle reboots
    repeats_ns="i8",  # since the same frame was last heard at this place; -1 if it is new
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    source_mac="i8",
    source_port="u2",
    target_port="u2",
    forged="?",  # it is signed, but by none of the site's keys
    trailer=("u1", 16),  # the checksum and, if signed, link, timestamp and signature
    payload=("u1", PAYLOAD_BYTES),  # padded with zeros
)


class Leap(IntEnum):
    """What the uptime in an autopilot's message did."""

    NONE = 0
    BACK = auto()
    RETURN = auto()  # to the count that it had left, which no reboot does


@inline
def address_key(high: int, low: int) -> int:
    return mix(mix(1, high), low)


@inline
def sender_key(start: int, message: Record) -> int:
    key = mix(mix(mix(start, message.place), message.source_high), message.source_low)
    return mix(key, widen(message.system << 8 | message.component))


@inline
def is_old(message: Record) -> bool:
    return message.repeats_ns > LATEST_COPY_NS


@inline
def is_late_copy(message: Record) -> bool:
    return 0 <= message.repeats_ns <= LATEST_COPY_NS
