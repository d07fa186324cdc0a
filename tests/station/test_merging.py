"""One drone or attacker is one incident, however many sensors hear it."""

import random
from itertools import permutations

import msgspec
import pytest

from skyshrike.incident import Incident
from skyshrike.station.circles import MOST_REPORTS
from skyshrike.station.listing import Filter
from skyshrike.station.store import Store
from tests.station.stations import evidence, record

MAC, OTHER_MAC = "60:60:1f:00:00:01", "60:60:1f:00:00:02"


def heard(id, start=0, source="192.168.10.1", **details):
    """By the sensor whose name is the id's first letter."""
    return record(id, start, source=source, details=details)


def attack(id, kind, source, target):
    return record(id, kind=kind, source=source, target=target)


def send(store, records):
    store.add_batches([(one["id"][0], [msgspec.convert(one, Incident)]) for one in records])


def groups(store, **wanted):
    cases = store.cases(Filter(limit=1000, **wanted)).cases
    return sorted(" ".join(sorted(one.record.id for one in case.reports)) for case in cases)


SCENES = {
    "one address": ([heard("a"), heard("b", 30)], ["a b"]),
    "clocks a little apart": ([heard("a"), heard("b", 63)], ["a b"]),
    "another flight": ([heard("a"), heard("b", 80)], ["a", "b"]),
    "passed along": ([heard("a"), heard("b", 50), heard("c", 100)], ["a b c"]),
    "serial on two radios": (
        [heard("a", source=MAC, serial="S1"), heard("b", source=OTHER_MAC, serials=["x", "s1"])],
        ["a b"],
    ),
    "link and broadcast": ([heard("a", mac=MAC), heard("b", source=MAC, serial="S1")], ["a b"]),
    "factory address, two MACs": (
        [heard("a", mac=MAC), heard("b", mac=OTHER_MAC), heard("c", 1, mac=OTHER_MAC)],
        ["a", "b c"],
    ),
    "an unnamed link joins no two serials": (
        [heard("a", serial="S1"), heard("b", 1), heard("c", 2, serial="S2")],
        ["a b", "c"],
    ),
    "two drones behind a bridge": (
        [heard(one + n, source=f"10.0.0.{n}", mac=MAC) for one in "ab" for n in "12"],
        ["a1 b1", "a2 b2"],
    ),
    "one sensor's own word stands": ([heard("a1"), heard("a2")], ["a1", "a2"]),
    "flight logs": ([heard("a", source=None), heard("b", source=None)], ["a", "b"]),
    "one scanner, two segments": (
        [
            attack("a", "port-scan", "10.0.0.9", "10.1.0.1"),
            attack("b", "port-scan", "10.0.0.9", None),
        ],
        ["a b"],
    ),
    "two kinds": (
        [attack("a", "port-scan", "10.0.0.9", None), attack("b", "flood", "10.0.0.9", None)],
        ["a", "b"],
    ),
    "two scanners, one victim": (
        [attack(one, "port-scan", f"10.0.0.{ord(one)}", "10.1.0.1") for one in "ab"],
        ["a", "b"],
    ),
    "a flood from many": (
        [attack("a", "flood", None, "10.1.0.1"), attack("b", "flood", "10.0.0.9", "10.1.0.1")],
        ["a b"],
    ),
    "invented beacons": ([attack(one, "beacon-flood", None, None) for one in "ab"], ["a b"]),
    "a later revision tells them apart": (
        [heard("a", serial="S1"), heard("b"), heard("b", serial="S2") | {"revision": 2}],
        ["a", "b"],
    ),
    "a later revision reaches the other": (
        [heard("a"), record("a", end=700, revision=2), heard("b", 600)],
        ["a b"],
    ),
    "withdrawn between two flights": (
        [
            heard("a"),
            heard("b", 50),
            heard("b", 50, withdrawn="") | {"revision": 2},
            heard("c", 100),
        ],
        ["a", "b", "c"],
    ),
    "merged by its sensor": (
        [
            heard("a1", source=MAC) | {"status": "open"},
            heard("a1", source=MAC) | {"revision": 2, "status": "merged", "merged_into": "a2"},
            heard("a2", 500),
        ],
        ["a1 a2"],
    ),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(str(tmp_path_factory.mktemp("merging") / "station.db")) as store:
        yield store


def empty(store):
    with store.database.writing() as connection:
        for table in "reports", "clues", "incidents", "mentions":
            connection.exec_driver_sql(f"DELETE FROM {table}")


def listed(store):
    return [case.to_dict() for case in store.cases(Filter(limit=1000)).cases]


@pytest.mark.parametrize("scene", SCENES)
def test_in_every_order_of_arrival(store, scene):
    records, expected = SCENES[scene]
    results = []
    for order in permutations(records):
        empty(store)
        for one in order:
            send(store, [one])
        assert groups(store) == expected
        results.append(listed(store))
    assert all(one == results[0] for one in results)


def drawn(rng):
    sensor, start = rng.choice("abcd"), rng.randrange(2000)
    details = {"serial": rng.choice("STU"), "mac": rng.choice([MAC, OTHER_MAC]), "withdrawn": ""}
    name, survivor = (f"{sensor}{number}" for number in rng.sample(range(12), 2))
    return record(
        name,
        start,
        start + rng.randrange(300),
        source=rng.choice(["10.0.0.1", "10.0.0.2", MAC, None]),
        details={key: value for key, value in details.items() if rng.random() < 0.3},
        **rng.choice(
            [{}] * 4 + [{"status": "open"}, {"status": "merged", "merged_into": survivor}]
        ),
    )


def test_any_history_ends_as_its_last_revisions_alone_would(db):
    with Store(db) as store:
        for seed in range(4):
            rng = random.Random(seed)
            history = [drawn(rng) | {"revision": number} for number in range(120)]
            empty(store)
            send(store, {one["id"]: one for one in history}.values())
            expected, of_one = listed(store), groups(store, sensor="a", party=MAC)
            assert 5 < len(expected) < 40
            empty(store)
            rng.shuffle(history)
            for at in range(0, len(history), 6):
                send(store, history[at : at + 6])
            assert (listed(store), groups(store, sensor="a", party=MAC)) == (expected, of_one)


def test_a_crowd_is_split_and_none_of_it_is_lost(store):
    empty(store)
    crowd = [msgspec.convert(record(f"i{number}"), Incident) for number in range(MOST_REPORTS + 9)]
    for part in crowd[:200], crowd[200:-5], crowd[-5:]:
        store.add_batches([(one.id, [one]) for one in part])
    assert sorted(len(one.split()) for one in groups(store)) == [9, MOST_REPORTS]


def test_each_detectors_observation_counts_once(lite):
    for sensor in "abc":
        lite.send(sensor, record(sensor))
    [thrice] = lite.incidents()
    assert (thrice["belief"], len(thrice["evidence"])) == (record()["belief"], 1)

    lite.send("d", record("d", evidence=[evidence(belief=0.6), evidence("remote-id", 1.0)]))
    [both] = lite.incidents()
    # The rule's products, by hand, for reliabilities of 0.75 and 0.95.
    unassigned = 0.25 * 0.05
    masses = (0.75 * 0.9 + 0.25) * 1.0 - unassigned, (0.75 * 0.1 + 0.25) * 0.05 - unassigned
    total = sum(masses) + unassigned
    assert (both["belief"], both["ignorance"]) == pytest.approx(
        (masses[0] / total, unassigned / total), abs=0.001
    )
    assert sorted(one["belief"] for one in both["evidence"]) == [0.9, 1.0]


def test_the_incident_has_what_each_sensor_knew(lite):
    def track(*seconds):
        return [[record(start=one)["start"], 47 + round(one) / 1e4, 8.0, 50.0] for one in seconds]

    link = heard("a", mac=MAC, track=track(0, 1, 2), remote_id="none heard", carriers_heard=[])
    lite.send("a", link | {"severity": "high", "summary": "Link; no Remote ID on Wi-Fi; near"})
    broadcast = heard("b", 1, MAC, serial="S1", track=track(1.01, 2.01, 3))
    lite.send("b", broadcast | {"evidence": [evidence("remote-id")]})
    withdrawn = heard("c", -5, withdrawn="unfounded") | {"evidence": [evidence("link-sticks")]}
    lite.send("c", withdrawn)
    incident = lite.get("/api/incidents/b")
    assert (incident["id"], incident["source"], incident["severity"]) == (
        "a",
        "192.168.10.1",
        "high",
    )
    assert (incident["start"], incident["end"]) == (record()["start"], broadcast["end"])
    assert incident["details"] == {"mac": MAC, "serial": "S1", "track": track(0, 1, 2, 3)}
    assert (len(incident["evidence"]), len(incident["reports"])) == (2, 2)
    assert (incident["summary"], incident["sensors"]) == ("Link; near", ["a", "b"])


def test_the_revision_rises_when_a_sensor_merges_its_report(store):
    empty(store)
    send(store, [heard("a1") | {"revision": 5}, heard("b")])
    [before] = listed(store)
    send(
        store, [heard("a2"), heard("a1") | {"revision": 6, "status": "merged", "merged_into": "a2"}]
    )
    [after] = listed(store)
    assert after["revision"] > before["revision"]


def found(id, severity, *detectors, **details):
    return heard(id, **details) | {"severity": severity, "evidence": [*map(evidence, detectors)]}


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (found("a", "medium", "link-shape"), found("b", "medium", "link-shape"), "medium"),
        (found("a", "medium", "link-shape"), found("b", "medium", "remote-id"), "high"),
        (found("a", "medium", "link-shape"), found("b", "low", "maker-prefix"), "high"),
        (found("a", "medium", "remote-id"), found("b", "low", "network-name"), "medium"),
        (found("a", "low", "link-shape"), found("b", "low", "network-name"), "low"),
        (found("a", "medium", "link-shape"), found("b", "info", "remote-id"), "medium"),
        (
            found("a", "medium", "link-shape"),
            found("b", "high", "remote-id", inside_geofence=True),
            "critical",
        ),
    ],
)
def test_severity_is_what_one_sensor_hearing_both_would_give(store, one, other, expected):
    empty(store)
    send(store, [one, other])
    assert [case["severity"] for case in listed(store)] == [expected]
    assert groups(store, severity=[expected]) == ["a b"]


def test_a_joined_track_is_thinned_by_time(lite):
    def track(seconds):
        return [[record(start=one)["start"], 47 + one / 1e5, 8.0, 50.0] for one in seconds]

    sparse = track(range(10, 3000, 10))
    lite.send("a", heard("a", mac=MAC, track=track(one / 100 for one in range(1000))))
    lite.send("b", heard("b", mac=MAC, track=sparse))
    assert lite.get("/api/incidents/a")["details"]["track"][-298:] == sparse[1:]
