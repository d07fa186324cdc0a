"""The attack detectors on real captures, against the labels in their SOURCES.tsv."""

import csv

import pytest

import skyshrike
from skyshrike.incident import KINDS

pytestmark = pytest.mark.filterwarnings("ignore:.*cut off")


@pytest.fixture(scope="module")
def labelled(shared_data):
    with (shared_data / "captures/SOURCES.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [row | {"path": shared_data / "captures" / row["file"]} for row in rows]


def test_each_attack_is_one_incident_with_its_kind_and_parties(labelled):
    attacks = [
        row for row in labelled if row["label"] in KINDS and row["file"].startswith("attacks/")
    ]
    assert len(attacks) >= 29
    for row in attacks:
        truth = dict(word.split("=") for word in row["truth"].split())
        (incident,) = skyshrike.scan(row["path"])
        assert incident.kind == row["label"], row["file"]
        assert (incident.source or "many") == truth["source"], row["file"]
        assert (incident.target or "many") in truth["target"].split(","), row["file"]
        if "failed_logins" in truth:
            assert incident.details["attempts"] == int(truth["failed_logins"]), row["file"]


def test_ordinary_captures_raise_nothing(labelled):
    ordinary = [row for row in labelled if row["label"] in ("benign", "format")]
    assert len(ordinary) >= 97
    raised = {row["file"]: list(skyshrike.scan(row["path"])) for row in ordinary}
    assert {name: found for name, found in raised.items() if found} == {}
