"""The protocols. A new one is a file, and a line here.

Only those that `frames` calls by name are not listed: Ethernet, 802.11, IP, TCP and UDP.
"""

from skyshrike.capture.frames import TELEMETRY_LINK
from skyshrike.decode.records import ETHER_TYPE, IP_PROTOCOL, LINK_TYPE, UDP_PORT, Content

# `recognise(payload, packet) -> bool` gets a TCP or UDP payload of at least two bytes. The first to
# know it names it, and sets `packet.from_drone` if the drone sent it.
DRONES = {
    "MAVLink": "skyshrike.decode.drones.mavlink:recognise_mavlink",  # first, as Content.MAVLINK
    "DJI DUML": "skyshrike.decode.drones.dji:recognise_dji",
    "Tello": "skyshrike.decode.drones.tello:recognise_tello",
    "Parrot": "skyshrike.decode.drones.parrot:recognise_parrot",
    "toy drone": "skyshrike.decode.drones.toys:recognise_toy",
}

# `decode(frame, at, packet) -> Next` gets the header at `frame[at:]`, which one of its numbers has
# announced. It returns what follows and where: a `Layer`, or such a number.
HEADERS = {
    "skyshrike.decode.arp:decode_arp": [ETHER_TYPE + 0x0806],
    "skyshrike.decode.bluetooth:decode_bare": [LINK_TYPE + 251],
    "skyshrike.decode.bluetooth:decode_pseudo_header": [LINK_TYPE + 256],
    "skyshrike.decode.bluetooth:decode_nordic": [LINK_TYPE + 272],
    "skyshrike.decode.cooked:decode_cooked": [LINK_TYPE + 113],
    "skyshrike.decode.cooked:decode_cooked_2": [LINK_TYPE + 276],
    "skyshrike.decode.ethernet:decode_vlan": [ETHER_TYPE + tag for tag in (0x8100, 0x88A8, 0x9100)],
    "skyshrike.decode.icmp:decode_icmp": [IP_PROTOCOL + 1, IP_PROTOCOL + 58],
    "skyshrike.decode.loopback:decode_loopback": [LINK_TYPE + 0, LINK_TYPE + 108],
    "skyshrike.decode.mpls:decode_mpls": [ETHER_TYPE + 0x8847, ETHER_TYPE + 0x8848],
    "skyshrike.decode.ppp:decode_ppp": [LINK_TYPE + 9, LINK_TYPE + 50, ETHER_TYPE + 0x880B],
    "skyshrike.decode.ppp:decode_pppoe": [LINK_TYPE + 51, ETHER_TYPE + 0x8864],
    "skyshrike.decode.telemetry:decode_telemetry": [LINK_TYPE + TELEMETRY_LINK],
    "skyshrike.decode.transport:decode_esp": [IP_PROTOCOL + 50],
    "skyshrike.decode.transport:decode_sctp": [IP_PROTOCOL + 132],
    "skyshrike.decode.tunnels:decode_geneve": [UDP_PORT + 6081],
    "skyshrike.decode.tunnels:decode_gre": [IP_PROTOCOL + 47],
    "skyshrike.decode.tunnels:decode_gtp": [UDP_PORT + 2152],
    "skyshrike.decode.tunnels:decode_vxlan": [UDP_PORT + 4789, UDP_PORT + 8472],  # or Linux's
}

DRONE_NAMES = dict(enumerate(DRONES, Content.MAVLINK.value))  # by a packet's `content`
TOY = Content.MAVLINK + list(DRONES).index("toy drone")
