"""IP as it arrives: with options and extensions, in fragments, snapped or offloaded."""

import pytest
from scapy.layers import inet6
from scapy.layers.inet import ICMP, IP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6, fragment6
from scapy.layers.ipsec import AH, ESP
from scapy.layers.l2 import GRE
from scapy.layers.sctp import SCTP

from tests.engine.carriers import outer
from tests.engine.traffic import (
    CLIENT,
    CLIENT_V6,
    CONNECTION,
    ETHERNET,
    SERVER,
    SERVER_V6,
    brief,
    connection,
    datagram,
    ether,
    frame,
    pcap,
    read,
    spaced,
    tcp,
    udp,
)

V4, V4_BACK = IP(src=CLIENT, dst=SERVER), IP(src=SERVER, dst=CLIENT)
V6, V6_BACK = IPv6(src=CLIENT_V6, dst=SERVER_V6), IPv6(src=SERVER_V6, dst=CLIENT_V6)
PORTS = UDP(sport=40000, dport=9000)
UDP_V4, UDP_V6 = (17, CLIENT, 40000, SERVER, 9000), (17, CLIENT_V6, 40000, SERVER_V6, 9000)

EXTENSIONS = {
    "hop by hop": inet6.IPv6ExtHdrHopByHop(),
    "routing": inet6.IPv6ExtHdrRouting(addresses=["fd00::9"]),
    "atomic fragment": inet6.IPv6ExtHdrFragment(),
    "authentication": AH(nh=17, payloadlen=4, icv=bytes(12)),
    "chain": inet6.IPv6ExtHdrHopByHop() / inet6.IPv6ExtHdrDestOpt() / inet6.IPv6ExtHdrRouting(),
}
FRAGMENTS = {
    UDP_V4: fragment(datagram(bytes(3000)), 1000),
    UDP_V6: fragment6(V6 / inet6.IPv6ExtHdrFragment(id=7) / PORTS / bytes(3000), 1048),
}


def size(packets):
    return sum(map(len, packets))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_ipv6_extension_headers_are_passed(flows_of, extension):
    packet = V6 / EXTENSIONS[extension] / PORTS / bytes(10)
    flows = flows_of(spaced([packet]))
    assert brief(flows) == [(*UDP_V6, 1, 0, len(packet), 0)]
    assert flows["payload_bytes_out"].item() == 10


def test_options_count_as_header(flows_of):
    packet = tcp("PA", bytes(10), options=[("MSS", 1460)])
    packet[IP].options = [IPOption_NOP()] * 8
    flows = flows_of(spaced([packet]))
    assert flows.select("target_port", "header_bytes_out", "payload_bytes_out").row(0) == (
        80,
        52,
        10,
    )


def test_echoes_are_two_way_flows_of_protocols_1_and_58(flows_of):
    packets = [
        V4 / ICMP(type=8),
        V4_BACK / ICMP(type=0),
        V6_BACK / inet6.ICMPv6EchoReply(),  # the asker is the source even if heard second
        V6 / inet6.ICMPv6EchoRequest(),
    ]
    assert brief(flows_of(spaced(packets))) == [
        (1, CLIENT, 8, SERVER, 0, 1, 1, 28, 28),
        (58, CLIENT_V6, 128, SERVER_V6, 129, 1, 1, 48, 48),
    ]


@pytest.mark.parametrize(("kind", "code"), [(3, 3), (3, 13), (11, 0), (12, 8)])
def test_an_icmp_error_is_its_senders_flow(flows_of, kind, code):
    packet = V4_BACK / ICMP(type=kind, code=code) / datagram(b"")
    assert brief(flows_of(spaced([packet]))) == [(1, SERVER, kind, CLIENT, code, 1, 0, 56, 0)]


def test_other_transports(flows_of):
    packets = [V4 / SCTP(sport=5000, dport=6000), V4 / ESP(spi=1), V4_BACK / ESP(spi=2), V6]
    assert brief(flows_of(spaced(packets))) == [
        (132, CLIENT, 5000, SERVER, 6000, 1, 0, 32, 0),
        (50, CLIENT, 0, SERVER, 0, 1, 1, 28, 28),
        (59, CLIENT_V6, 0, SERVER_V6, 0, 1, 0, 40, 0),
    ]


