"""What adapters put before an 802.11 frame: radiotap, PPI, Prism and AVS headers.

Each decoder also returns the bytes of checksum that end the frame, and the frequency in MHz or 0.
It notes the signal strength in the packet.
"""

from typing import TypeAlias

import numpy as np

from skyshrike.decode.link_types import first_layer
from skyshrike.decode.records import Layer
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32, read_u32_be, read_u32_le

Heard: TypeAlias = tuple[int, int, int, int]

FCS_BYTES = 4
LENGTH_AT = 2
FIXED_BYTES = 8

PRESENT_AT = 4
FLAGS, CHANNEL, SIGNAL, EXTENDED_CHANNEL, NO_FRAME, MORE = 1, 3, 5, 18, 26, 31  # bits of it
# Of radiotap's fields, up to the last that is read.
FIELD_BYTES = np.array([8, 1, 1, 4, 2, 1, 1, 2, 2, 2, 1, 1, 1, 1, 2, 2, 1, 1, 8])
ALIGNMENTS = np.array([8, 1, 1, 2, 2, 1, 1, 2, 2, 2, 1, 1, 1, 1, 2, 2, 1, 1, 4])
EXTENDED_FREQUENCY_AT = 4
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
PPI_FAILED = 0x4 | 0x8  # by its FCS, or in the radio itself

AVS_MAGIC = 0x8021100
AVS_CHANNEL_AT = 28
AVS_SIGNAL_UNIT_AT = 44
AVS_SIGNAL_AT = 48
AVS_DBM = 2
PRISM_CODES = 0x41, 0x44
PRISM_CHANNEL_AT = 56
PRISM_RSSI_AT = 68
PRISM_SIGNAL_AT = 92
PRISM_BYTES = 144


@inline
def _aligned(at: int, size: int) -> int:
    return at + size - 1 & -size


@inline
def _dbm(value: int) -> int:
    """From a signed byte. Drivers write -128, 0 or a percentage where they have no dBm."""
    return (value & 0xFF) - 0x100 if value & 0xFF > 0x80 else 0


@inline
def _field_at(field: int, present: int, at: int, end: int) -> int:
    """Where a radiotap field is, if the first is at `at`. 0 if it is absent or cut off."""
    if not present >> field & 1:
        return 0
    for earlier in range(field):
        if present >> earlier & 1:
            at = _aligned(at, ALIGNMENTS[earlier]) + FIELD_BYTES[earlier]
    at = _aligned(at, ALIGNMENTS[field])
    return at if at + FIELD_BYTES[field] <= end else 0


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
    while at + 4 <= length and read_u32_le(header, at - 4) >> MORE:
        at += 4
    flags_at = _field_at(FLAGS, present, at, length)
    flags = read_u8(header, flags_at) if flags_at else 0
    signal_at = _field_at(SIGNAL, present, at, length)
    packet.signal = _dbm(read_u8(header, signal_at)) if signal_at else 0
    frequency_at = _field_at(CHANNEL, present, at, length)
    if not frequency_at:  # as from macOS and FreeBSD
        channel_at = _field_at(EXTENDED_CHANNEL, present, at, length)
        frequency_at = channel_at and channel_at + EXTENDED_FREQUENCY_AT
    frequency = read_u16_le(header, frequency_at) if frequency_at else 0

    if present >> NO_FRAME & 1:  # a sounding, or a frame that the adapter could not take
        return Layer.OTHER_PROTOCOL, 0, 0, frequency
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

    if flags & PPI_FAILED:
        return Layer.BAD_RADIO_CHECKSUM, 0, 0, frequency
    layer = first_layer(min(read_u32_le(header, PPI_LINK_TYPE_AT), 0xFFFF))
    return layer, length, FCS_BYTES if flags & PPI_ENDS_IN_FCS else 0, frequency


@step
def decode_prism(header: Bytes, packet: Record) -> Heard:
    if len(header) < FIXED_BYTES:
        return Layer.CUT_SHORT, 0, 0, 0
    is_avs = read_u32_be(header, 0) >> 4 == AVS_MAGIC
    big_endian = is_avs or read_u32_be(header, 4) == PRISM_BYTES
    is_prism = read_u32_le(header, 0) in PRISM_CODES or read_u32_le(header, 4) == PRISM_BYTES
    if not (big_endian or is_prism):  # some drivers leave it off the frames that they send
        return Layer.WIFI, 0, 0, 0
    length = read_u32(header, 4, big_endian)
    channel_at = AVS_CHANNEL_AT if is_avs else PRISM_CHANNEL_AT
    if length < channel_at + 4 or length > len(header):
        return Layer.BAD_RADIO_HEADER, 0, 0, 0
    packet.signal = _prism_signal(header[:length], is_avs, big_endian)
    return Layer.WIFI, length, 0, _frequency(read_u32(header, channel_at, big_endian))


@inline
def _frequency(channel: int) -> int:
    """In MHz. The second version of AVS may give that, or kHz, in place of a channel."""
    if channel >= 256:
        frequency = channel if channel < 10_000 else channel // 1000
        return frequency if frequency <= 0xFFFF else 0
    base = 2407 if channel < 14 else 2414 if channel == 14 else 5000
    return base + 5 * channel if 0 < channel <= 200 else 0


@inline
def _prism_signal(header: Bytes, is_avs: bool, big_endian: bool) -> int:
    if len(header) < (AVS_SIGNAL_AT if is_avs else PRISM_SIGNAL_AT) + 4:
        return 0
    if is_avs:
        is_dbm = read_u32_be(header, AVS_SIGNAL_UNIT_AT) == AVS_DBM
        return _dbm(read_u32_be(header, AVS_SIGNAL_AT)) if is_dbm else 0
    signal = _dbm(read_u32(header, PRISM_SIGNAL_AT, big_endian))  # drivers fill either field
    return signal or _dbm(read_u32(header, PRISM_RSSI_AT, big_endian))
