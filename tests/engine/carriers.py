"""Every link type and encapsulation, as a function from an IP packet to a frame."""

import struct
import zlib

from scapy.contrib.geneve import GENEVE
from scapy.contrib.gtp import GTP_U_Header, GTPPDUSessionContainer
from scapy.contrib.mpls import MPLS
from scapy.layers.dot11 import Dot11, Dot11QoS, PrismHeader, RadioTap
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, LLC, SNAP, CookedLinux, CookedLinuxV2, Dot1AD, Dot1Q, Dot3
from scapy.layers.ppp import PPPoE
from scapy.layers.vxlan import VXLAN

from tests.engine.traffic import CLIENT_MAC, ETHERNET, RADIOTAP, RAW_IP, SERVER_MAC, ether

ACCESS_POINT = "02:00:00:00:00:aa"
BARE_WIFI, PRISM, AVS, PPI = 105, 119, 163, 192
TO_DS, FROM_DS, RETRY, PROTECTED, HT_CONTROL = 0x01, 0x02, 0x08, 0x40, 0x80
ENDS_IN_FCS, PADDED, FAILED_FCS = 0x10, 0x20, 0x40
MHZ = 2437


def ether_type(packet):
    return 0x86DD if packet.version == 6 else 0x0800


def ppp(packet):
    return (b"\x00\x57" if packet.version == 6 else b"\x00\x21") + bytes(packet)


def snap(packet):
    return bytes(LLC() / SNAP(code=ether_type(packet))) + bytes(packet)


def wifi_header(flags=TO_DS, sequence=1, qos=None):
    """From the client to the server, whichever way the flags route it."""
    addresses = {
        0: (SERVER_MAC, CLIENT_MAC, ACCESS_POINT),
        TO_DS: (ACCESS_POINT, CLIENT_MAC, SERVER_MAC),
        FROM_DS: (SERVER_MAC, ACCESS_POINT, CLIENT_MAC),
        TO_DS | FROM_DS: (ACCESS_POINT, ACCESS_POINT, SERVER_MAC, CLIENT_MAC),
    }[flags & (TO_DS | FROM_DS)]
    fields = {f"addr{at + 1}": address for at, address in enumerate(addresses)}
    header = Dot11(type=2, subtype=8 if qos else 0, FCfield=flags, SC=sequence << 4, **fields)
    return bytes(header) + bytes(qos or b"")


def wifi(packet, retry=False, sequence=1):
    return wifi_header(TO_DS | RETRY * retry, sequence) + snap(packet)


def aggregate(*packets):
    body = b""
    for packet in packets:
        body += bytes(-len(body) % 4) + bytes(Dot3(src=CLIENT_MAC, dst=SERVER_MAC) / snap(packet))
    return wifi_header(qos=Dot11QoS(A_MSDU_Present=1)) + body


def with_fcs(frame):
    return frame + struct.pack("<I", zlib.crc32(frame))


def radiotap(frame, flags=0):
    header = RadioTap(present="TSFT+Flags+Rate+Channel", Flags=flags, ChannelFrequency=MHZ)
    return bytes(header) + frame


def extended_radiotap(frame):
    """A second word of presence bits, which moves the timer to the next multiple of eight."""
    return struct.pack("<2xHII4xQBxHH", 30, 0x8000000B, 0, 1, ENDS_IN_FCS, MHZ, 0) + with_fcs(frame)


def ppi(frame, flags=0, link_type=BARE_WIFI):
    return struct.pack("<2xHIHH8xHHH6x", 32, link_type, 2, 20, flags, 2, MHZ) + frame


def prism(frame):
    return bytes(PrismHeader(msgcode=0x44, len=144, channel=6)) + frame


def avs(frame, channel=6):
    return struct.pack(">II20xI32x", 0x80211001, 64, channel) + frame


def outer(protocol=None):
    return IP(src="192.0.2.1", dst="192.0.2.2", **({"proto": protocol} if protocol else {}))


def over_udp(port, inner):
    return ether() / outer() / UDP(sport=50000, dport=port) / inner


def gre(carried, inner, **options):
    return ether() / outer() / GRE(proto=carried, **options) / inner


def gtp_with_extension(packet):
    header = GTP_U_Header(gtp_type=255, E=1, next_ex=0x85) / GTPPDUSessionContainer(type=1)
    return over_udp(2152, header / bytes(packet))


def labels(inner):
    return bytes(ether(type=0x8847)) + bytes(MPLS(s=0)) + bytes(MPLS(s=1)) + bytes(inner)


