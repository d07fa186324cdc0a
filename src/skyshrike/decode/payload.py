"""Recognising what a TCP or UDP payload holds."""

from skyshrike.decode import dhcp
from skyshrike.decode.catalogue import DRONES
from skyshrike.decode.dispatch import first_to_know
from skyshrike.decode.drones.sticks import recognise_sticks
from skyshrike.decode.logins import recognise_login
from skyshrike.decode.records import TCP, Content
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u32_be

STUN_COOKIE = 0x2112A442
RTP_BYTES = 12
RTP_VERSION_2 = 0x80
RTP_HAS_EXTENSION = 0x10
MPEG_SYNC = 0x47
MPEG_PACKET_BYTES = 188

_recognise_drone = first_to_know(DRONES.values(), Content.MAVLINK.value)


@step
def recognise(payload: Bytes, packet: Record) -> int:
    """`payload` holds at least two bytes."""
    drone = _recognise_drone(payload, packet)
    if drone:
        return drone
    if packet.protocol == TCP:
        return recognise_login(payload, packet)

    if packet.target_port == dhcp.SERVER_PORT or packet.source_port == dhcp.SERVER_PORT:
        return dhcp.recognise_dhcp(payload, packet)
    content = _recognise_media(payload, packet)
    return recognise_sticks(payload, packet) if content == Content.UNKNOWN else content


@inline
def _recognise_media(payload: Bytes, packet: Record) -> Content:
    """Calls and video, which may send one way, or to many ports, without being an attack."""
    if len(payload) < RTP_BYTES:
        return Content.UNKNOWN
    if read_u32_be(payload, 4) == STUN_COOKIE:
        return Content.STUN
    first = read_u8(payload, 0)
    is_rtp = first & ~RTP_HAS_EXTENSION == RTP_VERSION_2
    is_mpeg = first == MPEG_SYNC and packet.payload_bytes % MPEG_PACKET_BYTES == 0
    return Content.MEDIA if is_rtp or is_mpeg else Content.UNKNOWN
