from itertools import count

import pytest

import skyshrike
from tests.engine.traffic import RAW_IP, pcap


@pytest.fixture
def save(tmp_path):
    """Write bytes to a file whose name says nothing of its format."""
    numbers = count()

    def save(content, name=None):
        path = tmp_path / (name or f"capture-{next(numbers)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def flows_of(save):
    return lambda frames, link_type=RAW_IP: skyshrike.features(save(pcap(frames, link_type)))