OVER_ETHERNET = {
    "Ethernet": lambda p: ether() / p,
    "padded Ethernet": lambda p: bytes(ether() / p) + bytes(20),
    "802.3 with SNAP": lambda p: Dot3(src=CLIENT_MAC, dst=SERVER_MAC) / snap(p),
    "VLAN": lambda p: ether() / Dot1Q(vlan=5) / p,
    "QinQ": lambda p: ether() / Dot1AD(vlan=7) / Dot1Q(vlan=5) / p,
    "MPLS": labels,
    "MPLS pseudowire": lambda p: labels(bytes(4) + bytes(ether() / p)),
    "PPPoE": lambda p: ether(type=0x8864) / PPPoE() / ppp(p),
    "IP in IPv4": lambda p: ether() / outer() / p,
    "IP in IPv6": lambda p: ether() / IPv6(src="2001:db8::1", dst="2001:db8::2") / p,
    "GRE": lambda p: gre(ether_type(p), p),
    "GRE with options": lambda p: gre(
        ether_type(p), p, chksum_present=1, key_present=1, seqnum_present=1
    ),
    "GRE bridge": lambda p: gre(0x6558, ether() / p),
    "PPTP": lambda p: ether() / outer(47) / (b"\x30\x81\x88\x0b" + bytes(12) + ppp(p)),
    "ERSPAN II": lambda p: gre(0x88BE, b"\x10" + bytes(7) + bytes(ether() / p), seqnum_present=1),
    "ERSPAN III": lambda p: gre(0x22EB, b"\x20" + bytes(11) + bytes(ether() / p)),
    "ERSPAN III with a subheader": lambda p: gre(
        0x22EB, b"\x20" + bytes(10) + b"\1" + bytes(8) + bytes(ether() / p)
    ),
    "VXLAN": lambda p: over_udp(4789, VXLAN(flags=8, vni=9) / ether() / p),
    "Geneve": lambda p: over_udp(6081, GENEVE(proto=0x6558) / ether() / p),
    "GTP-U": lambda p: over_udp(2152, GTP_U_Header(gtp_type=255) / p),
    "GTP-U with a sequence": lambda p: over_udp(2152, GTP_U_Header(gtp_type=255, S=1) / p),
    "GTP-U with an extension": gtp_with_extension,
}
OVER_WIFI = {
    "802.11": wifi,
    "802.11 with FCS": lambda p: with_fcs(wifi(p)),
    "802.11 ad hoc": lambda p: wifi_header(0) + snap(p),
    "802.11 from the access point": lambda p: wifi_header(FROM_DS, qos=Dot11QoS()) + snap(p),
    "802.11 bridge": lambda p: wifi_header(TO_DS | FROM_DS, qos=Dot11QoS()) + snap(p),
    "802.11 mesh": lambda p: wifi_header(TO_DS | FROM_DS, qos=b"\0\1") + bytes(6) + snap(p),
    "802.11 with HT control": lambda p: wifi_header(TO_DS | HT_CONTROL, qos=bytes(6)) + snap(p),
    "802.11 decrypted": lambda p: wifi_header(TO_DS | PROTECTED) + snap(p),
    "802.11 aggregate": aggregate,
}
CARRIERS = {
    **{name: (ETHERNET, carry) for name, carry in OVER_ETHERNET.items()},
    **{name: (BARE_WIFI, carry) for name, carry in OVER_WIFI.items()},
    "raw IP": (RAW_IP, bytes),
    "loopback": (0, lambda p: struct.pack("<I", 30 if p.version == 6 else 2) + bytes(p)),
    "OpenBSD loopback": (108, lambda p: struct.pack(">I", 24 if p.version == 6 else 2) + bytes(p)),
    "PPP": (9, lambda p: b"\xff\x03" + ppp(p)),
    "bare PPPoE": (51, lambda p: PPPoE() / ppp(p)),
    "Ethernet under SLL": (113, lambda p: bytes(CookedLinux(proto=3)) + bytes(ether() / p)),
    "SLL": (113, lambda p: CookedLinux(lladdrtype=1, lladdrlen=6, proto=ether_type(p)) / p),
    "SLL2": (276, lambda p: CookedLinuxV2(lladdrtype=1, lladdrlen=6, proto=ether_type(p)) / p),
    "radiotap": (RADIOTAP, lambda p: radiotap(wifi(p))),
    "radiotap with FCS": (RADIOTAP, lambda p: radiotap(with_fcs(wifi(p)), ENDS_IN_FCS)),
    "radiotap extended": (RADIOTAP, lambda p: extended_radiotap(wifi(p))),
    "radiotap padded": (
        RADIOTAP,
        lambda p: radiotap(wifi_header(qos=Dot11QoS()) + b"\xee\xee" + snap(p), PADDED),
    ),
    "radiotap under SLL": (113, lambda p: CookedLinux(lladdrtype=803) / radiotap(wifi(p))),
    "PPI": (PPI, lambda p: ppi(wifi(p))),
    "PPI with FCS": (PPI, lambda p: ppi(with_fcs(wifi(p)), flags=1)),
    "PPI over Ethernet": (PPI, lambda p: ppi(bytes(ether() / p), link_type=ETHERNET)),
    "PPI over raw IP": (PPI, lambda p: ppi(bytes(p), link_type=RAW_IP)),
    "Prism left off": (PRISM, wifi),
    "Prism": (PRISM, lambda p: prism(wifi(p))),
    "AVS": (AVS, lambda p: avs(wifi(p))),
}
