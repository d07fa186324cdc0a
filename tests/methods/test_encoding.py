"""The preprocessing, against scikit-learn's and against cases worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.schema import Column, Schema

NUMBERS = Schema((Column("a"), Column("b")), (0, 1))
MIXED = Schema((Column("size"), Column("service", ("dns", "http", "ssh"))), (0, 1))
MIXED_ROWS = np.array([[0.0, 0], [2, 1], [10, 1], [np.inf, 2]])


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize(
    ("scaling", "oracle"), [("range", MinMaxScaler), ("standard", StandardScaler)]
)
def test_scales_as_scikit_learn_does(scaling, oracle, logged):
    rows = np.random.default_rng(0).normal([0, 1e9], [50, 1000], (200, 2))
    encoding = fit_encoding(rows, NUMBERS, scaling=scaling, categories="codes", logged=logged)
    values = np.sign(rows) * np.log1p(np.abs(rows)) if logged else rows
    assert_allclose(encoding(rows), oracle().fit_transform(values), atol=1e-6)


def test_missing_is_usual_extreme_is_clipped_and_unseen_is_zeros():
    strange = np.array([[np.nan, np.nan], [np.inf, 2], [-5, 0]])
    one_hot = fit_encoding(MIXED_ROWS, MIXED, scaling="range", categories="one-hot")
    assert_allclose(one_hot(strange), [[0.2, 0, 0, 0], [1, 0, 0, 1], [0, 1, 0, 0]])
    codes = fit_encoding(MIXED_ROWS, MIXED, scaling="range", categories="codes")
    assert_allclose(codes(strange), [[0.2, 0.5], [1, 1], [0, 0]])


@pytest.mark.parametrize("values", [[7, 7], [np.nan, np.inf], [0, 5e-324], [0.3, 0.1 + 0.2]])
@pytest.mark.parametrize("scaling", ["range", "standard"])
def test_a_column_that_does_not_really_vary_is_zero(values, scaling):
    rows = np.column_stack([values, values]).astype(float)
    assert not fit_encoding(rows, NUMBERS, scaling=scaling, categories="codes")(rows).any()


def test_steps_stand_at_quantiles_and_never_repeat():
    rows = np.column_stack([np.arange(100.0), np.arange(100) >= 90])
    rows[:30, 1] = -1
    encoding = fit_encoding(rows, NUMBERS, scaling="standard", categories="codes", steps=3)
    assert encoding(rows)[:, 2:].sum(axis=0).tolist() == [75, 50, 25, 70, 10]


@pytest.mark.parametrize(
    "damage",
    [
        {"scaled": np.array([2])},
        {"one_hot": np.array([-1])},
        {"block_starts": np.array([1, 9])},
        {"thresholds": np.zeros((5, 1), np.float32)},
    ],
)
def test_arrays_that_point_outside_a_row_are_refused(damage):
    encoding = fit_encoding(MIXED_ROWS, MIXED, scaling="range", categories="one-hot")
    encoding.check(MIXED)
    with pytest.raises(ValueError, match=r"other columns|do not match"):
        replace(encoding, **damage).check(MIXED)
