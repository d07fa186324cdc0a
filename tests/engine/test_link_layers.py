"""One exchange gives the same flow over every link, and radio frames are accounted for."""

import pytest
from polars.testing import assert_frame_equal
from scapy.layers.dot11 import Dot11, Dot11Beacon
from scapy.layers.inet import TCP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1Q
from scapy.layers.vxlan import VXLAN

from tests.engine import carriers
from tests.engine.carriers import CARRIERS, aggregate, radiotap, wifi, wifi_header, with_fcs
from tests.engine.traffic import (
    CLIENT,
    CLIENT_MAC,
    CLIENT_V6,
    CONNECTION,
    ETHERNET,
    RADIOTAP,
    SERVER,
    SERVER_MAC,
    SERVER_V6,
    brief,
    connection,
    datagram,
    ether,
    packets_in,
    pcap,
    read,
    spaced,
)

V6 = {CLIENT: CLIENT_V6, SERVER: SERVER_V6}
EXCHANGE = [
    *connection(),
    *(IPv6(src=V6[packet.src], dst=V6[packet.dst]) / packet[TCP] for packet in connection()),
]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_the_flows_are_the_same_over_every_carrier(save, flows_of, carrier):
    link_type, carry = CARRIERS[carrier]
    flows, summary = read(save(pcap(spaced(map(carry, EXCHANGE)), link_type)))
    assert brief(flows) == [CONNECTION, (6, CLIENT_V6, 40000, SERVER_V6, 80, 5, 4, 330, 940)]
    assert_frame_equal(flows, flows_of(spaced(EXCHANGE)))
    assert (summary.read, summary.skipped, summary.partly_read) == ({"IP": 18}, {}, {})


@pytest.mark.parametrize("carrier", ["radiotap", "radiotap extended", "PPI", "Prism", "AVS"])
def test_radio_headers_give_the_channel(save, carrier):
    link_type, carry = CARRIERS[carrier]
    _, summary = read(save(pcap(spaced([carry(datagram(b"x"))]), link_type)))
    assert summary.channels == {2437: 1}


@pytest.mark.parametrize("port", [2152, 4789, 6081, 8472])
def test_a_tunnels_port_alone_makes_no_tunnel(save, port):
    packet = carriers.over_udp(port, b"\xff" * 60)
    path = save(pcap(spaced([packet]), ETHERNET))
    assert brief(read(path)[0]) == [(17, "192.0.2.1", 50000, "192.0.2.2", port, 1, 0, 88, 0)]
    link = read(path, "links")[0]
    assert {link["source_mac"].item(), link["target_mac"].item()} == {CLIENT_MAC, SERVER_MAC}


def test_a_tunnel_that_holds_no_ip_counts_as_itself(flows_of):
    arp = ARP(hwsrc=CLIENT_MAC, psrc=CLIENT, pdst=SERVER)
    packet = carriers.over_udp(4789, VXLAN(flags=8) / ether() / arp)
    flows = flows_of(spaced([packet]), ETHERNET)
    assert brief(flows) == [(17, "192.0.2.1", 50000, "192.0.2.2", 4789, 1, 0, 78, 0)]


def test_every_packet_of_an_aggregate_counts(save):
    flows, summary = read(save(pcap(spaced([radiotap(aggregate(*connection()))]), RADIOTAP)))
    assert (brief(flows), summary.frames) == ([CONNECTION], 1)


def test_radio_retries_count_in_flows_but_not_in_links(save):
    tries = [(1, False), (1, True), (1, True), (2, True), (3, False)]  # 2's first try was missed
    frames = spaced(radiotap(wifi(datagram(b"x"), retry, sequence)) for sequence, retry in tries)
    path = save(pcap(frames, RADIOTAP))
    flows, summary = read(path)
    assert (packets_in(flows), summary.retransmissions, summary.duplicates) == (5, 2, 0)
    assert read(path, "links")[0].select("packets_up", "packets_down").sum_horizontal().item() == 3


@pytest.mark.parametrize("route", range(4))
@pytest.mark.parametrize("has_fcs", [False, True])
def test_protected_frames_give_stations_and_the_hidden_size(save, route, has_fcs):
    ccmp_header, check = b"\x01\x00\x00\x20" + bytes(4), bytes(8)
    frame = wifi_header(route | carriers.PROTECTED) + ccmp_header + bytes(8 + 500) + check
    heard = radiotap(with_fcs(frame), carriers.ENDS_IN_FCS) if has_fcs else radiotap(frame)
    path = save(pcap([spaced([heard])[0].snapped(70)], RADIOTAP))
    links, summary = read(path, "links")
    assert links.select("source", "target", "bytes_down").rows() == [(CLIENT_MAC, SERVER_MAC, 500)]
    assert summary.read == {"protected 802.11 data": 1}
    assert read(path)[0].is_empty()


def test_every_radio_frame_is_read_or_skipped_by_cause(save):
    sound = wifi(datagram(b"x"))
    frames = [
        radiotap(sound),
        radiotap(bytes(Dot11(addr2=SERVER_MAC) / Dot11Beacon())),
        radiotap(bytes(Dot11(type=1, subtype=13))),
        radiotap(with_fcs(sound), carriers.ENDS_IN_FCS | carriers.FAILED_FCS),
        radiotap(sound[:20]),
        b"\x07" + radiotap(sound)[1:],
    ]
    flows, summary = read(save(pcap(spaced(frames), RADIOTAP)))
    assert (packets_in(flows), summary.read) == (1, {"IP": 1, "other 802.11": 1})
    causes = "802.11 control", "bad radio checksum", "cut short", "bad radio header"
    assert summary.skipped == dict.fromkeys(causes, 1)


def test_every_wired_frame_is_read_or_skipped_by_cause(save):
    frames = [
        ether() / ARP(hwsrc=CLIENT_MAC, psrc=CLIENT, pdst=SERVER),
        ether(type=0x88CC) / bytes(40),
        ether() / datagram(b"x", ihl=2),
        bytes(ether(type=0x8100)) + bytes(Dot1Q(type=0x8100)) * 100,
        b"",
    ]
    _, summary = read(save(pcap(spaced(frames), ETHERNET)))
    causes = "other protocol", "bad IP header", "too many layers", "cut short"
    assert (summary.read, summary.skipped) == ({"ARP": 1}, dict.fromkeys(causes, 1))
