"""Lost workers, bad files and clusters that cannot do the work."""

import os
import shutil
import subprocess
import sys

import polars as pl
import pytest
from distributed import Client

import skyshrike
from skyshrike.capture.inputs import find_inputs
from skyshrike.cluster import connection, decoding, stream
from skyshrike.pipeline.features import Features
from skyshrike.pipeline.scan import Scan
from tests.cluster.results import SMALL, records
from tests.cluster.servers import PATIENCE_S, Cluster, reserved_port, until


class Interruption:
    """A watch that acts at some of the batches."""

    evictions = 0

    def __init__(self, actions):
        self.actions, self._batches = actions, 0

    def track(self, _batch):
        self._batches += 1
        self.actions.pop(self._batches, lambda: None)()
        return ()


@pytest.fixture
def own_cluster(tmp_path):
    (tmp_path / "cluster").mkdir()
    with Cluster(tmp_path / "cluster") as running:
        yield running


def test_killing_workers_changes_nothing(own_cluster, archive, whole, small_steps):
    """Each of three workers holds shards, and perhaps an open file, when it dies."""
    first, second, _ = own_cluster.add_workers(3)
    killer = Interruption({2: first.kill})
    scan = Scan(archive, limits=SMALL, watches=[killer], scheduler=own_cluster.address)
    assert records(scan) == records(skyshrike.scan(whole))
    assert not killer.actions

    flows = Features(whole, "flows", limits=SMALL, scheduler=own_cluster.address)
    landed = flows.source.stream._landed

    def landed_and_killed(cluster, epoch):
        second.kill()
        assert second.wait()
        return landed(cluster, epoch)

    flows.source.stream._landed = landed_and_killed
    assert pl.concat(flows).equals(pl.concat(Features(whole, "flows", limits=SMALL)))
    assert len(own_cluster.pids()) == 1


def test_the_scheduler_forgets_old_tasks(cluster, archive, small_steps, monkeypatch):
    some = sorted(archive.iterdir(), key=os.path.getsize)[-12:]

    def most_tasks():
        counts = []

        def count():
            counts.append(
                cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
            )

        counter = Interruption(dict.fromkeys(range(100), count))
        list(Scan(some, threads=1, limits=SMALL, watches=[counter], scheduler=cluster.address))
        return max(counts)

    monkeypatch.setattr(stream, "EPOCH_PACKETS", 1)
    monkeypatch.setattr(stream, "EPOCHS_IN_FLIGHT", 1)
    monkeypatch.setattr(stream, "CHECKPOINT_EPOCHS", 1)
    with_checkpoints = most_tasks()
    monkeypatch.setattr(stream, "CHECKPOINT_EPOCHS", 1000)
    assert with_checkpoints < 0.7 * most_tasks()
    until(lambda: not any(cluster.client.has_what().values()))


def test_files_that_an_interrupted_run_left_open_are_closed(cluster, whole):
    def open_files():
        return sum(cluster.client.run(lambda: len(decoding._readers)).values())

    def clients(dask_scheduler):
        return set(dask_scheduler.clients)

    start = decoding.Place(find_inputs(whole)[0], 0)
    with Client(cluster.address, set_as_default=False, timeout=PATIENCE_S) as other:
        other.submit(decoding.decode, other.id, [start], 1, None).result()
        list(skyshrike.scan(whole, scheduler=cluster.address))
        assert open_files() == 1
    until(lambda: other.id not in cluster.client.run_on_scheduler(clients))
    list(skyshrike.scan(whole, scheduler=cluster.address))
    assert open_files() == 0


def test_bad_files_are_reported_and_the_rest_go_on(cluster, cli, whole, tmp_path):
    shutil.copy(whole, "good.pcap")
    (tmp_path / "junk.pcap").write_bytes(b"\1\2" * 50)
    (tmp_path / "cut.pcap").write_bytes(whole.read_bytes()[:3001])
    printed = cli("scan", "good.pcap", "junk.pcap", "cut.pcap", "--scheduler", cluster.address)
    assert "port-scan" in printed.out
    assert "warning: junk.pcap: not a capture" in printed.err
    assert "warning: cut.pcap: cut off" in printed.err
    assert printed == cli("scan", "[gj]*.pcap", "cut.pcap")
    assert "not a capture" in cli("scan", "junk.pcap", "--scheduler", cluster.address, status=2).err


