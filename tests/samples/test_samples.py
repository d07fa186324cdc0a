"""Generated traffic, judged by tshark and pymavlink."""

import subprocess
from functools import partial

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from skyshrike.samples import (
    FAMILIES,
    LOOKALIKES,
    ROUTER,
    drone_link,
    host,
    merge,
    shift,
    write_demo,
    write_monitor_pcap,
    write_pcap,
)
from skyshrike.samples.attacks import addresses, floods, guessing, scans, slow
from skyshrike.samples.packets import Route, neighbours
from skyshrike.samples.video import Video

CLIENT, SERVER = host("192.168.50.20"), host("192.168.50.10")
PARTIES, OTHERS = (CLIENT, SERVER), neighbours(CLIENT, 10)
SERVICES = ["ftp", "ssh", "telnet", "http"]
BRIEFLY = {"per_s": 100, "seconds": 1}
SOUND = (
    "(arp || ip.checksum.status == 1 && (tcp.checksum.status == 1 || udp.checksum.status == 1"
    " || icmp.checksum.status == 1)) && !_ws.malformed && !(_ws.expert.severity == error)"
    " && !tcp.analysis.lost_segment && !tcp.analysis.ack_lost_segment && !tcp.analysis.out_of_order"
)

SCENARIOS = [
    *(partial(drone_link, family, 1, video=Video(300_000, 25)) for family in FAMILIES),
    *(partial(lookalike, CLIENT, 1) for lookalike in LOOKALIKES.values()),
    *(
        partial(scans.port_scan, *PARTIES, method=method, ports=range(20, 90))
        for method in ["syn", "connect", "fin", "udp"]
    ),
    *(
        partial(scans.host_sweep, CLIENT, OTHERS, method=method, alive_share=0.5)
        for method in ["arp", "icmp", "tcp"]
    ),
    partial(scans.passive_ftp, *PARTIES, files=3),
    partial(scans.peer_to_peer, CLIENT, peers=10),
    partial(scans.monitoring, CLIENT, OTHERS, seconds=2),
    partial(floods.syn_flood, *PARTIES, spoofed=True, **BRIEFLY),
    partial(floods.udp_flood, *PARTIES, **BRIEFLY),
    partial(floods.icmp_flood, *PARTIES, **BRIEFLY),
    partial(floods.busy_web_server, SERVER, **BRIEFLY),
    partial(floods.log_download, *PARTIES, seconds=0.1),
    *(partial(guessing.password_guessing, *PARTIES, service=s, guesses=6) for s in SERVICES),
    *(partial(guessing.mistyped_password, *PARTIES, service=s) for s in SERVICES),
    *(
        partial(slow.slow_dos, *PARTIES, method=method, connections=3)
        for method in ["headers", "body", "read"]
    ),
    partial(slow.keep_alive_pool, *PARTIES, connections=3),
    partial(addresses.arp_spoofing, *PARTIES, ROUTER),
    partial(addresses.address_handover, ROUTER, SERVER.mac, CLIENT),
    partial(addresses.proxy_arp, ROUTER, CLIENT, OTHERS),
    partial(addresses.dhcp_starvation, CLIENT, ROUTER, forge_ethernet=False, pool=20, **BRIEFLY),
    partial(addresses.office_booting, ROUTER, machines=3),
]


def everything(seed):
    rng = np.random.default_rng(seed)
    return merge(*(shift(scenario(rng), 100 * place) for place, scenario in enumerate(SCENARIOS)))


@pytest.fixture(scope="module")
def packets():
    return everything(seed=0)


@pytest.fixture
def dissect(tshark):
    def rows(path, *fields, only="frame"):
        checks = [f"-o{protocol}.check_checksum:TRUE" for protocol in ("ip", "tcp", "udp")]
        columns = [f"-e{field}" for field in fields]
        command = [tshark, "-n", "-r", path, *checks, "-Y", only, "-Tfields", *columns]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return [tuple(line.split("\t")) for line in done.stdout.splitlines()]

    return rows


