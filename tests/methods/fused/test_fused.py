"""What the fused method promises beyond the others."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from skyshrike import InputError
from skyshrike.methods import BoostedClassifier, FusedClassifier
from tests.methods.tables import flows

TABLE, LABELS = flows(2000)
FRESH, FRESH_LABELS = flows(4000, seed=1)
ORDINARY = FRESH.filter(FRESH_LABELS == "normal")
HELD_OPEN = ORDINARY.with_columns(pl.col("duration") + 5000)  # like neither a flood nor a scan


@pytest.fixture(scope="module")
def fitted():
    return FusedClassifier(unknown=True).fit(TABLE, LABELS)


def overlapping(count, seed, gap=3.0):
    random = np.random.default_rng(seed)
    is_attack = random.random(count) < 0.4
    return random.normal(size=(count, 4)) + np.outer(is_attack, [gap, 0, 0, 0]), is_attack


def test_it_catches_a_new_attack_that_trees_miss(fitted):
    assert set(BoostedClassifier().fit(TABLE, LABELS).predict(HELD_OPEN[:200])) == {"normal"}
    assert np.mean(fitted.predict(HELD_OPEN) == "unknown") > 0.99
    assert fitted.score(FRESH, FRESH_LABELS) > 0.99


def test_it_catches_usual_values_in_unusual_company():
    random = np.random.default_rng(0)
    packets = random.uniform(10, 1000, 2000)
    rows = np.column_stack([packets, packets * random.uniform(90, 110, 2000), random.random(2000)])
    rows[:500, 2] += 2
    estimator = FusedClassifier().fit(rows, np.arange(2000) < 500)
    assert estimator.predict([[900, 5000, 0.5], [900, 90_000, 0.5]]).tolist() == [True, False]


def test_an_unknown_row_is_explained_beside_the_usual_value(fitted):
    verdict = fitted.explain(HELD_OPEN[0])
    assert (verdict.prediction, verdict.compared_with) == ("unknown", "normal")
    assert verdict.causes[0].feature == "duration"
    assert float(verdict.causes[0].typical) == pytest.approx(30, abs=3)
    assert "like no known attack" in str(verdict)
    assert fitted.explain(ORDINARY[0]).compared_with in ("flood", "scan")


def test_by_default_the_classes_are_the_tables():
    estimator = FusedClassifier(rounds=30).fit(TABLE, LABELS)
    assert estimator.classes_.tolist() == ["flood", "normal", "scan"]
    assert set(estimator.predict(HELD_OPEN)) <= {"flood", "scan"}


def test_a_tables_own_unknown_class_takes_the_strange_rows():
    labels = np.where(LABELS == "scan", "Unknown", LABELS)
    estimator = FusedClassifier(unknown=True, rounds=30).fit(TABLE, labels)
    assert estimator.classes_.tolist() == ["Unknown", "flood", "normal"]
    assert estimator.predict(HELD_OPEN[0]) == ["Unknown"]


def test_a_missing_number_is_no_evidence(fitted):
    assert np.mean(fitted.predict(ORDINARY.with_columns(rate=None)) == "normal") > 0.99


@pytest.mark.parametrize("budget", [0.005, 0.05])
def test_fresh_normal_rows_keep_to_the_budget(budget):
    estimator = FusedClassifier(false_alarm_rate=budget, rounds=30).fit(*overlapping(6000, 0))
    rows, is_attack = overlapping(30_000, 1)
    chance = 3 * np.sqrt(budget / 3600)  # of the threshold, set on so many normal rows
    assert estimator.predict(rows[~is_attack]).mean() == pytest.approx(budget, abs=chance)


def test_doubt_about_the_name_does_not_lose_an_alarm():
    rows, is_attack = overlapping(3000, 0)
    names = np.where(is_attack, np.random.default_rng(0).integers(1, 7, 3000), 0)
    two, many = (
        FusedClassifier(rounds=20).fit(rows, labels, types=names).predict(overlapping(2000, 1)[0])
        for labels in (is_attack, names)
    )
    assert np.array_equal(two, many != 0)


def test_overlapping_classes_get_a_budget_that_keeps_the_accuracy():
    train, test = overlapping(3000, 0, gap=1.5), overlapping(6000, 1, gap=1.5)
    trees = BoostedClassifier(rounds=30).fit(*train).score(*test)
    assert FusedClassifier(rounds=30).fit(*train).score(*test) > trees - 0.02


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_of_equal_normal_rows_is_never_an_alarm(seed):
    random = np.random.default_rng(seed)
    is_attack = random.random(500) < 0.3
    rows = random.integers(0, 2, (500, 2)) + np.outer(is_attack, [2, 0])
    estimator = FusedClassifier(false_alarm_rate=0.05, rounds=30, random_state=seed)
    assert estimator.fit(rows, is_attack).score(rows, is_attack) == 1


def test_several_classes_may_be_normal():
    estimator = FusedClassifier(normal=["normal", "flood"], unknown=True).fit(TABLE, LABELS)
    assert estimator.score(FRESH, FRESH_LABELS) > 0.98
    assert estimator.explain(HELD_OPEN[0]).prediction == "unknown"


@pytest.mark.parametrize(
    ("table", "labels", "lack"),
    [
        (TABLE, np.char.add("app ", LABELS), "no normal class"),
        (TABLE[:60], LABELS[:60], "too few normal rows"),
    ],
)
def test_without_enough_normal_rows_it_is_plain_trees(table, labels, lack):
    estimator, trees = FusedClassifier(unknown=True, rounds=20), BoostedClassifier(rounds=20)
    expected = trees.fit(table, labels).predict_proba(FRESH)
    assert estimator.fit(table, labels).predict_proba(FRESH) == pytest.approx(expected, abs=1e-5)
    assert lack in estimator.model_.describe()[0]
    with pytest.raises(InputError, match="a false-alarm rate needs"):
        FusedClassifier(false_alarm_rate=0.01).fit(table, labels)


@pytest.mark.parametrize(
    ("settings", "labels", "types", "complaint"),
    [
        ({"normal": ["norml"]}, LABELS, None, "did you mean"),
        ({"unknown": True}, LABELS != "normal", None, "labels that are text"),
        ({}, LABELS, LABELS[:5], "one type for each"),
    ],
)
def test_a_mistake_is_named(settings, labels, types, complaint):
    with pytest.raises(InputError, match=complaint):
        FusedClassifier(**settings).fit(TABLE, labels, types=types)


def test_predicting_loads_no_training_library(fitted, tmp_path):
    fitted.save(tmp_path / "m")
    script = "import sys, skyshrike; skyshrike.load_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"], text=True)
    assert {"lightgbm", "sklearn", "scipy.sparse"}.isdisjoint(modules.split())


def test_normal_is_spelled_as_in_a_table():
    labels = np.where(LABELS == "normal", "Legitimate", "attack")
    assert np.mean(FusedClassifier().fit(TABLE, labels).predict(HELD_OPEN) == "attack") > 0.9


def test_an_alarm_is_explained_though_the_medians_are_no_normal_row():
    """Each of three services uses one column, so every median is about 0."""
    random = np.random.default_rng(0)
    normal = 50 * np.eye(3)[np.arange(900) % 3] + random.random((900, 3))
    rows, labels = np.vstack([normal, normal[:100] + 200]), ["normal"] * 900 + ["flood"] * 100
    verdict = FusedClassifier().fit(rows, labels).explain([50.5, 0.5, 9000])
    assert (verdict.prediction, verdict.causes[0].feature) == ("flood", "x2")
    assert verdict.typical_belief < 0.5


def test_a_change_to_a_value_that_never_varied_counts_by_its_size():
    steady = {"hops": pl.lit(64), "urgent": pl.lit(0)}
    estimator = FusedClassifier(false_alarm_rate=0.01, rounds=30)
    estimator.fit(TABLE.with_columns(**steady), LABELS)

    def alarms(**changes):
        return np.mean(estimator.predict(ORDINARY.with_columns(**steady | changes)) != "normal")

    assert max(alarms(hops=63), alarms(hops=65), alarms(urgent=1e-6)) < 0.03
    assert min(alarms(hops=1), alarms(hops=255), alarms(urgent=1)) > 0.98


def test_on_small_tables_it_keeps_up_with_plain_trees():
    test = overlapping(3000, 99, gap=2.0)
    fused, trees = (
        [kind(rounds=30).fit(*overlapping(130, seed, gap=2.0)).score(*test) for seed in range(6)]
        for kind in (FusedClassifier, BoostedClassifier)
    )
    assert np.subtract(fused, trees).min() > -0.05
