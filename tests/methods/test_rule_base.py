from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skyshrike.errors import InputError
from skyshrike.methods.ebrb.parts import LEAST_WEIGHT, MOST_FEATURES_IN_GROUP, Feature, Group, Rule
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.methods.ebrb.rule_file import read_rules
from tests.methods.published import FIXTURES, GOLDEN, published_model

MODEL = published_model()
ROWS = np.array([case["input"] for case in GOLDEN["end_to_end"]])
PORT_SCAN, LINK_SHAPE = read_rules(FIXTURES / "rules.toml").values()


def yes(rule_base, *row):
    return rule_base.beliefs([row])[0, 1]


def test_a_rows_beliefs_do_not_depend_on_its_batch():
    rows = np.tile(ROWS, (70, 1)) * np.random.default_rng(0).uniform(0.5, 2, (700, 18))
    rows[::7, 3] = np.nan
    one_by_one = np.vstack([MODEL.beliefs([row]) for row in rows])
    assert np.array_equal(MODEL.beliefs(rows), one_by_one)
    assert MODEL.activations(rows).sum(axis=1) == pytest.approx(np.ones(700))
    assert MODEL.beliefs(rows[:0]).shape == (0, 2)


def test_a_lone_fired_rule_returns_its_own_beliefs():
    assert yes(PORT_SCAN, 20, 0.8) == pytest.approx(0.95)
    assert yes(LINK_SHAPE, 0, 0.4, 0.4) == pytest.approx(0.02)


def test_otherwise_keeps_a_barely_fired_rule_from_certainty():
    assert 0 < yes(PORT_SCAN, 9, 0.8) < 0.05
    assert yes(replace(PORT_SCAN, otherwise=None), 9, 0.8) == pytest.approx(0.95)


def test_otherwise_takes_what_the_unweighted_activations_leave():
    # "no clock" matches by half and weighs a half; the other half is left over.
    fired = LINK_SHAPE.explain([0, np.nan, 0.6]).rules
    assert [rule.name for rule in fired] == ["otherwise", "no clock"]
    assert [rule.activation for rule in fired] == pytest.approx([2 / 3, 1 / 3])


def test_falling_references_mirror_rising_ones():
    assert yes(LINK_SHAPE, 200, 0.2, np.nan) == pytest.approx(yes(LINK_SHAPE, 200, np.nan, 0.72))


def test_values_beyond_the_references_are_clamped():
    assert yes(LINK_SHAPE, np.inf, -np.inf, 1e308) == yes(LINK_SHAPE, 150, 0.15, 0.8)


def test_a_missing_feature_has_no_weight():
    timing, size = MODEL.groups
    without = RuleBase((replace(timing, features=timing.features[1:]), size), MODEL.rules)
    rows = np.column_stack([np.full(len(ROWS), np.nan), ROWS[:, 1:]])
    assert MODEL.beliefs(rows) == pytest.approx(without.beliefs(ROWS[:, 1:]))


def test_a_missing_group_leaves_a_full_grid_undecided():
    row = [np.nan] * 9 + [100] * 9
    assert np.isnan(yes(MODEL, *row))
    assert str(MODEL.explain(row)).startswith("no rule fired\ninter_arrival is missing\n")
    with pytest.raises(InputError, match="row 1 fires no rule"):
        MODEL.predict([ROWS[0], row])


def test_a_missing_input_silences_only_the_rules_that_name_it():
    assert yes(LINK_SHAPE, np.nan, 0.4, 0.4) == pytest.approx(0.02)
    assert yes(LINK_SHAPE, np.nan, 0.15, 0.8) == pytest.approx(0.1)


@pytest.mark.parametrize("weight", [LEAST_WEIGHT, 1])
def test_the_largest_group_in_total_conflict_stays_finite(weight):
    size = MOST_FEATURES_IN_GROUP
    features = tuple(Feature(f"x{n}", tuple(range(size)), weight) for n in range(size))
    group = Group("all", tuple(map(str, range(size))), features, weight)
    rule_base = RuleBase((group,), (Rule("middle", {"all": "15"}, (0.3, 0.7), weight),))
    assert yes(rule_base, *range(size)) == pytest.approx(0.7)


def test_a_belief_of_one_half_means_yes():
    assert replace(PORT_SCAN, otherwise=(0.5, 0.5)).predict([[0, 0]]) == ["yes"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_read_by_column_name(frame):
    table = frame({"host": ["a", "b"], "failed_share": [0.9, None], "ports": [30, 30]})
    assert PORT_SCAN.predict(table).tolist() == ["yes", "no"]
    assert PORT_SCAN.explain(table[:1]).rules[0].name == "many ports, mostly closed"
    with pytest.raises(InputError, match="no column 'ports'"):
        PORT_SCAN.beliefs(table[["failed_share"]])


def test_rows_of_the_wrong_width_never_reach_the_kernel():
    with pytest.raises(InputError, match="rows of 2 features"):
        PORT_SCAN.beliefs([[1.0]])
