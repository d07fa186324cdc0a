"""Traffic that fills a table hides nothing silently."""

import struct

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scapy.layers.dot11 import Dot11, Dot11Deauth, Dot11Disas, Dot11Elt, Dot11ProbeResp

import skyshrike
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import drone_link, host, merge
from skyshrike.samples.attacks.floods import syn_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.sinks.closing import warnings
from skyshrike.stream import copies, fragments
from skyshrike.views.learnable import EVERY_LINK
from skyshrike.views.links import view as links
from skyshrike.views.shards import Limits
from tests.engine.carriers import radiotap
from tests.engine.traffic import (
    CLIENT_MAC,
    RADIOTAP,
    SERVER_MAC,
    frame,
    pcap,
    read,
    spaced,
    udp,
)
from tests.traffic import ATTACKER, VICTIM, capture, parties, seeded

SMALL = Limits(flows=512, links=512, hosts=32)
FLOODED = host("192.168.50.80")


@pytest.fixture(scope="module")
def smokescreen(tmp_path_factory):
    """Between two probes come enough forged addresses to fill the host tables many times over."""
    flood = syn_flood(ATTACKER, FLOODED, seeded(), spoofed=True, per_s=150, seconds=60)
    scan = port_scan(ATTACKER, VICTIM, seeded(1), ports=range(1, 24), per_s=0.4)
    flight = drone_link("tello-app", 8, seeded(2))
    return capture(tmp_path_factory.mktemp("smoke"), merge(flood, scan, flight))


def test_forged_addresses_hide_neither_a_slow_scan_nor_a_drone(smokescreen):
    roomy, crowded = Scan(smokescreen), Scan(smokescreen, limits=SMALL)
    expected = sorted(parties(roomy), key=str)
    assert [kind for kind, _, _ in expected] == ["drone", "flood", "port-scan"]
    assert sorted(parties(crowded), key=str) == expected
    assert not roomy.summary.evictions
    assert set(crowded.summary.evictions) == {"flows", "links", "hosts"}
    assert "tables were full" in next(warnings(crowded.summary))


def test_python_callers_are_warned_of_a_full_table(smokescreen):
    with pytest.warns(UserWarning, match=r"tables were full .*flows [\d,]+, links"):
        list(Scan(smokescreen, limits=SMALL, warns=True))


@pytest.mark.parametrize(("name", "view"), [("flows", "flows"), (EVERY_LINK, "links")])
def test_a_model_gets_the_rows_of_features_from_the_scans_own_tables(smokescreen, name, view):
    source = Scan(smokescreen, limits=SMALL).source
    parts = [rows[name] for rows, _, _ in source.sightings([name], []) if name in rows]
    seen = pl.concat(parts)
    expected, summary = read(smokescreen, view, flows=SMALL.flows, links=SMALL.links)
    assert_frame_equal(seen.drop("tick", "input"), expected, check_row_order=False)
    assert source.summary.evictions[view] == summary.evictions[view]


def test_a_window_whose_packets_left_the_ring_is_counted(save, monkeypatch):
    path = save(pcap(spaced([udp()] * 100)))
    assert not read(path, "links")[1].evictions
    monkeypatch.setattr(links, "RING_SAMPLES", 64)
    assert read(path, "links")[1].evictions == {"links": 1}


def piece(number, offset, is_last):
    packet = udp(bytes(8), number=number)
    return packet[:6] + struct.pack(">H", offset | (0 if is_last else 0x2000)) + packet[8:]


def test_fragments_whose_first_found_no_room_are_counted(save, monkeypatch):
    firsts = [piece(number, 0, is_last=False) for number in range(1, 7)]
    path = save(pcap(spaced([*firsts, piece(6, 2, is_last=True), piece(1, 2, is_last=True)])))
    assert not read(path)[1].evictions
    monkeypatch.setattr(fragments, "REMEMBERED_DATAGRAMS", 4)
    flows, summary = read(path)
    assert flows.select("source_port", "packets_out").rows() == [(40000, 7), (0, 1)]
    assert summary.evictions == {"fragments": 1}


def test_frames_forgotten_before_their_copies_could_come_are_counted(save, monkeypatch):
    monkeypatch.setattr(copies, "REMEMBERED_FRAMES", 4)
    heard = spaced((udp(number=number) for number in range(10)), 0.001)
    first = save(pcap(heard))
    assert read([first, save(pcap(heard[:1]))])[1].evictions == {"copies": 6}
    assert not read([first, save(pcap([frame(9, udp())]))])[1].evictions


def test_a_busy_capture_with_a_copy_fills_no_table(save):
    heard = spaced((udp(number=number) for number in range(20_000)), 1 / 50_000)
    summary = read([save(pcap(heard)), save(pcap(heard[:1]))])[1]
    assert (summary.duplicates, summary.evictions) == (1, {})


def managing(body, flags=0):
    header = Dot11(addr1=CLIENT_MAC, addr2=SERVER_MAC, addr3=SERVER_MAC, SC=16, FCfield=flags)
    return radiotap(bytes(header / body))


def answer(name, timestamp=1, flags=0):
    return managing(Dot11ProbeResp(timestamp=timestamp) / Dot11Elt(ID=0, info=name), flags)


FORGERIES = {
    "last byte": (answer(b"field-office-1"), answer(b"field-office-2")),
    "earlier byte": (answer(b"field-office-1"), answer(b"Field-office-1")),
    "length": (answer(b"field-office-1"), answer(b"field-office-1 ")),
    "reason": (managing(Dot11Deauth(reason=3)), managing(Dot11Deauth(reason=7))),
    "subtype": (managing(Dot11Disas(reason=3)), managing(Dot11Deauth(reason=3))),
}


@pytest.mark.parametrize("difference", FORGERIES)
def test_a_frame_that_only_borrows_anothers_header_is_no_copy(save, difference):
    true, forged = FORGERIES[difference]
    adapters = [save(pcap(spaced([heard]), RADIOTAP)) for heard in (true, forged, true)]
    assert len(skyshrike.features(adapters, view="radio")) == 2


def test_a_retry_with_a_new_timestamp_is_still_a_retry(save):
    tries = answer(b"field-office"), answer(b"field-office", timestamp=900, flags="retry")
    assert read(save(pcap(spaced(tries), RADIOTAP)), "links")[1].retransmissions == 1


def test_the_ring_grows_before_it_loses_a_sparse_links_packets(save, monkeypatch):
    """One pair's burst, after a long calm, shares the ring with a slow link of the same shard."""
    busy = udp(source="10.0.0.1", target="10.0.0.4")
    times_s = [count / 4 for count in range(4000)] + [1001 + count / 1e4 for count in range(9000)]
    slow = (udp(bytes(count), source="10.0.0.2", target="10.0.0.3") for count in range(20))
    frames = [frame(time_s, busy) for time_s in times_s]
    frames += [frame(990 + count, packet) for count, packet in enumerate(slow)]
    path = save(pcap(sorted(frames)))
    grown, summary = read(path, "links")
    monkeypatch.setattr(links, "FIRST_SAMPLES", links.RING_SAMPLES)
    assert_frame_equal(grown, read(path, "links")[0])
    assert grown.filter(target="10.0.0.2")["size_min_bytes"].to_list() == [28]
    assert not summary.evictions
