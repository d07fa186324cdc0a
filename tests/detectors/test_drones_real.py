"""The drone detectors on the public captures. benchmarks/detection.py gives held-out figures."""

import numpy as np
import pytest

import skyshrike
from benchmarks.real_captures import (
    NEUTRAL_CONTROLLER,
    NEUTRAL_DRONE,
    between_neutral_hosts,
    labelled,
    with_framing_broken,
)
from skyshrike.samples import host, write_monitor_pcap, write_pcap
from skyshrike.samples.impairments import one_direction

WITHOUT_STICKS = "jjrc-h68-connect.pcapng", "e99-k3pro-idle.pcap"
CONTROLLER_ONLY = "zerox-sirius-control.pcap"


def drones(path):
    found = (incident for incident in skyshrike.scan(path) if incident.kind == "drone")
    return [(one.source, one.target, one.severity) for one in found]


def test_each_drone_is_one_incident_with_its_parties(shared_data):
    captures = labelled(shared_data, "drone", "mavlink")
    assert len(captures) == 12
    assert {one.path.name: drones(one.path) for one in captures} == {
        one.path.name: [(*one.parties, "medium" if one.path.name == CONTROLLER_ONLY else "high")]
        for one in captures
    }


def test_control_and_video_are_found_as_protected_frames(shared_data, tmp_path):
    path, found = tmp_path / "protected.pcap", []
    for capture in labelled(shared_data, "drone"):
        if capture.has_shape:
            packets = between_neutral_hosts(capture)
            write_monitor_pcap(path, packets, NEUTRAL_DRONE, np.random.default_rng(0))
            found.append(drones(path))
    assert found == 5 * [[(NEUTRAL_DRONE.mac, NEUTRAL_CONTROLLER.mac, "medium")]]


def test_sticks_are_found_one_way_with_the_framing_broken(shared_data, tmp_path):
    path = tmp_path / "broken.pcap"
    for capture in labelled(shared_data, "drone"):
        if capture.path.name not in WITHOUT_STICKS:
            write_pcap(path, one_direction(with_framing_broken(capture), host(capture.parties[1])))
            (found,) = (one for one in skyshrike.scan(path) if one.kind == "drone")
            assert (found.source, found.target) == capture.parties
            assert [evidence.detector for evidence in found.evidence] == ["link-sticks"]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("drone/dji-mavic-air-handshake.pcap", "DJI"),
        ("drone/parrot-anafi-handshake.pcap", "Parrot"),
    ],
)
def test_a_few_frames_name_the_maker(shared_data, name, make):
    (found,) = skyshrike.scan(shared_data / "captures" / name)
    assert (found.severity, found.details["make"]) == ("low", make)
    assert found.source == found.details["mac"]


@pytest.mark.filterwarnings("ignore::UserWarning")  # some end in the middle of a packet
def test_no_ordinary_capture_holds_a_drone(shared_data, tmp_path):
    path, found = tmp_path / "protected.pcap", {}
    for capture in labelled(shared_data, "benign"):
        write_monitor_pcap(path, between_neutral_hosts(capture), None, np.random.default_rng(0))
        found[capture.path.name] = drones(capture.path) + drones(path)
    assert len(found) > 50
    assert {name: incidents for name, incidents in found.items() if incidents} == {}
