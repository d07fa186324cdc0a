"""The packet record, and the names for what its fields hold."""

from enum import IntEnum, auto
from typing import TypeAlias

from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import record_type

# Two cache lines. The first holds all that counting a packet into its flow needs.
PACKET = record_type(
    source_high="i8",  # addresses as in addresses.py
    source_low="i8",
    target_high="i8",
    target_low="i8",
    clock="i8",  # nanoseconds into the stream, with the capture's jumps taken out
    ip_bytes="u4",  # on the wire; an estimate where the frame is protected
    payload_bytes="u4",  # on the wire, behind the last header that was understood
    tick="u4",  # the latest second of `clock` that any packet has reached
    source_port="u2",  # ICMP: the type; ARP: the operation
    target_port="u2",  # ICMP: the type that answers it, or else the code
    window="u2",
    protocol="u1",
    flags="u1",  # TCP's; for a management frame, SNAPPED
    ttl="u1",
    kind="u1",
    content="u1",
    repeated="?",  # a radio retransmission of a frame that was heard
    time="i8",  # nanoseconds since 1970, as captured
    source_mac="i8",  # 0 where the link has none
    target_mac="i8",
    detail="i8",  # ARP, DHCP: the hardware address named. Sticks, a password: a sketch.
    identity="u4",  # the counters and checksums that tell it from packets like it
    datagram="u4",  # the same in all fragments of one datagram
    input="u4",
    sequence="u4",
    body_at="u4",  # a payload, or an announcement's frame; see stream/bodies.py
    body_bytes="u2",
    vlan="u2",
    frequency="u2",  # in MHz; 0 where unknown
    signal="i1",  # in dBm; likewise
    adapter="u1",
    fragment="u1",
    from_drone="?",  # what a drone protocol says of its sender
    split_tunnel="?",  # the fragment is a tunnel's, and holds the start of this packet
    radio="u1",
)

ICMP = 1
TCP = 6
UDP = 17
ESP = 50
ICMPV6 = 58
SCTP = 132

FIN = 0x01
SYN = 0x02
RST = 0x04
PSH = 0x08
ACK = 0x10
URG = 0x20
ECE = 0x40
CWR = 0x80

SNAPPED = 0x01  # the capture left off the end of the frame


class Kind(IntEnum):
    NONE = 0
    STATION = auto()  # an 802.11 frame that shows only that its sender is there
    PROTECTED = auto()
    IP = auto()
    ARP = auto()
    TELEMETRY = auto()  # a record of a flight log
    BLUETOOTH = auto()  # an advertisement


class Radio(IntEnum):
    NONE = 0
    FIRST_TRY = auto()
    RETRY = auto()


class Fragment(IntEnum):
    WHOLE = 0
    FIRST = auto()
    LATER = auto()


class Content(IntEnum):
    """What a payload was recognised as. Drones' protocols are numbered from MAVLINK on."""

    UNKNOWN = 0
    MEDIA = auto()
    STUN = auto()
    DHCP_REQUEST = auto()
    DHCP_REPLY = auto()
    DHCP_RELAYED = auto()
    SSH_BANNER = auto()
    HTTP_REQUEST = auto()
    PASSWORD = auto()
    LOGIN_REFUSED = auto()
    LOGIN_ACCEPTED = auto()
    ANNOUNCEMENT = auto()  # an 802.11 management frame, or a Bluetooth advertisement
    STICKS = auto()
    MAVLINK = auto()


class Layer(IntEnum):
    """What comes next in a frame. The layers after DONE are reasons to go no further."""

    ETHERNET = 0
    RADIOTAP = auto()
    PPI = auto()
    PRISM = auto()
    WIFI = auto()
    WIFI_PADDED = auto()
    AGGREGATE = auto()
    LLC = auto()
    IP = auto()
    TCP = auto()
    UDP = auto()
    PAYLOAD = auto()
    DONE = auto()
    OTHER_PROTOCOL = auto()
    RADIO_CONTROL = auto()
    UNSUPPORTED_LINK = auto()
    CUT_SHORT = auto()
    BAD_RADIO_HEADER = auto()
    BAD_RADIO_CHECKSUM = auto()
    BAD_IP_HEADER = auto()
    BAD_TCP_HEADER = auto()
    TOO_MANY_LAYERS = auto()


# Any other header is announced by its number in one of these registries, as in `UDP_PORT + 4789`.
LINK_TYPE, ETHER_TYPE, IP_PROTOCOL, UDP_PORT = (registry << 16 for registry in range(1, 5))

Next: TypeAlias = tuple[int, int]  # a Layer or such a number, and where in the frame it starts

MAX_BODY_BYTES = 0xFFFF


@inline
def set_body(packet: Record, start: int, end: int) -> None:
    """Offsets are within the frame."""
    if start < end:
        packet.body_at, packet.body_bytes = start, min(end - start, MAX_BODY_BYTES)
