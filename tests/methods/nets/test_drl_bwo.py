"""DRL-BWO, its ablations, and its published accuracy."""

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from skyshrike.methods import DRLBWOClassifier
from skyshrike.methods.drl_bwo.settings import DEFAULT, PAPER
from skyshrike.tables import read_table
from tests.methods.tables import flows


def searched(settings, position):
    return settings.turned_to([dial.value(position) for dial in settings.dials()])


def test_the_papers_search_spans_the_specified_ranges():
    for position, widths, rates in [
        (0, (16, 16), (1e-3, 1e-4, 0)),
        (1, (256,) * 3, (0.1, 0.01, 0.9)),
    ]:
        end = searched(PAPER, position)
        assert end.widths == widths
        assert (end.pretraining_rate, end.learning_rate, end.momentum) == pytest.approx(rates)


@pytest.mark.parametrize("preset", [DEFAULT, PAPER])
def test_a_search_starts_from_the_settings(preset):
    dials = preset.dials()
    start = preset.turned_to([dial.value(dial.start_position) for dial in dials])
    assert start.widths == preset.widths
    assert start.learning_rate == pytest.approx(preset.learning_rate)


@pytest.mark.parametrize(
    ("ablation", "kind"),
    [({"reinforce": False}, "plain"), ({"pretraining_epochs": 0}, "reinforced")],
)
def test_learns_without_a_step(ablation, kind):
    estimator = DRLBWOClassifier(budget=0, **ablation).fit(*flows())
    assert estimator.score(*flows(seed=1)) > 0.97
    assert estimator.model_.describe() == [
        f"A {kind} deep belief network: 6 inputs, hidden layers of 64-32 units, "
        "and a softmax over 3 classes."
    ]


def test_a_small_table_of_many_classes_gets_enough_steps():
    random, labels = np.random.default_rng(0), np.arange(500) % 50
    rows = random.normal(random.normal(size=(50, 6))[labels], 0.05)
    estimator = DRLBWOClassifier(budget=0).fit(rows[:400], labels[:400])
    assert estimator.score(rows[400:], labels[400:]) > 0.95


@pytest.mark.parametrize(("preset", "least"), [("paper", 0.9715), ("default", 0.99)])
def test_cross_validation_reaches_the_published_accuracy(shared_data, preset, least):
    table = read_table(shared_data / "tables/nsl-kdd/KDDTrain+_20Percent.txt.gz", task="category")
    estimator = DRLBWOClassifier(preset=preset, budget=0, epochs=20, pretraining_epochs=2)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scores = cross_val_score(estimator, table.features, table.labels.to_numpy(), cv=folds)
    assert scores.mean() > least
