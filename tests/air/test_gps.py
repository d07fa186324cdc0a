"""GPS spoofing and jamming in telemetry, and what merely looks like them."""

import json
import random

import msgspec
import pytest

from benchmarks import gps_attacks as attacks
from benchmarks.gps import excerpts, outcome
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import host
from skyshrike.samples.mavlink import Sender, spliced, write_datagrams, write_tlog
from skyshrike.samples.packets import Route
from skyshrike.views.shards import Limits
from tests.air.gps_flights import (
    START_S,
    UNIT_M,
    between,
    circling,
    fly,
    gps_incidents,
    hovering,
    with_messages,
)

ATTACK_S = START_S + 20
NO_FIX = {"fix_type": 1, "satellites_visible": 0, "eph": 9999}
PLANE, SUBMARINE = 1, 12


@pytest.fixture
def log(tmp_path):
    return tmp_path / "flight.tlog"


@pytest.fixture(scope="module")
def flight():
    return with_messages(fly())


def stream(name, first_s=0, last_s=40, sender=(1, 220), route=None, **fields):
    source = Sender(*sender, route=route)
    return [source.send(START_S + n / 4, name, **fields) for n in range(first_s * 4, last_s * 4)]


def delayed(records, delay_s):
    return [sent._replace(time_s=sent.time_s + delay_s) for sent in records]


def lossy(records, share):
    chance = random.Random(1)
    return [sent for sent in records if chance.random() > share]


