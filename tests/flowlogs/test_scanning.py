"""Logs give the incidents that the same traffic's packets would, in any order and batch size."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import threading

import polars as pl
import pytest
import zstandard

import skyshrike
from benchmarks import flow_logs
from skyshrike.flowlogs import files, lines, ordering
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import LOOKALIKES, host, merge, shift
from skyshrike.samples.attacks import floods, scans
from skyshrike.samples.packets import neighbours
from skyshrike.views.shards import Limits
from tests.conftest import missing
from tests.flowlogs.writers import (
    ATTACKER,
    VICTIM,
    WRITERS,
    Flow,
    argus,
    cic,
    datagrams,
    download,
    port_scan,
    syn_flood,
    table,
    zeek,
)
from tests.traffic import capture, parties, seeded

SCAN, FLOOD = ("port-scan", ATTACKER, VICTIM), ("flood", ATTACKER, VICTIM)
ORDINARY = [download(number * 7, number) for number in range(1000)]


def found(paths, **options):
    return parties(Scan(paths, **options))


@pytest.mark.parametrize("name", WRITERS)
def test_attacks_are_found_among_ordinary_flows(save, name):
    flows = [*ORDINARY, *port_scan(1000), *syn_flood(4000)]
    assert found(save(WRITERS[name](flows))) == [SCAN, FLOOD]


def test_order_batches_and_files_change_nothing(save, monkeypatch):
    flows = [*ORDINARY, *port_scan(1000), *syn_flood(4000), datagrams(5000, 900_000, 100)]
    whole = save(argus(flows))

    def results(paths, **options):
        incidents = [one.to_dict() | {"input": None} for one in Scan(paths, **options)]
        return incidents, skyshrike.features(paths, "hosts").sort(pl.all()).rows()

    expected = results(whole)
    assert len(expected[0]) == 3
    random.Random(0).shuffle(flows)
    monkeypatch.setattr(lines, "RUN_LINES", 200)
    monkeypatch.setattr(files, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(ordering, "PAGE_ROWS", 16)
    monkeypatch.setattr(ordering, "MOST_HELD_ROWS", 1000)
    parts = [save(argus(flows[part::3])) for part in range(3)]
    assert results(parts, limits=Limits(batch_packets=7), threads=1) == expected


@pytest.mark.parametrize("name", WRITERS)
def test_a_long_flow_in_one_row_is_judged_by_its_rate(save, name):
    assert found(save(WRITERS[name]([datagrams(0, 360_000, 3600)]))) == []
    (flood,) = skyshrike.scan(save(WRITERS[name]([datagrams(0, 360_000, 60)])))
    assert flood.details["packets_per_s"] == pytest.approx(6000, rel=0.05)
    assert (flood.end - flood.start).total_seconds() == pytest.approx(60, abs=2)


def test_a_long_flow_is_spread_over_the_host_windows(save):
    hour = download(0)._replace(duration_s=3600, packets=(36_000, 36_000), sizes=(3_600_000,) * 2)
    windows = skyshrike.features(save(zeek([hour])), "hosts").filter(role="source")
    assert windows["bytes_sent"].max() == 60_000


def test_status_records_of_one_flow_are_one_flow(save):
    opening = download(0)._replace(duration_s=4.5, flags=("SPA", "SPA"))
    status = opening._replace(flags=("PA", "PA"))
    later = [status._replace(at_s=5 * number) for number in range(1, 100)]
    turned = Flow(500, *status[3:5], *status[1:3], "tcp", 1, (2, 1), (104, 52), ("FA", "FA"))
    path = save(argus([opening, *later, turned, download(505)]))
    flows = skyshrike.features(path).select("packets_out", "packets_back", "duration_s", "closed")
    assert flows.rows() == [(1001, 1202, 501, True), (10, 12, 0.25, True)]
    windows = skyshrike.features(path, "hosts").filter(role="source")
    assert (windows["flows"].max(), windows["probes"].max()) == (1, 0)


def test_times_without_seconds_do_not_make_a_minute_a_burst(save):
    assert found(save(cic(syn_flood(40, per_s=20, seconds=60), "%d/%m/%Y %H:%M"))) == []
    assert found(save(cic(syn_flood(40, per_s=250, seconds=60), "%d/%m/%Y %H:%M"))) == [FLOOD]


def test_zeek_states_stand_in_for_histories(save):
    text = zeek([*port_scan(), *syn_flood(1000)]).replace("history", "unused")
    assert found(save(text)) == [SCAN, FLOOD]


@pytest.mark.parametrize(
    ("protocol", "state", "history", "packets"),
    [
        ("tcp", "S0", "S", (2, 0)),
        ("tcp", "SH", "F", (1, 0)),  # FIN or Xmas
        ("tcp", "REJ", "Fr", (1, 1)),
        ("tcp", "OTH", "-", (1, 0)),  # no flags
        ("tcp", "RSTRH", "r", (1, 1)),
        ("tcp", "RSTRH", "Ar", (1, 1)),
        ("tcp", "OTH", "Q", (1, 0)),  # SYN with FIN
        ("tcp", "OTH", "Q", (6, 0)),
        ("udp", "S0", "D", (2, 0)),
    ],
)
def test_each_way_of_probing_is_known_by_zeeks_words(save, protocol, state, history, packets):
    ends = ATTACKER, 40_000, VICTIM
    counts = packets[0], 40 * packets[0], packets[1], 40 * packets[1]
    rows = (
        [port / 8, "C1", *ends, port, protocol, *"----", state, history, *counts]
        for port in range(1, 31)
    )
    assert found(save(zeek([]) + table(rows, "\t"))) == [SCAN]


def test_argus_totals_and_state_names_are_enough(save):
    header = "StartTime,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,TotPkts,TotBytes,State\n"
    rows = (f"1778000000,tcp,{ATTACKER},4000,->,{VICTIM},{port},2,134,RST\n" for port in range(30))
    assert found(save(header + "".join(rows))) == [SCAN]


def test_guessing_and_stalling_show_in_sizes_and_times(save):
    login = Flow(0, duration_s=3, packets=(14, 12), sizes=(2400, 3200), flags=("FSPA", "FSPA"))
    logins = [login._replace(at_s=4 * n, source_port=4000 + n, target_port=22) for n in range(20)]
    held = Flow(1000, duration_s=90, packets=(9, 8), sizes=(700, 424), flags=("FSPA", "FSA"))
    stalls = [held._replace(source_port=5000 + number) for number in range(100)]
    assert [kind for kind, *_ in found(save(zeek(logins + stalls)))] == ["brute-force", "slow-dos"]


@pytest.mark.parametrize("name", flow_logs.WRITERS)
def test_real_programs_logs_give_the_incidents_of_their_capture(tmp_path, name):
    for program in "suricata", "argus", "ra":
        shutil.which(program) or missing(f"{program} is not installed")
    rng, victim = seeded(), host("192.168.50.10")
    first, second, third, fourth, client = (host(f"192.168.50.{n}") for n in range(61, 66))
    path = capture(
        tmp_path,
        merge(
            LOOKALIKES["web-browsing"](client, 30, rng),
            scans.port_scan(first, victim, rng, ports=range(1, 200)),
            shift(scans.port_scan(second, victim, rng, ports=range(1, 100), method="fin"), 20),
            scans.host_sweep(third, neighbours(host("192.168.51.0"), 254), rng, method="icmp"),
            floods.syn_flood(fourth, host("192.168.50.11"), rng),
            floods.udp_flood(fourth, host("192.168.50.12"), rng),
        ),
    )
    expected = flow_logs.events(path)
    assert len(expected) == 5
    assert flow_logs.events(flow_logs.WRITERS[name](path, tmp_path)) == expected


def test_a_zeek_folder_is_read_without_its_other_logs(save, tmp_path):
    save(zeek(port_scan()[:15]), "zeek/conn.00.log")
    save(zeek(port_scan()[15:30]), "zeek/conn.01.log")
    save("#fields\tts\tuid\tid.orig_h\tid.resp_h\tquery\n", "zeek/dns.log")
    save('{"ts": 1, "note": "Weird"}\n', "zeek/notice.log")
    running = Scan(tmp_path / "zeek")
    assert parties(running) == [SCAN]
    summary = running.summary
    assert (summary.read, summary.other_logs, summary.problems) == ({"Zeek flows": 30}, 2, [])
    assert summary.not_run["link-shape"] == "flow logs have no packets"
    assert "port-probes" not in summary.not_run

    save(bytes(100), "zeek/state.db")
    running = Scan(tmp_path / "zeek")
    assert parties(running) == [SCAN]
    assert ["state.db: not a capture" in problem for problem in running.summary.problems] == [True]


def test_logs_and_captures_may_be_mixed(save, demo_capture, tmp_path):
    log = save(zeek(port_scan()))
    incidents = skyshrike.write_report([log, demo_capture], tmp_path / "page.html")
    assert [one.input for one in incidents] == [str(demo_capture)] * 3 + [str(log)]
    assert (tmp_path / "page.html").read_text().count("Packets per second") == 4
    apart = [len(skyshrike.features(path)) for path in (log, demo_capture)]
    assert len(skyshrike.features([log, demo_capture])) == sum(apart)


def test_a_view_of_packets_is_refused(save):
    with pytest.raises(skyshrike.InputError, match="no packets, and so no links"):
        skyshrike.features(save(zeek(port_scan())), "links")


def test_a_baseline_is_learned_from_a_log(save, tmp_path):
    skyshrike.learn(save(zeek(ORDINARY)), tmp_path / "site.model")
    upload = download(0)._replace(duration_s=60, packets=(400_000, 200_000), sizes=(10**8, 10**7))
    assert found(save(zeek(ORDINARY[:200])), models=[tmp_path / "site.model"]) == []
    (incident,) = found(save(zeek([upload])), models=[tmp_path / "site.model"])
    assert incident[:2] == ("anomaly", upload.source)


def test_a_log_on_a_pipe_is_recognised_and_counted_in_rows():
    command = [sys.executable, "-m", "skyshrike", "scan", "-", "--format", "json"]
    done = subprocess.run(command, input=zeek(port_scan()), capture_output=True, text=True)
    assert json.loads(done.stdout)["kind"] == "port-scan"
    assert "Read 100 rows" in done.stderr
    assert "Could not run (flow logs have no packets): link-shape" in done.stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
def test_a_log_on_a_named_pipe_is_read_however_slowly_it_starts(tmp_path, pack):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = pack(zeek([*port_scan(), *ORDINARY]).encode())

    def write():
        with pipe.open("wb", buffering=0) as file:
            file.writelines([*(content[at : at + 1] for at in range(200)), content[200:]])

    threading.Thread(target=write, daemon=True).start()
    running = Scan(pipe)
    assert (parties(running), running.summary.rows) == ([SCAN], 1100)


def test_a_capture_on_a_pipe_is_left_whole_and_loads_no_reader_of_logs(demo_capture):
    command = [sys.executable, "-X", "importtime", "-m", "skyshrike", "scan", "-"]
    done = subprocess.run(command, input=demo_capture.read_bytes(), capture_output=True)
    assert b"3 incidents" in done.stderr
    assert b"skyshrike.pipeline.inputs" in done.stderr
    assert b"skyshrike.flowlogs" not in done.stderr
