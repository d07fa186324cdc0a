import pytest

from skyshrike.cli.commands import UNUSABLE
from skyshrike.cluster import connection, feeding, stream
from tests.cluster.archives import site_traffic, write_cut
from tests.cluster.servers import PATIENCE_S, Cluster, reserved_port, s3_settings
from tests.engine.traffic import ETHERNET, pcap


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A loaded machine may take longer than a user would wait."""
    for name in "CONNECT_S", "FIRST_WORKER_S":
        monkeypatch.setattr(connection, name, PATIENCE_S)


@pytest.fixture(scope="session")
def s3_port():
    with reserved_port() as port:
        yield port


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, s3_port):
    with Cluster(tmp_path_factory.mktemp("cluster"), **s3_settings(s3_port)) as running:
        running.add_workers(2)
        yield running


@pytest.fixture(scope="session")
def frames(demo_capture):
    return site_traffic(demo_capture)


@pytest.fixture(scope="session")
def whole(frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "whole.pcap"
    path.write_bytes(pcap(frames, ETHERNET))
    return path


@pytest.fixture(scope="session")
def archive(frames, tmp_path_factory):
    return write_cut(tmp_path_factory.mktemp("archive"), frames, files=30)


@pytest.fixture
def small_steps(monkeypatch):
    """So that a minute of traffic takes many chunks, epochs and checkpoints."""
    monkeypatch.setattr(feeding, "CHUNK_PACKETS", 2000)
    monkeypatch.setattr(stream, "EPOCH_PACKETS", 3000)
    monkeypatch.setattr(stream, "CHECKPOINT_EPOCHS", 3)


@pytest.fixture
def cli(command):
    """A failure must take one line."""

    def run(*arguments, status=0):
        printed = command(*arguments, status=status)
        assert status != UNUSABLE or len(printed.err.splitlines()) == 1
        return printed

    return run
