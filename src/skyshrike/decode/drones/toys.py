"""The Wi-Fi camera boards of toy drones, which many brands share.

66 ... XOR 99     sticks, bare or behind a short header; some boards use CC and 33
EF 02 length      "WiFi UAV" sticks; 93 01 length is its video
FF length ... sum JJRC and Eachine sticks
00 01 ... 09 x x  their video keep-alive, over TCP
lewei_cmd         Lewei commands and video, over TCP
01 01 to 7099     the E88 and E99 keep-alive
"""

from skyshrike.decode.records import TCP
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import (
    Bytes,
    read_i64_be,
    read_u8,
    read_u16_be,
    read_u16_le,
    read_u32_be,
)

MIN_STICKS_BYTES = 8
MAX_STICKS_BYTES = 32
LONG_STICKS_BYTES = 20  # its second byte is its length, which the XOR leaves out

UAV_STICKS = 0xEF02
UAV_VIDEO = 0x9301
UAV_VERSION = 0x0202
VIDEO_KEEP_ALIVE = 0x0001020304050607
LEWEI = int.from_bytes(b"lewei_cm")
E88_KEEP_ALIVE = 0x0101
E88_PORT = 7099


@inline
def recognise_toy(payload: Bytes, packet: Record) -> bool:
    size, first = packet.payload_bytes, read_u16_be(payload, 0)
    if len(payload) < MIN_STICKS_BYTES:
        found = size == 2 and first == E88_KEEP_ALIVE and packet.target_port == E88_PORT
    elif packet.protocol == TCP:
        start = read_i64_be(payload, 0)
        found = len(payload) == 12 and start == VIDEO_KEEP_ALIVE and _ends_keep_alive(payload)
        if start == LEWEI:
            found = True
            packet.from_drone = packet.source_port < packet.target_port
    elif first == UAV_STICKS or first == UAV_VIDEO:
        found = read_u16_le(payload, 2) == size and read_u16_be(payload, 4) == UAV_VERSION
        packet.from_drone = found and first == UAV_VIDEO
    else:
        found = len(payload) == size <= MAX_STICKS_BYTES and _has_checked_sticks(payload)
    return found


@inline
def _ends_keep_alive(payload: Bytes) -> bool:
    return read_u32_be(payload, 8) >> 16 == 0x0809 and payload[10] == payload[11]


@step
def _has_checked_sticks(payload: Bytes) -> bool:
    size = len(payload)
    if read_u8(payload, 0) == 0xFF and read_u8(payload, 1) <= size - 3:
        total = 0
        for at in range(1, size):
            total += read_u8(payload, at)
        return total & 0xFF == 0xFF and (size == MIN_STICKS_BYTES or payload[1] == size - 3)

    last = read_u8(payload, size - 1)
    if last != 0x99 and last != 0x33:
        return False
    xor = 0
    for at in range(size - 2, -1, -1):
        byte, length = read_u8(payload, at), size - at
        holds = xor == 0 or xor == length == LONG_STICKS_BYTES
        if byte == last ^ 0xFF and length >= MIN_STICKS_BYTES and holds:
            return True
        xor ^= byte
    return False
