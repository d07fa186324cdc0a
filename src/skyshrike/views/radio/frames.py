"""A batch's announcements as one record a frame; records.py lists the fields."""

import weakref

import numpy as np

from skyshrike.decode import bluetooth, wifi
from skyshrike.decode.records import SNAPPED, Kind
from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear
from skyshrike.kernels.wire import Bytes, read_i64_le, read_mac, read_u8, read_u16_le, read_u32_be
from skyshrike.stream.batches import RADIO_HAND, Batch
from skyshrike.views.radio.elements import parse_elements
from skyshrike.views.radio.records import RADIO_FRAME, Carrier, Security, Subtype

HT_CONTROL_BYTES = 4

# The fixed fields behind the header (802.11, 9.3.3).
BEACON_BYTES = 12
INTERVAL_AT = 8
CAPABILITIES_AT = 10
PRIVACY = 0x10
REQUEST_BYTES = 4
ASSOCIATION_STATUS_AT = 2
AUTHENTICATION_STATUS_AT = 4

# A NAN service discovery frame is attributes: an id, a two-byte length and a value each.
NAN_ACTION = 0x0409_506F9A13
NAN_ACTION_BYTES = 6
ATTRIBUTE_HEADER_BYTES = 3
SERVICE_DESCRIPTOR = 3
REMOTE_ID_SERVICE = 0x8869199D9209
SERVICE_CONTROL_AT = 8
# Its bits say which fields follow, in this order. The bitmap alone has no length before it.
BINDING_BITMAP, MATCHING_FILTER, RESPONSE_FILTER, SERVICE_INFO = 0x40, 0x04, 0x08, 0x10
BINDING_BITMAP_BYTES = 2

# Advertising data is structures: a length, a type and a value each.
REMOTE_ID_SERVICE_DATA = 0x16_FAFF_0D
SERVICE_DATA_AT = 5

_parsed: dict[int, np.ndarray] = {}  # by the identity of a hand, for as long as that lives


def radio_frames(batch: Batch) -> np.ndarray:
    """The records, in order. All who ask for one batch's share them, so none may change them."""
    hand = batch.hands[RADIO_HAND]
    if id(hand) not in _parsed:
        frames = np.empty(len(hand), RADIO_FRAME)
        if len(hand):
            _parse(batch.packets, hand, batch.bodies, frames)
        _parsed[id(hand)] = frames
        weakref.finalize(hand, _parsed.pop, id(hand))
    return _parsed[id(hand)]


@kernel
def _parse(packets: np.ndarray, hand: np.ndarray, bodies: Bytes, frames: np.ndarray) -> None:
    for row in range(len(hand)):
        packet, frame = packets[hand[row]], frames[row]
        clear(frame)
        frame.time, frame.clock, frame.tick = packet.time, packet.clock, packet.tick
        frame.input, frame.frequency, frame.signal = packet.input, packet.frequency, packet.signal
        frame.transmitter, frame.receiver = packet.source_mac, packet.target_mac
        body_at = widen(packet.body_at)
        body = bodies[body_at : body_at + packet.body_bytes]
        if packet.kind == Kind.BLUETOOTH:
            is_extended = packet.protocol == bluetooth.EXTENDED
            frame.carrier = Carrier.BLUETOOTH_5 if is_extended else Carrier.BLUETOOTH_4
            _parse_advertisement(body, body_at, frame)
        else:
            frame.damaged = packet.flags == SNAPPED
            _parse_management(body, body_at, frame)
        frame.identifies = frame.astm_bytes | frame.dji_bytes | frame.french_bytes != 0


