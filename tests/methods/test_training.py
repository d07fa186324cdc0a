from dataclasses import replace

import numpy as np
import pytest

from skyshrike.errors import InputError
from skyshrike.methods.ebrb.rule_file import read_rules
from skyshrike.methods.ebrb.training import tune
from tests.methods.published import FIXTURES

EXPERT = read_rules(FIXTURES / "rules.toml")["link-shape"]
ROWS = np.random.default_rng(0).uniform([0, 0, 0.2], [300, 0.6, 1], (600, 3))
LABELS = (ROWS[:, 0] > 100) & (ROWS[:, 2] > 0.6)  # the jitter, which the expert trusts, is noise


def error(rule_base):
    return np.mean((rule_base.beliefs(ROWS)[:, 1] - LABELS) ** 2)


def test_learns_which_feature_matters_and_keeps_the_experts_words():
    tuned = tune(EXPERT, ROWS, LABELS, generations=40)
    jitter, on_beat = tuned.groups[1].features
    assert error(tuned) < error(EXPERT) / 2
    assert jitter.weight < on_beat.weight / 2
    assert tuned.with_parameters(EXPERT.parameters()) == EXPERT


def test_never_ends_worse_than_it_started():
    tuned = tune(EXPERT, ROWS, LABELS, generations=40)
    assert error(tune(tuned, ROWS, LABELS, generations=1, step=1)) <= error(tuned) + 1e-12


def test_labels_are_classes_or_positions_and_the_seed_decides_the_rest():
    tuned = tune(EXPERT, ROWS, LABELS, generations=5)
    assert tuned == tune(EXPERT, ROWS, np.where(LABELS, "yes", "no"), generations=5)
    assert tuned != tune(EXPERT, ROWS, LABELS, generations=5, random_state=1)


def test_weights_set_the_belief_where_equal_rows_disagree():
    rows = [[200, 0.1, 0.9]] * 2
    tuned = tune(EXPERT, rows, [0, 1], sample_weight=[3, 1], generations=60)
    assert tuned.beliefs(rows)[0, 1] == pytest.approx(0.25, abs=1e-3)


def test_rows_that_fire_no_rule_are_passed_over():
    sparse = replace(EXPERT, otherwise=None)
    tuned = tune(sparse, [[200, 0.1, 0.9], [np.nan] * 3], [0, 1], generations=30)
    assert tuned.rules[0].beliefs[1] < 0.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": LABELS[1:]}, "one label for each"),
        ({"labels": LABELS * 2}, "labels must all be among"),
        ({"sample_weight": -np.ones(600)}, "none negative"),
        ({"rows": ROWS[:0], "labels": []}, "nothing to learn from"),
    ],
)
def test_refuses_unusable_data(arguments, cause):
    with pytest.raises(InputError, match=cause):
        tune(EXPERT, **{"rows": ROWS, "labels": LABELS} | arguments)
