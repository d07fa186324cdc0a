"""802.11 management and data frames, open or protected (IEEE 802.11-2020, clause 9)."""

from skyshrike.decode.addresses import MAC_HIGH
from skyshrike.decode.ethernet import SNAP_BYTES, has_snap
from skyshrike.decode.records import SNAPPED, Content, Kind, Layer, Next, Radio, set_body
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_mac, read_u8, read_u16_be, read_u16_le

MANAGEMENT = 0
DATA = 2
NO_BODY = 0x40
HAS_QOS = 0x80

TO_DS = 0x01
FROM_DS = 0x02
RETRY = 0x08
PROTECTED = 0x40
HAS_HT_CONTROL = 0x80

RECEIVER_AT = 4
TRANSMITTER_AT = 10
THIRD_ADDRESS_AT = 16
SEQUENCE_AT = 22
HEADER_BYTES = 24
ADDRESS_BYTES = 6

QOS_AGGREGATE = 0x80
CCMP_BYTES = 16
MESH_CONTROL_BYTES = 6
SUBFRAME_LENGTH_AT = 12
SUBFRAME_HEADER_BYTES = 14


@step
def decode_wifi(frame: Bytes, at: int, wire_end: int, padded: bool, packet: Record) -> Next:
    if at + 2 > len(frame):
        return Layer.CUT_SHORT, at
    control, flags = read_u8(frame, at), read_u8(frame, at + 1)
    version, kind = control & 3, control >> 2 & 3
    if version != 0:
        return Layer.BAD_RADIO_HEADER, at
    if kind != MANAGEMENT and kind != DATA:
        return Layer.RADIO_CONTROL, at

    route = flags & (TO_DS | FROM_DS) if kind == DATA else 0
    qos_at = at + HEADER_BYTES + (ADDRESS_BYTES if route == TO_DS | FROM_DS else 0)
    has_qos = kind == DATA and control & HAS_QOS != 0
    body = qos_at + (0 if not has_qos else 6 if flags & HAS_HT_CONTROL else 2)
    if body > len(frame):
        return Layer.CUT_SHORT, at
    if padded:
        body += (at - body) % 4
    aggregate = has_qos and read_u8(frame, qos_at) & QOS_AGGREGATE != 0

    # An aggregate names its ends in its subframes; the third address is the access point's.
    source_at, target_at = TRANSMITTER_AT, RECEIVER_AT
    if route & TO_DS and not aggregate:
        target_at = THIRD_ADDRESS_AT
    if route & FROM_DS and not aggregate:
        source_at = HEADER_BYTES if route & TO_DS else THIRD_ADDRESS_AT
    packet.source_mac = packet.source_low = read_mac(frame, at + source_at)
    packet.target_mac = packet.target_low = read_mac(frame, at + target_at)
    packet.source_high = packet.target_high = MAC_HIGH
    transmitter = read_mac(frame, at + TRANSMITTER_AT)
    packet.identity = mix(transmitter, read_u16_le(frame, at + SEQUENCE_AT) << 48)
    packet.radio = Radio.RETRY if flags & RETRY else Radio.FIRST_TRY
    packet.kind = Kind.STATION

    if kind == MANAGEMENT:
        packet.content = Content.ANNOUNCEMENT
        packet.flags = SNAPPED if wire_end > len(frame) else 0
        set_body(packet, at, min(wire_end, len(frame)))
    if kind == MANAGEMENT or control & NO_BODY:
        return Layer.DONE, body
    if flags & PROTECTED and not has_snap(frame, body):  # decrypters may leave the flag set
        packet.kind = Kind.PROTECTED
        packet.ip_bytes = packet.payload_bytes = max(wire_end - body - CCMP_BYTES - SNAP_BYTES, 0)
        return Layer.DONE, body
    if aggregate and not has_snap(frame, body):
        return Layer.AGGREGATE, body
    return Layer.LLC, _after_mesh_control(frame, body)


@inline
def _after_mesh_control(frame: Bytes, at: int) -> int:
    if at < len(frame) and read_u8(frame, at) < 3:  # its count of further addresses
        return at + MESH_CONTROL_BYTES + ADDRESS_BYTES * read_u8(frame, at)
    return at


@step
def decode_subframe(frame: Bytes, at: int, packet: Record) -> tuple[int, int]:
    """Where an aggregate's subframe has its LLC header, and where the next starts (or 0)."""
    body = at + SUBFRAME_HEADER_BYTES
    if body > len(frame):
        return body, 0
    packet.target_mac = read_mac(frame, at)
    packet.source_mac = read_mac(frame, at + ADDRESS_BYTES)
    end = body + read_u16_be(frame, at + SUBFRAME_LENGTH_AT)
    following = end + (at - end) % 4
    has_more = has_snap(frame, following + SUBFRAME_HEADER_BYTES)
    return _after_mesh_control(frame, body), following if has_more else 0