def test_a_named_file_of_text_is_passed_over(cluster, cli, whole, tmp_path):
    (tmp_path / "notes.txt").write_text("The gate's sensor was moved on Monday.")
    assert (
        "warning: notes.txt" in cli("scan", whole, "notes.txt", "--scheduler", cluster.address).err
    )


def test_a_named_flow_log_that_is_unusable_is_passed_over(cluster, cli, whole, tmp_path):
    fields = "ts id.orig_h id.orig_p id.resp_h id.resp_p proto conn_state orig_pkts resp_pkts"
    log = f"#path conn\n#fields {fields}\n{' '.join('x' * 9)}\n"
    (tmp_path / "conn.log").write_text(log.replace(" ", "\t"))
    cli("scan", whole, "conn.log", status=2)
    printed = cli("scan", whole, "conn.log", "--scheduler", cluster.address)
    assert "warning: conn.log" in printed.err
    assert printed.out == cli("scan", whole).out


def test_progress_ends_at_the_total(cluster, archive):
    scan = skyshrike.scan(archive, scheduler=cluster.address)
    total = sum(file.stat().st_size for file in archive.iterdir())
    assert scan.source.progress()[:2] == (0, total)
    list(scan)
    assert scan.source.progress() == (total, total, f"{scan.summary.frames:,} frames")


def test_features_and_learn_take_the_option(cluster, cli, archive):
    for command in ("features",), ("learn", "--out", "model"):
        assert cli(*command, archive, "--scheduler", cluster.address) == cli(*command, archive)


def test_no_scheduler(cli, whole, monkeypatch, shared_data):
    monkeypatch.setattr(connection, "CONNECT_S", 0.3)
    with reserved_port() as port:
        place = f"127.0.0.1:{port}"
        for address in place, f"tcp://ann:hunter2@{place}", f"nonsense://{place}":
            said = cli("scan", whole, "--scheduler", address, status=2).err
            assert f"://{place}: no Dask scheduler answers" in said
            assert "hunter2" not in said
        log = shared_data / "captures" / "logs" / "suricata-eve.json"
        with pytest.raises(skyshrike.InputError, match="no Dask scheduler"):
            list(skyshrike.scan([whole, log], scheduler=place))


def test_clusters_that_cannot_do_the_work(own_cluster, cli, whole, tmp_path, monkeypatch):
    def refusal(path=whole):
        return cli("scan", path, "--scheduler", own_cluster.address, status=2).err

    monkeypatch.setattr(connection, "FIRST_WORKER_S", 0.1)
    assert "has no workers" in refusal()

    own_cluster.add_workers(1)
    shutil.copy(whole, "here.pcap")
    said = refusal("/proc/self/cwd/here.pcap")  # which is another place for every process
    assert "here.pcap: the worker tcp://127.0.0.1" in said
    assert "cannot read it (No such file" in said

    (older := tmp_path / "skyshrike-0.0.1.dist-info").mkdir()
    (older / "METADATA").write_text("Name: skyshrike\nVersion: 0.0.1\n")
    own_cluster.client.run(exec, f"import sys; sys.path.insert(0, {str(tmp_path)!r})")
    assert "has skyshrike 0.0.1; install" in refusal()


def test_a_scheduler_that_goes_away(own_cluster, archive, small_steps):
    own_cluster.add_workers(1)

    def kill():
        for client in Client._instances:
            if client.scheduler and client.scheduler.address == own_cluster.address:
                client._timeout = client.rpc.timeout = 1  # for which it would call again
        own_cluster.scheduler.kill()

    killer = Interruption({1: kill})
    with pytest.raises(skyshrike.InputError, match="the scheduler went away"):
        list(Scan(archive, limits=SMALL, watches=[killer], scheduler=own_cluster.address))


def test_what_workers_cannot_read(cluster, cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "cannot read a pipe" in cli("scan", "pipe", "--scheduler", cluster.address, status=2).err
    assert (
        "--follow" in cli("scan", "pipe", "--follow", "--scheduler", cluster.address, status=2).err
    )


def test_the_extra_is_needed_only_when_it_is_used(demo_capture):
    def run(*arguments):
        script = (
            "import sys; sys.modules.update(distributed=None, dask=None, fsspec=None);"
            " import skyshrike.cli; skyshrike.cli.main()"
        )
        command = [sys.executable, "-c", script, "scan", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert run(f"{demo_capture.parent}/*.pcap").returncode == 0
    for done in run(demo_capture, "--scheduler", "127.0.0.1:0"), run("memory://a.pcap"):
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "-m pip install 'skyshrike[cluster]'" in done.stderr