def test_every_scenario_is_well_formed(packets, dissect, tmp_path):
    write_pcap(tmp_path / "all.pcap", packets)
    assert len(dissect(tmp_path / "all.pcap", "frame.number", only=SOUND)) == len(packets)


def test_the_demo_is_well_formed(dissect, tmp_path):
    write_demo(tmp_path / "demo.pcap")
    assert dissect(tmp_path / "demo.pcap", "frame.protocols", only=f"!({SOUND})") == []


def test_the_seed_decides_the_packets(packets):
    assert everything(seed=0) == packets
    assert everything(seed=1) != packets


def test_the_demo_is_small_and_always_the_same(tmp_path):
    write_demo(tmp_path / "first.pcap")
    write_demo(tmp_path / "second.pcap")
    capture = (tmp_path / "first.pcap").read_bytes()
    assert capture == (tmp_path / "second.pcap").read_bytes()
    assert 2e6 < len(capture) < 8e6


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "unknown-sticks"])
def test_a_link_has_its_control_rate_and_bit_rate(name):
    family = FAMILIES[name]
    link = drone_link(name, 5, np.random.default_rng(0), video=Video(1e6, 25))
    control = [p for p in link if p.target == family.drone and p.target_port == family.control.port]
    returned_bits = 8 * sum(len(p.payload) for p in link if p.source == family.drone)
    assert len(control) / 5 == pytest.approx(family.control.per_s, rel=0.2)
    assert returned_bits / 5 == pytest.approx(1e6, rel=0.05)


def test_pymavlink_reads_the_mavlink():
    link = drone_link("mavlink-udp", 2, np.random.default_rng(0))
    parser = mavlink.MAVLink(None)  # raises on a bad checksum
    messages = [
        parser.decode(bytearray(p.payload)) for p in link if 14550 in (p.source_port, p.target_port)
    ]
    assert {(message.get_srcSystem(), message.get_type()) for message in messages} == {
        (255, "HEARTBEAT"),
        (255, "MANUAL_CONTROL"),
        (1, "HEARTBEAT"),
        (1, "GLOBAL_POSITION_INT"),
    }


def test_a_monitor_hears_protected_frames_relayed_and_retried(dissect, tmp_path):
    datagram = Route(CLIENT, SERVER, 1, 2).datagram(0.0, bytes(100))
    path = tmp_path / "air.pcap"
    write_monitor_pcap(path, [datagram], ROUTER, np.random.default_rng(0), retry_share=1)
    radiotap, qos_header, ccmp, llc, ip_and_udp = 15, 26, 16, 8, 28
    length = str(radiotap + qos_header + ccmp + llc + ip_and_udp + 100)
    only = f"wlan.ccmp.extiv && wlan.sa == {CLIENT.mac} && wlan.da == {SERVER.mac} && wlan.seq == 1"
    assert dissect(path, "wlan.ta", "wlan.fc.retry", "frame.len", only=only) == [
        (transmitter.mac, retry, length) for transmitter in (CLIENT, ROUTER) for retry in ("0", "1")
    ]


def test_aggregation_joins_close_packets_up_to_the_longest_frame(dissect, tmp_path):
    times_s = [0, 0.0001, 0.0002, 0.5]
    burst = Route(ROUTER, CLIENT, 1, 2).datagrams((time_s, bytes(1400)) for time_s in times_s)
    path = tmp_path / "air.pcap"
    write_monitor_pcap(path, burst, ROUTER, np.random.default_rng(0), aggregate=True)
    # Alone, 1436 bytes; together, each has a 14-byte header and the first is padded by 2.
    assert dissect(path, "wlan.qos.amsdupresent", "frame.len") == [
        ("1", str(57 + 1452 + 1450)),
        ("0", str(57 + 1436)),
        ("0", str(57 + 1436)),
    ]
