"""Bluetooth LE advertisements (Core 5.4, volume 6, part B), bare or behind a sniffer's header.

A packet is an access address, a coding byte at long range, a type, a length, a payload and a CRC.
"""

from skyshrike.decode.addresses import MAC_HIGH
from skyshrike.decode.records import Content, Kind, Layer, Next, set_body
from skyshrike.kernels.jit import Record, inline, outline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32_le

CODED_PHY = 2

PSEUDO_HEADER_BYTES = 10
PSEUDO_SIGNAL_AT = 1
PSEUDO_FLAGS_AT = 8
PSEUDO_PHY_SHIFT = 14
SIGNAL_VALID = 0x0002
CRC_CHECKED = 0x0400
CRC_VALID = 0x0800

NORDIC_BYTES = 17
NORDIC_FLAGS_AT = 8
NORDIC_SIGNAL_AT = 10
NORDIC_PHY_SHIFT = 4
NORDIC_CRC_VALID = 0x01

ADVERTISING = 0x8E89BED6
ACCESS_ADDRESS_BYTES = 4
HEADER_BYTES = 2
ADDRESS_BYTES = 6
CRC_BYTES = 3
CRC_START = 0xAAAAAA  # both with their bits reversed
CRC_POLYNOMIAL = 0xDA6000

CONNECTABLE, NOT_CONNECTABLE, SCAN_RESPONSE, SCANNABLE, EXTENDED = 0, 2, 4, 6, 7
EXTENDED_LENGTH_MASK = 0x3F
HAS_ADVERTISER = 0x01


@step
def decode_bare(frame: Bytes, at: int, packet: Record) -> Next:
    return _decode_packet(frame, at, 0, False, False, packet)


@step
def decode_pseudo_header(frame: Bytes, at: int, packet: Record) -> Next:
    if at + PSEUDO_HEADER_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    flags = read_u16_le(frame, at + PSEUDO_FLAGS_AT)
    if flags & SIGNAL_VALID:
        packet.signal = read_u8(frame, at + PSEUDO_SIGNAL_AT)
    is_checked, is_sound = flags & CRC_CHECKED != 0, flags & CRC_VALID != 0
    phy = flags >> PSEUDO_PHY_SHIFT
    return _decode_packet(frame, at + PSEUDO_HEADER_BYTES, phy, is_checked, is_sound, packet)


@step
def decode_nordic(frame: Bytes, at: int, packet: Record) -> Next:
    if at + NORDIC_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    flags = read_u8(frame, at + NORDIC_FLAGS_AT)
    packet.signal = -min(read_u8(frame, at + NORDIC_SIGNAL_AT), 128)
    phy, is_sound = flags >> NORDIC_PHY_SHIFT & 7, flags & NORDIC_CRC_VALID != 0
    return _decode_packet(frame, at + NORDIC_BYTES, phy, True, is_sound, packet)


@outline
def _decode_packet(
    frame: Bytes, at: int, phy: int, is_checked: bool, is_sound: bool, packet: Record
) -> Next:
    """A sniffer may have checked the CRC, and then says whether it is sound."""
    header = at + ACCESS_ADDRESS_BYTES + (phy == CODED_PHY)
    if header + HEADER_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    if is_checked and not is_sound:
        return Layer.BAD_RADIO_CHECKSUM, at
    if read_u32_le(frame, at) != ADVERTISING:
        return Layer.OTHER_PROTOCOL, at
    end = header + HEADER_BYTES + read_u8(frame, header + 1)
    if end + CRC_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    crc = read_u32_le(frame, end - 1) >> 8
    # Tools that are not given the CRC write zeros.
    if not is_checked and crc and crc != _crc(frame[header:end]):
        return Layer.BAD_RADIO_CHECKSUM, at
    packet.identity = crc
    return _decode_advertisement(frame, header, end, packet), end


@inline
def _decode_advertisement(frame: Bytes, header: int, end: int, packet: Record) -> Layer:
    """The body is the advertising data, and `protocol` the packet's type."""
    kind, address = read_u8(frame, header) & 0xF, header + HEADER_BYTES
    data = address + ADDRESS_BYTES
    if data > end:
        return Layer.OTHER_PROTOCOL
    if kind == EXTENDED and read_u8(frame, address + 1) & HAS_ADVERTISER:
        data = address + 1 + (read_u8(frame, address) & EXTENDED_LENGTH_MASK)
        address += 2
    elif kind not in (CONNECTABLE, NOT_CONNECTABLE, SCAN_RESPONSE, SCANNABLE):
        return Layer.OTHER_PROTOCOL
    if not address + ADDRESS_BYTES <= data <= end:
        return Layer.OTHER_PROTOCOL

    advertiser = read_u16_le(frame, address + 4) << 32 | read_u32_le(frame, address)
    packet.source_high, packet.source_low, packet.source_mac = MAC_HIGH, advertiser, advertiser
    packet.kind, packet.content, packet.protocol = Kind.BLUETOOTH, Content.ANNOUNCEMENT, kind
    set_body(packet, data, end)
    return Layer.DONE


@inline
def _crc(data: Bytes) -> int:
    crc = CRC_START
    for at in range(len(data)):
        crc ^= read_u8(data, at)
        for _ in range(8):
            crc = crc >> 1 ^ CRC_POLYNOMIAL & -(crc & 1)
    return crc
