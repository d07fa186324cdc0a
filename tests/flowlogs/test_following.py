"""A growing log is read once, whatever happens to its file, and time goes on when it is silent."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import skyshrike
from skyshrike.pipeline import log_feed
from skyshrike.pipeline.inputs import open_source
from skyshrike.pipeline.scan import Scan
from skyshrike.views.shards import Limits
from tests.flowlogs.writers import WRITERS, download, eve, port_scan, syn_flood, zeek, zeek_rows


class Follower:
    """Takes turns with the writer, so that nothing depends on who is faster."""

    def __init__(self, path):
        self.source = open_source(path, 1, Limits(), follow=True)
        self._sightings = self.source.sightings(["flows"], ())
        self.ports, self.now = [], 0

    def catch_up(self):
        for _ in range(12):
            self._take(next(self._sightings))

    def finish(self, most_skipped=0):
        self.source.stop()
        for sighting in self._sightings:
            self._take(sighting)
        assert sighting.is_last
        assert sum(self.source.summary.skipped.values()) <= most_skipped
        return sorted(self.ports)

    def _take(self, sighting):
        assert sighting.now >= self.now
        self.now = sighting.now
        if "flows" in sighting.rows:
            self.ports += sighting.rows["flows"]["target_port"].to_list()


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(log_feed, "POLL_S", 0)
    monkeypatch.setattr(log_feed, "LOOK_S", 0)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_every_record_is_read_once_across_split_lines_and_rotations(save):
    flows, log = port_scan(ports=80), save("", "conn.log")
    follower = Follower(log)
    text = zeek(flows[:10])
    for part in text[:7], text[7:60], text[60:-20], text[-20:]:
        append(log, part)
        follower.catch_up()
    assert len(follower.ports) == 10

    append(log, zeek_rows(flows[10:20]))
    renamed = log.rename(log.with_name("conn.1.log"))
    follower.catch_up()
    save(zeek(flows[20:30]), "conn.log")
    follower.catch_up()
    append(renamed, zeek_rows(flows[30:40]) + "#close\tnow\n")  # its writer had not let go
    follower.catch_up()

    # Unread rows go to the copy, with half a line, and the log outgrows its old size.
    text = zeek_rows(flows[40:])
    append(log, text[:500])
    shutil.copy(log, log.with_name("conn.log.1"))
    log.write_text(text[500:])
    follower.catch_up()
    assert follower.finish() == list(range(1, 81))


@pytest.mark.parametrize("name", WRITERS)
def test_any_programs_log_is_followed_into_its_successors(save, name):
    write, flows = WRITERS[name], port_scan(ports=30)
    follower = Follower(log := save(write(flows[:10]), "flows"))
    follower.catch_up()
    log.unlink()
    follower.catch_up()
    save(write(flows[10:20]), "flows")
    follower.catch_up()
    log.write_text(write(flows[20:]))
    follower.catch_up()
    assert follower.finish(most_skipped=2) == list(range(1, 31))  # its two further headers


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("line", ["restarted\n", ",,,\n", "{}\n", "\0\n"])
def test_a_stray_line_that_comes_alone_does_not_end_the_watch(save, name, line):
    *lines, last = WRITERS[name](port_scan(ports=3)).splitlines(keepends=True)
    follower = Follower(log := save("".join(lines)))
    for text in line, last, "":
        follower.catch_up()
        append(log, text)
    assert follower.finish(most_skipped=1) == [1, 2, 3]


def test_a_folder_has_its_old_logs_read_and_its_current_one_followed(save):
    flows = port_scan(ports=30)
    old, log = save(zeek(flows[:10]), "zeek/conn.log.1"), save(zeek(flows[10:20]), "zeek/conn.log")
    save("#fields\tts\tuid\tquery\n", "zeek/dns.log")
    follower = Follower(log.parent)
    follower.catch_up()
    log.replace(old)
    save(zeek(flows[20:]), "zeek/conn.log")
    follower.catch_up()
    assert follower.finish() == list(range(1, 31))


@pytest.mark.parametrize("name", ["zeek", "eve", "cic"])
def test_logs_that_appear_in_a_folder_are_read_but_not_their_copies(save, name):
    write, flows = WRITERS[name], port_scan(ports=90)
    follower = Follower(save("#fields\tts\tuid\tquery\n", "logs/dns.log").parent)
    follower.catch_up()
    monday = save(write(flows[:60]), "logs/monday")
    save("Keep out", "logs/notes")
    follower.catch_up()
    assert follower.source.summary.rows == 60

    save(gzip.compress(monday.read_bytes()), "logs/old/monday.gz")
    monday.rename(monday.with_name("done"))
    tuesday = save(write([]), "logs/tuesday")
    save(gzip.compress(write(flows[60:70]).encode()), "logs/sent in.gz")
    follower.catch_up()
    append(tuesday, write(flows[70:]).removeprefix(write([])))
    follower.catch_up()
    assert follower.finish() == list(range(1, 91))
    names = [Path(name).name for name in follower.source.input_names]
    assert sorted(names) == ["dns.log", "monday", "sent in.gz", "tuesday"]


def rotate(log, copies, packs):
    """As logrotate does, with or without `copytruncate` and `compress`."""
    for old in sorted(log.parent.glob(f"{log.name}.*"), reverse=True):
        old.rename(old.with_name(re.sub(r"\d", lambda age: str(int(age[0]) + 1), old.name)))
    (shutil.copy if copies else os.rename)(log, first := Path(f"{log}.1"))
    log.write_text("")
    if packs:
        Path(f"{first}.gz").write_bytes(gzip.compress(first.read_bytes()))
        first.unlink()


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("packs", [False, True])
def test_every_record_is_read_once_through_logrotate(save, copies, packs):
    flows, log = port_scan(ports=120), save("", "logs/eve.json")
    follower = Follower(log.parent)
    follower.catch_up()
    for first, seen in (0, 0), (30, 2), (60, 20), (90, 30):
        append(log, eve(flows[first : first + seen]))
        follower.catch_up()
        append(log, eve(flows[first + seen : first + 30]))
        rotate(log, copies, packs)
        follower.catch_up()
    assert follower.finish() == list(range(1, 121))
    assert follower.source.summary.rows == 120


def test_every_record_is_read_once_through_zeekctl(save, caplog):
    flows, log = port_scan(ports=120), save(zeek([]), "spool/conn.log")
    archive = save(gzip.compress(zeek([]).encode()), "logs/conn.log.gz").parent
    (archive / "current").symlink_to(log.parent)
    follower = Follower([archive, archive / "current"])
    for hour, (first, last) in enumerate([(0, 3), (3, 100), (100, 120)]):
        save(zeek(flows[first : first + 2]), "spool/conn.log")
        follower.catch_up()
        append(log, zeek_rows(flows[first + 2 : last]) + "#close\tnow\n")
        closed = log.rename(log.with_name(f"conn.2026-05-05-0{hour}-00-00.log"))
        if hour:
            follower.catch_up()
        save(gzip.compress(closed.read_bytes()), f"logs/2026-05-05/conn.0{hour}:00:00.log.gz")
        closed.unlink()
        follower.catch_up()
    assert follower.finish() == list(range(1, 121))
    assert follower.source.summary.rows == 120
    assert caplog.text.count("a link to a folder is not followed") == 1


def test_a_new_log_that_is_only_named_like_a_copy_is_followed(save):
    flows = port_scan(ports=3)
    follower = Follower(save(zeek(flows[:1]), "logs/flows.log").parent)
    follower.catch_up()
    second = save(zeek(flows[1:2]), "logs/flows-2.log")
    follower.catch_up()
    append(second, zeek_rows(flows[2:]))
    assert follower.finish() == [1, 2, 3]


def test_a_new_log_that_is_unusable_is_warned_of_at_once(save, caplog):
    follower = Follower(save(zeek([]), "logs/conn.log").parent)
    follower.catch_up()
    save(zeek(port_scan()).replace("orig_pkts", "other"), "logs/other.log")
    save(gzip.compress(zeek(syn_flood(seconds=8)).encode())[:-4], "logs/cut.gz")
    follower.catch_up()
    assert "cut.gz: its compression is cut off" in caplog.text
    assert "other.log: the Zeek log has no column 'orig_pkts'" in caplog.text
    assert len(follower.finish()) == 4096


def test_of_too_many_logs_the_latest_are_followed(save, monkeypatch, caplog):
    monkeypatch.setattr(log_feed, "MOST_FOLLOWED", 2)
    flows = port_scan(ports=5)
    logs = [save(zeek([flow]), f"logs/{name}") for flow, name in zip(flows, "abcd", strict=False)]
    for age_s, log in enumerate(logs):
        os.utime(log, (0, 1000 - age_s))
    follower = Follower(logs[0].parent)
    follower.catch_up()
    append(logs[0], zeek_rows(flows[4:]))
    follower.catch_up()
    assert follower.finish() == [1, 2, 3, 4, 5]
    assert follower.source.summary.evictions == {"logs": 2}
    assert "of over 2 logs" in caplog.text


def test_time_goes_on_in_silence(save, monkeypatch):
    seconds = iter(range(0, 10**6, 5))
    monkeypatch.setattr(log_feed, "monotonic", lambda: next(seconds))
    running = Scan(save(zeek(port_scan())), follow=True)
    assert next(one for one in running if one.status == "closed").kind == "port-scan"


@pytest.mark.parametrize(("per_s", "kinds"), [(8, []), (256, ["flood"])])
def test_rows_that_are_logged_late_and_at_once_keep_their_pace(save, per_s, kinds):
    log = save(zeek([download(3600)]))
    running = Scan(log, follow=True)

    def write_and_stop():
        append(log, zeek_rows(syn_flood(0, per_s, 2048 // per_s)))
        running.source.stop()
        running.on_progress.clear()

    running.on_progress.append(write_and_stop)
    assert [one.kind for one in running if one.status == "closed"] == kinds
    assert running.summary.rows == 2049


def test_another_of_zeeks_logs_is_not_followed_in_vain(save):
    with pytest.raises(skyshrike.InputError, match=r"give conn\.log"):
        list(Scan(save("#fields\tts\tuid\tquery\n"), follow=True))


def test_a_capture_cannot_be_followed(demo_capture):
    with pytest.raises(skyshrike.InputError, match="--follow is for flow logs"):
        Scan(demo_capture, follow=True)


def test_the_command_reports_a_scan_as_it_is_logged_and_ends_on_a_signal(save):
    log = save(zeek([download(0)]))
    command = [sys.executable, "-m", "skyshrike", "scan", log, "--follow", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            append(log, zeek_rows(port_scan(1)))
            first = next(one for one in map(json.loads, process.stdout) if "kind" in one)
        finally:
            process.send_signal(signal.SIGTERM)
        rest, closing = process.communicate()
    assert (first["kind"], first["status"], process.returncode) == ("port-scan", "open", 0)
    last = [one for one in map(json.loads, rest.splitlines()) if "kind" in one][-1]
    assert (last["id"], last["status"]) == (first["id"], "closed")
    assert b"Read 101 rows" in closing