@pytest.mark.parametrize("ends", FRAGMENTS, ids=["IPv4", "IPv6"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_fragments_join_their_flow_in_any_order(flows_of, ends, order):
    flows = flows_of(spaced(FRAGMENTS[ends][at] for at in order))
    assert brief(flows) == [(*ends, 4, 0, size(FRAGMENTS[ends]), 0)]
    assert flows["payload_bytes_out"].item() == 3000


def test_fragments_without_their_first_count_in_a_flow_without_ports(flows_of):
    later = FRAGMENTS[UDP_V4][1:]
    assert brief(flows_of(spaced(later))) == [(17, CLIENT, 0, SERVER, 0, 3, 0, size(later), 0)]


def test_an_old_first_fragment_does_not_claim_a_reused_number(flows_of):
    first, second, *_ = FRAGMENTS[UDP_V4]
    assert flows_of([frame(0, first), frame(60, second)])["source_port"].to_list() == [40000, 0]


@pytest.mark.parametrize("batch_packets", [1, 129, 150, 200, 1000])
def test_a_late_first_fragment_is_found_across_batches(save, batch_packets):
    first, *later = FRAGMENTS[UDP_V4]
    other = [udp(port=1)] * 120
    path = save(pcap(spaced([*other, *later, *other, first, *other])))
    flows, _ = read(path, batch_packets=batch_packets)
    assert flows.select("source_port", "packets_out").rows() == [(1, 360), (40000, 4)]


def test_a_fragmented_tunnel_gives_the_inner_packets_size(flows_of):
    pieces = fragment(outer() / GRE() / datagram(bytes(3000)), 1200)
    assert brief(flows_of(spaced(pieces))) == [(*UDP_V4, 3, 0, 3028, 0)]


@pytest.mark.parametrize("ends", FRAGMENTS, ids=["IPv4", "IPv6"])
def test_fragments_inside_a_tunnel_keep_their_own_headers(flows_of, ends):
    flows = flows_of(spaced(outer() / GRE() / piece for piece in FRAGMENTS[ends]))
    assert brief(flows) == [(*ends, 4, 0, size(FRAGMENTS[ends]), 0)]


@pytest.mark.parametrize("snap_bytes", [34, 38, 50, 54, 68])
def test_a_short_snap_length_changes_no_count(flows_of, snap_bytes):
    frames = spaced(ether() / packet for packet in connection())
    flows = flows_of([one.snapped(snap_bytes) for one in frames], ETHERNET)
    ports = (40000, 80) if snap_bytes >= 38 else (0, 0)
    assert brief(flows) == [(6, CLIENT, ports[0], SERVER, ports[1], *CONNECTION[5:])]
    assert flows.select("payload_bytes_out", "payload_bytes_back").row(0) == (30, 700)
    assert flows["closed"].item() == (snap_bytes >= 50)


@pytest.mark.parametrize("payload_bytes", [9000, 100_000])
def test_offloaded_frames_take_their_length_from_the_wire(flows_of, payload_bytes):
    v4 = tcp("A")
    v4.len = 0
    v6 = IPv6(src=CLIENT_V6, dst=SERVER_V6, plen=0) / v4.payload
    frames = spaced(bytes(ether() / packet) + bytes(payload_bytes) for packet in (v4, v6))
    flows = flows_of([one.snapped(96) for one in frames], ETHERNET)
    assert flows.select("target_port", "bytes_out", "payload_bytes_out").rows() == [
        (80, 40 + payload_bytes, payload_bytes),
        (80, 60 + payload_bytes, payload_bytes),
    ]


def test_a_damaged_transport_header_still_counts_in_a_flow(save):
    frames = spaced([tcp("S", dataofs=2), bytes(tcp("A"))[:26]])
    flows, summary = read(save(pcap(frames)))
    assert flows["packets_out"].to_list() == [2]
    assert summary.partly_read == {"bad TCP header": 1, "cut short": 1}
