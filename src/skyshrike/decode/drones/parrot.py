"""Parrot: the AR.Drone's AT commands, navdata and video header, and ARSDK frames (Bebop, Anafi).

An ARSDK frame is a type, a buffer id, a sequence number and its length. Frames fill a datagram.
"""

from skyshrike.decode.records import UDP
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u32_be, read_u32_le, word

AT_COMMANDS = tuple(map(word, (b"*REF", b"*PCM", b"*CON", b"*COM", b"*FTR", b"*CTR")))
AT = word(b"AT*\0") >> 8
NAVDATA = word(b"\x88\x77\x66\x55")
VIDEO = word(b"PaVE")

BUFFER_AT = 1
LENGTH_AT = 3
HEADER_BYTES = 7
COMMAND_BYTES = 11  # a header, then a project, a class and a command
CONTROLLER_BUFFERS = 10, 12  # first and last
DRONE_BUFFERS = 126, 127


@inline
def recognise_parrot(payload: Bytes, packet: Record) -> bool:
    if len(payload) < COMMAND_BYTES:
        return False
    first = read_u32_be(payload, 0)
    if first == NAVDATA or first == VIDEO:
        packet.from_drone = True
        return True
    if first >> 8 == AT:
        for command in AT_COMMANDS:
            if read_u32_be(payload, 2) == command:
                return True
    if 1 <= first >> 24 <= 4 and packet.protocol == UDP:
        return _check_frames(payload, packet)
    return False


@step
def _check_frames(payload: Bytes, packet: Record) -> bool:
    at = commands = reports = 0
    while at + HEADER_BYTES <= len(payload) and 1 <= read_u8(payload, at) <= 4:
        buffer, length = read_u8(payload, at + BUFFER_AT), read_u32_le(payload, at + LENGTH_AT)
        if length >= COMMAND_BYTES:
            commands += CONTROLLER_BUFFERS[0] <= buffer <= CONTROLLER_BUFFERS[1]
            reports += DRONE_BUFFERS[0] <= buffer <= DRONE_BUFFERS[1]
        at += max(length, HEADER_BYTES)
    if at != packet.payload_bytes or commands + reports == 0:
        return False
    packet.from_drone = reports > commands
    return True
