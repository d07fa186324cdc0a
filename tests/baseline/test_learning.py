"""Learning a baseline, adding to it, and keeping it."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import skyshrike
from skyshrike import InputError
from skyshrike.methods.baseline.history import MOST_HOSTS, MOST_PERIODS, SAMPLED_PER_PERIOD
from skyshrike.methods.model_file import save_model
from skyshrike.samples import ROUTER, merge, shift, write_monitor_pcap
from skyshrike.samples.attacks.floods import syn_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.packets import remote
from skyshrike.samples.pcap import EPOCH_S
from tests.baseline.depot import DESK, POLLERS, SERVER, ordinary, upload
from tests.conftest import missing
from tests.methods.published import FIXTURES
from tests.traffic import ATTACKER, capture, seeded

FORMAT_1 = FIXTURES / "format-1/baseline.safetensors"  # from scripts/format_fixtures.py
POLLER, OUTSIDE = POLLERS[0], remote(seeded())
DAY_S = 86_400


def zeek_log(path, flows):
    """From (seconds, source, target, bytes sent)."""
    rows = (
        {"ts": EPOCH_S + time_s, "uid": f"C{at}", "id.orig_h": source, "id.resp_h": target}
        | {"id.orig_p": 40_000 + at % 20_000, "id.resp_p": 443, "proto": "tcp", "duration": 2.0}
        | {"conn_state": "SF", "history": "ShADadFf", "orig_bytes": size, "resp_bytes": 500}
        | {"orig_pkts": 5 + size // 1400, "orig_ip_bytes": size + 200}
        | {"resp_pkts": 5, "resp_ip_bytes": 700}
        for at, (time_s, source, target, size) in enumerate(sorted(flows))
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_too_little_traffic_says_how_much_more_and_never_reads_as_all_clear(cli, tmp_path):
    short = capture(tmp_path, merge(ordinary(0, 60), port_scan(ATTACKER, SERVER, seeded())))
    needs = "still learning: it has 59 s of traffic and needs 121 s more"
    assert needs in cli("learn", short, "--out", "site").stderr
    done = cli("scan", short, "--model", "site", "--format", "json")
    assert f"Could not run ({needs}): site." in done.stderr
    assert [json.loads(line)["kind"] for line in done.stdout.splitlines()] == ["port-scan"]

    rest = capture(tmp_path, ordinary(60, 180), "rest.pcap")
    assert "learned from 4 min" in cli("learn", rest, "--out", "site", "--update").stderr


def test_updates_lose_nothing_and_count_nothing_twice(tmp_path):
    parts = [capture(tmp_path, ordinary(at, 100), f"{at}.pcap") for at in (0, 1000, 2000)]
    whole, grown = skyshrike.learn(parts).predictor, tmp_path / "grown"
    missing_s = skyshrike.learn(parts[0], grown).predictor.missing_s
    assert skyshrike.learn(parts[0], grown, update=grown).predictor.missing_s == missing_s > 0
    for part in parts[1:]:
        skyshrike.learn(part, grown, update=grown)
    updated = skyshrike.load_model(grown).predictor
    assert (updated.seconds, updated.hosts()) == (whole.seconds, whole.hosts())
    for role, profile in updated.profiles.items():
        # A minute starts on a second of its run's clock, so a flow may fall in the next one.
        assert profile.ranges.usual == pytest.approx(whole.profiles[role].ranges.usual, rel=0.05)
        assert len(profile.history.sample.counts) == len(whole.profiles[role].history.sample.counts)


def test_the_same_traffic_gives_the_same_file(cli, first_capture, baseline, tmp_path):
    cli("learn", first_capture, "--out", "again", "--threads", "1")
    assert (tmp_path / "again").read_bytes() == baseline.read_bytes()


def test_an_update_makes_a_new_habit_usual(anomalies, baseline, tmp_path):
    uploads = (upload(POLLER, OUTSIDE, at, megabytes=2) for at in range(610, 1000, 70))
    newer = capture(tmp_path, merge(ordinary(600, 400), *uploads))
    assert [one.source for one in anomalies(newer)] == [POLLER.ip]
    skyshrike.learn(newer, tmp_path / "newer", update=baseline)
    assert anomalies(newer, tmp_path / "newer") == []


def test_attacks_among_the_learned_traffic_are_left_out(anomalies, tmp_path):
    attacks = (
        shift(syn_flood(ATTACKER, SERVER, seeded(), spoofed=True), 100),
        shift(port_scan(POLLER, DESK, seeded(), per_s=20), 290),
        upload(DESK, OUTSIDE, 500),
    )
    tainted = capture(tmp_path, merge(ordinary(0, 600), *attacks))
    model = skyshrike.learn(tainted, tmp_path / "tainted")
    assert all(one.ip in model.predictor.left_out() for one in (SERVER, POLLER, DESK))
    found = anomalies(tainted, tmp_path / "tainted")
    assert [(one.source, one.target) for one in found] == [
        (None, SERVER.ip),
        (POLLER.ip, DESK.ip),
        (DESK.ip, OUTSIDE.ip),
    ]


def test_weeks_of_logs_keep_a_nightly_backup_and_forget_old_habits(anomalies, tmp_path):
    def polls(first_day, days):
        times_s = range(first_day * DAY_S, (first_day + days) * DAY_S, 240)
        return [(at, POLLER.ip, SERVER.ip, 300) for at in times_s]

    def nightly(client, days):
        return [(day * DAY_S + 7200, client.ip, OUTSIDE.ip, 90_000_000) for day in days]

    visitors = [(40 * DAY_S + at, remote(seeded(at)).ip, SERVER.ip, 90) for at in range(10_000)]
    old, new = nightly(POLLER, range(14)), nightly(POLLER, range(30, 42))
    weeks = [*polls(0, 42), *visitors, *[(*one[:3], 20 * one[3]) for one in old], *new]
    model = skyshrike.learn(zeek_log(tmp_path / "conn.log", weeks), tmp_path / "weeks")
    history = model.predictor.profiles["source"].history
    assert POLLER.ip in history.peaks.hosts
    assert len(history.peaks.hosts) <= MOST_HOSTS + 1
    assert model.predictor.is_full
    assert len(np.unique(history.peaks.keys[:, 1])) <= MOST_PERIODS
    assert len(history.sample.counts) <= MOST_PERIODS * SAMPLED_PER_PERIOD

    backup = nightly(POLLER, [43])
    for flows, count in ((backup, 0), ([(*backup[0][:3], 1_800_000_000)], 1)):
        later = zeek_log(tmp_path / "later.log", [*polls(43, 1), *flows])
        assert len(anomalies(later, tmp_path / "weeks")) == count


@pytest.fixture
def argus_log(tmp_path):
    if not (shutil.which("argus") and shutil.which("ra")):
        missing("argus is not installed")

    def log(path):
        records, text = (tmp_path / f"{path.stem}.{suffix}" for suffix in ("argus", "binetflow"))
        subprocess.run(["argus", "-X", "-r", path, "-w", records], check=True)
        fields = "stime dur proto saddr sport dir daddr dport state spkts dpkts sbytes dbytes"
        command = [
            "ra",
            "-X",
            "-r",
            records,
            "-n",
            "-u",
            "-c",
            ",",
            "-L",
            "0",
            "-s",
            *fields.split(),
        ]
        text.write_bytes(subprocess.check_output(command))
        return text

    return log


def test_a_capture_and_its_log_can_stand_for_each_other(
    anomalies, baseline, first_capture, argus_log, tmp_path
):
    attacks = upload(DESK, OUTSIDE, 3630), shift(port_scan(POLLER, SERVER, seeded()), 3730)
    later = capture(tmp_path, merge(ordinary(3600, 240), *attacks), "later.pcap")
    skyshrike.learn(argus_log(first_capture), tmp_path / "logged")
    for found in (anomalies(argus_log(later), baseline), anomalies(later, tmp_path / "logged")):
        assert [(one.source, one.target) for one in found] == [
            (DESK.ip, OUTSIDE.ip),
            (POLLER.ip, SERVER.ip),
        ]


def test_format_1_still_opens_scans_and_grows(anomalies, first_capture, tmp_path):
    model = skyshrike.load_model(FORMAT_1)
    expected = json.loads(FORMAT_1.with_suffix(".json").read_text())
    assert model.beliefs(expected["rows"]) == pytest.approx(np.array(expected["beliefs"]), abs=1e-5)
    later = capture(tmp_path, merge(ordinary(3600, 60), upload(POLLER, OUTSIDE, 3630)))
    assert [one.source for one in anomalies(later, FORMAT_1)] == [POLLER.ip]
    assert skyshrike.learn(later, update=FORMAT_1).predictor.seconds > model.predictor.seconds


def test_explain_gives_each_hosts_range(cli, baseline):
    lines = cli("explain", baseline).stdout.splitlines()[1:]
    assert lines[0] == "A baseline, learned from 10 min of traffic."
    (desk,) = (line.split() for line in lines if line.startswith(DESK.ip))
    assert 100 <= int(desk[1]) <= 130


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("learn", "day.pcap", "--out", "day.pcap"), "also uses that file"),
        (("learn", "day.pcap", "--out", "absent", "--update"), "no baseline to update"),
        (("learn", "day.pcap", "--out", "ebrb", "--update"), "name a baseline from `learn`"),
        (("learn", "day.pcap", "--out", "no/site"), "no/site: No such file"),
        (("learn", "air.pcap", "--out", "site", "--update"), "air.pcap: no IP flows"),
        (("predict", "site", "table.csv"), "does not classify a table's rows"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(cli, baseline, tmp_path, arguments, cause):
    capture(tmp_path, ordinary(0, 10), "day.pcap")
    write_monitor_pcap(tmp_path / "air.pcap", ordinary(0, 10), ROUTER, seeded())
    shutil.copy(baseline, tmp_path / "site")
    shutil.copy(FORMAT_1.with_stem("ebrb"), tmp_path / "ebrb")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = cli(*arguments, status=2).stderr.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_baseline_of_other_counts_or_with_ill_fitting_arrays_is_refused(
    baseline, first_capture, tmp_path
):
    model = skyshrike.load_model(baseline)
    profile = model.predictor.profiles["target"]
    short = replace(profile, ranges=replace(profile.ranges, hosts=(*profile.ranges.hosts, "::1")))
    damaged = replace(model.predictor, profiles=model.predictor.profiles | {"target": short})
    for changed, cause in (
        (replace(model, card=replace(model.card, features_version=0)), "learn` again"),
        (replace(model, predictor=damaged), "damaged"),
    ):
        save_model(changed, tmp_path / "changed")
        with pytest.raises(InputError, match=cause):
            skyshrike.scan(first_capture, models=[tmp_path / "changed"])
