"""What adapters put before an 802.11 frame: radiotap, PPI, Prism and AVS headers.

Each decoder also returns the bytes of checksum that end the frame, and the frequency in MHz or 0.
It notes the signal strength in the packet.
"""

from typing import TypeAlias

from skyshrike.decode.records import Layer
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32, read_u32_be, read_u32_le

Heard: TypeAlias = tuple[Layer, int, int, int]

FCS_BYTES = 4
LENGTH_AT = 2
FIXED_BYTES = 8

PRESENT_AT = 4
HAS_TIMER = 1 << 0
HAS_FLAGS = 1 << 1
HAS_RATE = 1 << 2
HAS_CHANNEL = 1 << 3
HAS_HOPPING = 1 << 4
HAS_SIGNAL = 1 << 5
HAS_MORE = 1 << 31
ENDS_IN_FCS = 0x10
PADDED = 0x20
FAILED_FCS = 0x40

PPI_LINK_TYPE_AT = 4
PPI_COMMON_FIELD = 2
PPI_COMMON_BYTES = 20
PPI_FLAGS_AT = 8
PPI_FREQUENCY_AT = 12
PPI_SIGNAL_AT = 18
PPI_ENDS_IN_FCS = 0x1
PPI_FAILED_FCS = 0x4

AVS_MAGIC = 0x8021100
AVS_CHANNEL_AT = 28
AVS_SIGNAL_UNIT_AT = 44
AVS_SIGNAL_AT = 48
AVS_DBM = 2
PRISM_CHANNEL_AT = 56
PRISM_RSSI_AT = 68
PRISM_SIGNAL_AT = 92
PRISM_BYTES = 144


@inline
def _aligned(at: int, size: int) -> int:
    return at + -at % size


@inline
def _dbm(value: int) -> int:
    """From a signed byte. Drivers write -128, 0 or a percentage where they have no dBm."""
    return (value & 0xFF) - 0x100 if value & 0xFF > 0x80 else 0


@step
def decode_radiotap(header: Bytes, packet: Record) -> Heard:
    if len(header) < FIXED_BYTES:
        return Layer.CUT_SHORT, 0, 0, 0
    length = read_u16_le(header, LENGTH_AT)
    if read_u8(header, 0) != 0 or length < FIXED_BYTES:
        return Layer.BAD_RADIO_HEADER, 0, 0, 0
    if length > len(header):
        return Layer.CUT_SHORT, 0, 0, 0

    present = read_u32_le(header, PRESENT_AT)
    at = FIXED_BYTES
    while at + 4 <= length and read_u32_le(header, at - 4) & HAS_MORE:
        at += 4
    if present & HAS_TIMER:
        at = _aligned(at, 8) + 8
    flags = frequency = 0
    if present & HAS_FLAGS and at < length:
        flags = read_u8(header, at)
        at += 1
    if present & HAS_RATE:
        at += 1
    if present & HAS_CHANNEL:
        at = _aligned(at, 2)
        frequency = read_u16_le(header, at) if at + 2 <= length else 0
        at += 4
    if present & HAS_HOPPING:
        at = _aligned(at, 2) + 2
    if present & HAS_SIGNAL and at < length:
        packet.signal = _dbm(read_u8(header, at))

    if flags & FAILED_FCS:
        return Layer.BAD_RADIO_CHECKSUM, 0, 0, frequency
    layer = Layer.WIFI_PADDED if flags & PADDED else Layer.WIFI
    return layer, length, FCS_BYTES if flags & ENDS_IN_FCS else 0, frequency


@step
def decode_ppi(header: Bytes, packet: Record) -> Heard:
    if len(header) < FIXED_BYTES or read_u16_le(header, LENGTH_AT) > len(header):
        return Layer.CUT_SHORT, 0, 0, 0
    length = read_u16_le(header, LENGTH_AT)
    if length < FIXED_BYTES:
        return Layer.BAD_RADIO_HEADER, 0, 0, 0
    flags = frequency = 0
    at = FIXED_BYTES
    while at + 4 + PPI_COMMON_BYTES <= length:
        if read_u16_le(header, at) == PPI_COMMON_FIELD:
            flags = read_u16_le(header, at + 4 + PPI_FLAGS_AT)
            frequency = read_u16_le(header, at + 4 + PPI_FREQUENCY_AT)
            packet.signal = _dbm(read_u8(header, at + 4 + PPI_SIGNAL_AT))
        at += 4 + read_u16_le(header, at + 2)
        if read_u8(header, 1) & 1:
            at = _aligned(at, 4)

    if flags & PPI_FAILED_FCS:
        return Layer.BAD_RADIO_CHECKSUM, 0, 0, frequency
    link_type = read_u32_le(header, PPI_LINK_TYPE_AT)
    if link_type == 105:
        return Layer.WIFI, length, FCS_BYTES if flags & PPI_ENDS_IN_FCS else 0, frequency
    return (Layer.ETHERNET if link_type == 1 else Layer.OTHER_PROTOCOL), length, 0, 0


@step
def decode_prism(header: Bytes, packet: Record) -> Heard:
    if len(header) < FIXED_BYTES:
        return Layer.CUT_SHORT, 0, 0, 0
    is_avs = read_u32_be(header, 0) >> 4 == AVS_MAGIC
    big_endian = is_avs or read_u32_be(header, 4) == PRISM_BYTES
    length = read_u32(header, 4, big_endian)
    channel_at = AVS_CHANNEL_AT if is_avs else PRISM_CHANNEL_AT
    if length < channel_at + 4 or length > len(header):
        return Layer.BAD_RADIO_HEADER, 0, 0, 0
    packet.signal = _prism_signal(header[:length], is_avs, big_endian)
    channel = read_u32(header, channel_at, big_endian)
    if channel == 0 or channel > 200:
        return Layer.WIFI, length, 0, 0
    base = 2407 if channel < 14 else 2414 if channel == 14 else 5000
    return Layer.WIFI, length, 0, base + 5 * channel


@inline
def _prism_signal(header: Bytes, is_avs: bool, big_endian: bool) -> int:
    if len(header) < (AVS_SIGNAL_AT if is_avs else PRISM_SIGNAL_AT) + 4:
        return 0
    if is_avs:
        is_dbm = read_u32_be(header, AVS_SIGNAL_UNIT_AT) == AVS_DBM
        return _dbm(read_u32_be(header, AVS_SIGNAL_AT)) if is_dbm else 0
    signal = _dbm(read_u32(header, PRISM_SIGNAL_AT, big_endian))  # drivers fill either field
    return signal or _dbm(read_u32(header, PRISM_RSSI_AT, big_endian))
