"""The `hosts` view of traffic that is small enough to count by hand."""

from scapy.layers.l2 import ARP

from tests.engine.traffic import (
    CLIENT,
    CLIENT_MAC,
    ETHERNET,
    SERVER,
    connection,
    ether,
    frame,
    pcap,
    read,
    spaced,
    tcp,
    udp,
)

SILENT = "10.0.0.3"


def test_one_window_of_each_source_and_target(save):
    refused = [tcp("S", ports=(40001, 81)), tcp("RA", back=True, ports=(40001, 81))]
    packets = [*connection(), *refused, udp(b"hello", target=SILENT)]
    hosts, _ = read(save(pcap(spaced(packets))), "hosts")
    counts = hosts.sort("host").select(
        "host", "role", "flows", "probes", "peers", "ports",
        "packets_sent", "packets_received", "bytes_sent", "bytes_received",
    )  # fmt: skip
    assert counts.rows() == [
        (CLIENT, "source", 3, 2, 2, 3, 7, 5, 230 + 40 + 33, 860 + 40),
        (SERVER, "target", 2, 1, 1, 2, 5, 6, 860 + 40, 230 + 40),
        (SILENT, "target", 1, 1, 1, 1, 0, 1, 0, 33),
    ]
    assert hosts.sort("host")["failed_share"].round(3).to_list() == [0.667, 0.5, 1]


def test_windows_of_a_minute_slide_by_half_of_it(save):
    frames = [frame(count, udp(target=f"10.0.1.{count}")) for count in range(100)]
    hosts, _ = read(save(pcap(frames)), "hosts")
    windows = hosts.filter(role="source").sort("end").select("flows", "peers", "ports")
    assert windows.rows() == [(30, 30, 1), (60, 60, 1), (60, 60, 1), (40, 40, 1)]


def test_arp_requests_are_probes_and_replies_answer_them(save):
    asked = [ARP(hwsrc=CLIENT_MAC, psrc=CLIENT, pdst=f"10.0.0.{last}") for last in range(2, 6)]
    reply = ARP(op=2, hwsrc=CLIENT_MAC, psrc=SERVER, pdst=CLIENT)
    hosts, _ = read(save(pcap(spaced(ether() / arp for arp in [*asked, reply]), ETHERNET)), "hosts")
    asker = hosts.filter(role="source").select("host", "probes", "peers", "failed_share")
    assert asker.rows() == [(CLIENT, 4, 4, 0.75)]
