import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyshrike import InputError
from skyshrike.research.dataset import Dataset
from skyshrike.research.splits import draw, hold_out


def test_each_class_keeps_its_share_and_a_lone_row_trains():
    labels = np.repeat(["a", "b", "c"], [700, 10, 1])
    split = hold_out(labels, seed=0)
    assert [np.sum(labels[split.test] == name) for name in "abc"] == [210, 3, 0]
    assert (split.test == hold_out(labels, seed=0).test).all()
    assert (split.test != hold_out(labels, seed=1).test).any()


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1, max_size=60))
def test_groups_stay_whole_and_every_class_trains(rows):
    labels, groups = map(np.array, zip(*rows, ("a", 13), ("a", 14), ("a", 15), strict=True))
    split = hold_out(labels, 0, groups=groups)
    assert sorted([*split.train, *split.test]) == list(range(len(labels)))
    assert set(groups[split.train]).isdisjoint(groups[split.test])
    assert set(labels[split.train]) == set(labels)


def test_one_huge_group_does_not_upset_the_shares():
    labels = np.repeat(["flood", "normal"], [100, 100])
    groups = np.concatenate([np.zeros(45, int), np.arange(1, 156)])
    for seed in range(30):
        test = hold_out(labels, seed, groups=groups).test
        assert np.unique(labels[test], return_counts=True)[1].tolist() == [30, 30]


def test_two_groups_are_enough():
    assert len(hold_out(np.array([*"abab"]), 0, groups=np.array([0, 0, 1, 1])).test) == 2


def test_a_draw_has_the_counts_asked_for():
    labels = np.repeat(["a", "b"], [20, 5])
    split = draw(labels, {"a": (6, 4), "b": (3, 2)}, seed=0)
    assert "".join(labels[split.train]) + "".join(labels[split.test]) == "aaaaaabbb" + "aaaabb"
    assert set(split.train).isdisjoint(split.test)
    with pytest.raises(InputError, match="needs 6 rows of b"):
        draw(labels, {"b": (3, 3)}, seed=0)


def test_twins_include_rows_with_the_same_gaps():
    features = pl.DataFrame({"x": [1.0, 1, 1, None, None, 0.0, -0.0], "y": [*"aaabbcc"]})
    data = Dataset(features, np.array([*"ppqpppq"]))
    assert data.twins.tolist() == [0, 0, 0, 3, 3, 5, 5]
    assert data.ceiling == 5 / 7
    assert len(data.distinct()) == 5