@inline
def _parse_management(body: Bytes, body_at: int, frame: Record) -> None:
    subtype = frame.subtype = read_u8(body, 0) >> 4
    if not _holds(body, wifi.HEADER_BYTES, frame):
        return
    flags = read_u8(body, 1)
    frame.bssid = read_mac(body, wifi.THIRD_ADDRESS_AT)
    frame.sequence = read_u16_le(body, wifi.SEQUENCE_AT) >> 4
    frame.protected, frame.retry = flags & wifi.PROTECTED != 0, flags & wifi.RETRY != 0
    at = wifi.HEADER_BYTES + (HT_CONTROL_BYTES if flags & wifi.HAS_HT_CONTROL else 0)

    if subtype == Subtype.BEACON or subtype == Subtype.PROBE_RESPONSE:
        if _holds(body, at + BEACON_BYTES, frame):
            frame.timestamp = read_i64_le(body, at)
            frame.interval = read_u16_le(body, at + INTERVAL_AT)
            frame.capabilities = read_u16_le(body, at + CAPABILITIES_AT)
            frame.security = Security.WEP if frame.capabilities & PRIVACY else Security.OPEN
            parse_elements(body, at + BEACON_BYTES, body_at, frame)
    elif frame.protected:
        return
    elif subtype == Subtype.PROBE_REQUEST:
        parse_elements(body, at, body_at, frame)
    elif subtype == Subtype.ASSOCIATION_REQUEST:
        parse_elements(body, at + REQUEST_BYTES, body_at, frame)
    elif subtype == Subtype.REASSOCIATION_REQUEST:
        parse_elements(body, at + REQUEST_BYTES + wifi.ADDRESS_BYTES, body_at, frame)
    elif subtype == Subtype.DEAUTHENTICATION or subtype == Subtype.DISASSOCIATION:
        frame.reason = _code(body, at, frame)
    elif subtype == Subtype.ASSOCIATION_RESPONSE or subtype == Subtype.REASSOCIATION_RESPONSE:
        frame.status = _code(body, at + ASSOCIATION_STATUS_AT, frame)
    elif subtype == Subtype.AUTHENTICATION:
        frame.status = _code(body, at + AUTHENTICATION_STATUS_AT, frame)
    elif subtype == Subtype.ACTION:
        _parse_action(body, at, body_at, frame)


@inline
def _holds(body: Bytes, end: int, frame: Record) -> bool:
    frame.damaged |= end > len(body)
    return end <= len(body)


@step
def _code(body: Bytes, at: int, frame: Record) -> int:
    return read_u16_le(body, at) if _holds(body, at + 2, frame) else 0


@inline
def _parse_action(body: Bytes, at: int, body_at: int, frame: Record) -> None:
    if at + NAN_ACTION_BYTES > len(body) or read_mac(body, at) != NAN_ACTION:
        return
    at += NAN_ACTION_BYTES
    while at + ATTRIBUTE_HEADER_BYTES + SERVICE_CONTROL_AT < len(body):
        attribute, value = read_u8(body, at), at + ATTRIBUTE_HEADER_BYTES
        at = value + read_u16_le(body, at + 1)
        if attribute == SERVICE_DESCRIPTOR and read_mac(body, value) == REMOTE_ID_SERVICE:
            _parse_service(body, value + SERVICE_CONTROL_AT, body_at, frame)


@inline
def _parse_service(body: Bytes, at: int, body_at: int, frame: Record) -> None:
    control = read_u8(body, at)
    at += 1 + (BINDING_BITMAP_BYTES if control & BINDING_BITMAP else 0)
    for field in (MATCHING_FILTER, RESPONSE_FILTER, SERVICE_INFO):
        if control & field and _holds(body, at + 1, frame):
            start, at = at + 1, at + 1 + read_u8(body, at)
            if field == SERVICE_INFO and _holds(body, at, frame):
                frame.astm_at, frame.astm_bytes = body_at + start, at - start


@inline
def _parse_advertisement(body: Bytes, body_at: int, frame: Record) -> None:
    frame.subtype = Subtype.ADVERTISEMENT
    at = 0
    while at < len(body) and read_u8(body, at):
        end = at + 1 + read_u8(body, at)
        if not _holds(body, end, frame):
            return
        if at + SERVICE_DATA_AT < end and read_u32_be(body, at + 1) == REMOTE_ID_SERVICE_DATA:
            frame.astm_at = body_at + at + SERVICE_DATA_AT
            frame.astm_bytes = end - at - SERVICE_DATA_AT
        at = end