def in_bursts(records):
    return [sent._replace(time_s=sent.time_s // 2 * 2) for sent in records]


def first_fix(time_s, fix):
    between(0, 10, north_m=9000, **NO_FIX)(time_s, fix)
    between(10, 13, north_m=180 - 10 * time_s)(time_s, fix)


def slow_receiver():
    latest = {}

    def change(time_s, fix):
        fix.update(
            latest.setdefault(int(time_s), {k: fix[k] for k in ("lat", "lon", "vel", "cog")})
        )

    return change


def catapult(time_s):
    flown_s = max(time_s - 20.1, 0)
    return 20 * flown_s + 0j, 20 * bool(flown_s) + 0j, 0j


def crash(time_s):
    return 15 * min(time_s, 20.1) + 0j, 15 * (time_s < 20.1) + 0j, 0j


SPARE = {"sender": (1, 1), "fix_type": 3, "satellites_visible": 12}
ORDINARY = {
    "a first fix": lambda: fly(hovering, gps=first_fix),
    "no fix indoors": lambda: fly(gps=between(0, **NO_FIX)),
    "carried indoors": lambda: fly(hovering, armed=False, gps=between(20, **NO_FIX)),
    "multipath while parked": lambda: fly(hovering, armed=False, gps=between(20, north_m=22)),
    "a submarine diving": lambda: fly(circling(1), kind=SUBMARINE, gps=between(20, **NO_FIX)),
    "a sonar outlier": lambda: fly(circling(1), kind=SUBMARINE, gps=between(20, 22, north_m=80)),
    "a reboot elsewhere": lambda: fly() + fly(start_s=START_S + 45, longitude=8.6),
    "a gap": lambda: [one for one in fly(circling(25, 90)) if not 10 < one.time_s - START_S < 22],
    "heavy loss": lambda: lossy(fly(circling(25, 70), kind=PLANE, rate=2, seconds=120), 0.5),
    "bursts": lambda: in_bursts(fly(circling(25, 90))),
    "late copies": lambda: spliced(lossy(fly(), 0.2), delayed(fly(), 2.6)),
    "very late copies": lambda: spliced(fly(), delayed(fly(), 9)),
    "another receiver": lambda: fly(gps=between(20, north_m=9, satellites_visible=9)),
    "a spare takes over": lambda: spliced(
        fly(gps=between(20, **NO_FIX)), stream("GPS2_RAW", **SPARE)
    ),
    "a switch to RTK": lambda: fly(gps=between(20, north_m=14, fix_type=6, h_acc=20)),
    "RTK corrections": lambda: spliced(fly(), stream("GPS_RTCM_DATA", 20, sender=(255, 190))),
    "a steady feed": lambda: spliced(fly(), stream("GPS_INPUT")),
    "a feed that pauses": lambda: spliced(
        fly(), stream("GPS_INPUT", 0, 10), stream("GPS_INPUT", 25)
    ),
    "a feed for each receiver": lambda: spliced(
        fly(), stream("GPS_INPUT"), stream("GPS_INPUT", sender=(1, 221), gps_id=1)
    ),
    "a feed before take-off": lambda: spliced(fly(hovering, armed=False), stream("GPS_INPUT", 20)),
    "a blip": lambda: fly(gps=between(20, 21, **NO_FIX)),
    "fast turns": lambda: fly(circling(45, 90), kind=PLANE, rate=1),
    "a catapult": lambda: fly(catapult, kind=PLANE),
    "a crash": lambda: fly(crash),
    "a fast simulator": lambda: fly(circling(25, 90), pace=10),
    "no stamps": lambda: fly(gps=between(0, time_usec=0)),
    "no velocity": lambda: fly(gps=between(0, vel=0, cog=0)),
    "unknown velocity": lambda: fly(gps=between(0, vel=65535, cog=65535)),
    "a slow receiver": lambda: fly(circling(25, 200), kind=PLANE, gps=slow_receiver()),
    "the date line": lambda: fly(longitude=180),
    "several vehicles": lambda: spliced(fly(), fly(circling(20), system=2, longitude=8.6)),
    "a standing warning": lambda: spliced(
        fly(), stream("GNSS_INTEGRITY", sender=(1, 1), jamming_state=2, gnss_signal_quality=4)
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_flight_raises_nothing(name, log):
    assert gps_incidents(log, ORDINARY[name]()) == []


FOUND = (
    *attacks.BLATANT,
    attacks.jump(30),
    attacks.drift(2),
    attacks.matched_drift(3),
    attacks.frozen(keeps_velocity=True),
    attacks.frozen(keeps_velocity=False),
    attacks.injection("GPS_INPUT", beside_honest_feed=True),
    attacks.jamming(15),
    attacks.warning("indicator", "gps-jamming", gnss_signal_quality=4),
)


@pytest.mark.parametrize("attack", FOUND, ids=lambda attack: attack.name)
def test_attack_is_one_incident_from_its_start(attack, flight, log):
    [incident] = gps_incidents(log, attack.splice(flight, ATTACK_S, 1j))
    assert incident.kind == attack.kind
    assert abs(incident.start.timestamp() - ATTACK_S) <= 3
    assert incident.severity.value in {"high", "critical"}
    assert (incident.source, incident.target, incident.details["system"]) == (None, None, 1)


def test_accelerometers_deny_what_the_estimator_believes(log):
    records = attacks.matched_drift(8, followed=True).splice(
        with_messages(fly(hovering)), ATTACK_S, 1
    )
    [incident] = gps_incidents(log, records)
    assert "accelerometers" in incident.evidence[0].reason


@pytest.mark.parametrize("has_fixes", [True, False])
def test_jump_of_the_estimate_alone(has_fixes, flight, log):
    flight = [one for one in flight if has_fixes or one[1].get_type() != attacks.FIX]
    records = attacks.changed(
        flight, ATTACK_S, (attacks.ESTIMATE,), lambda m, _: attacks.move(m, 200)
    )
    [incident] = gps_incidents(log, records)
    assert "jumped 200 m" in incident.summary


def test_capture_by_jamming_and_then_spoofing(log):
    def capture(time_s, fix):
        between(15, 20, **NO_FIX)(time_s, fix)
        between(20, north_m=2000)(time_s, fix)

    starts = {
        one.kind: one.start.timestamp() - START_S for one in gps_incidents(log, fly(gps=capture))
    }
    assert starts == {"gps-jamming": 15, "gps-spoof": 20}


def test_only_the_spoofed_one_of_several_vehicles(log):
    records = spliced(fly(), fly(system=2, gps=between(20, north_m=300)))
    [incident] = gps_incidents(log, records)
    assert incident.details["system"] == 2
    assert incident.details["reported_position"][0] > 47 + 200 / UNIT_M / 1e7


def test_parties_in_a_capture(tmp_path):
    drone, station, intruder = host("10.0.0.2"), host("10.0.0.1"), host("10.0.0.66")
    down, forged = Route(drone, station, 14555, 14550), Route(intruder, drone, 40000, 14555)
    records = spliced(
        fly(route=down, gps=between(30, **NO_FIX)), stream("GPS_INPUT", 20, route=forged)
    )
    write_datagrams(tmp_path / "link.pcap", records)
    parties = {one.kind: (one.source, one.target) for one in gps_incidents(tmp_path / "link.pcap")}
    assert parties == {"gps-spoof": ("10.0.0.66", "10.0.0.2"), "gps-jamming": (None, "10.0.0.2")}


def test_batches_do_not_matter(flight, log):
    write_tlog(log, attacks.drift(5).splice(flight, ATTACK_S, 1))
    whole, pieces = (list(Scan(log, limits=Limits(batch_packets=size))) for size in (9999, 64))
    assert whole == pieces
    assert "gps-spoof" in {one.kind for one in whole}


def test_wild_numbers_give_sound_json(log):
    chance, sender = random.Random(2), Sender(1, 1)
    wild = [float("nan"), float("inf"), -3e38, 0.0]
    noise = [
        sender.send(START_S + n / 20, name, **fields)
        for n in range(400)
        for name, fields in {
            "GPS_RAW_INT": {
                "time_usec": chance.getrandbits(chance.choice([1, 28, 64])),
                "lat": chance.getrandbits(32) - 2**31,
                "vel": chance.getrandbits(16),
                "fix_type": chance.randrange(9),
            },
            "ATTITUDE": {"roll": chance.choice(wild)},
            "HIGHRES_IMU": {"xacc": chance.choice(wild), "zacc": chance.choice(wild)},
            "LOCAL_POSITION_NED": {"vx": chance.choice(wild)},
            "ESTIMATOR_STATUS": {"vel_ratio": chance.choice(wild)},
        }.items()
    ]
    incidents = gps_incidents(log, spliced(fly(), noise))
    assert incidents
    json.dumps(msgspec.to_builtins(incidents), allow_nan=False)


@pytest.mark.filterwarnings("ignore:.*unreadable bytes")
def test_real_flights_raise_nothing(shared_data):
    paths = sorted((shared_data / "captures/mavlink").iterdir())
    assert len(paths) >= 11
    assert [one for path in paths for one in gps_incidents(path)] == []


def test_attacks_on_real_flights(shared_data, log):
    for case in excerpts(shared_data / "captures/mavlink", log, starts=1):
        for attack in (attacks.jump(30), attacks.drift(10), attacks.jamming(0)):
            assert outcome(attack, *case, log)["prompt"], attack.name
