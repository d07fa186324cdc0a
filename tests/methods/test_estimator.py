"""What the estimators' shared base takes and refuses."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

from skyshrike import InputError, load_model
from tests.methods.tables import quick

ROWS = np.random.default_rng(0).random((40, 2))
LABELS = ROWS[:, 0] > 0.5


def assert_refused(table, labels, cause, **settings):
    with pytest.raises(InputError, match=cause) as caught:
        quick("boosted", **settings).fit(table, labels)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", None, "b", "a"],
        ["a", np.nan, "b", "a"],
        [0, np.nan, 1, 0],
        pl.Series(["a", None, "b", "a"]),
        pl.Series([0, None, 1, 0]),
        pl.Series([True, None, False, True]),
        pd.Series(["a", None, "b", "a"], dtype="string"),
        pd.Series(["a", None, "b", "a"], dtype="category"),
        pd.Series([0, None, 1, 0], dtype="Int64"),
        pd.Series([True, None, False, True], dtype="boolean"),
    ],
)
def test_a_missing_label_is_refused_by_its_row(labels):
    assert_refused(ROWS[:4], labels, "row 1 has the label")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (LABELS[1:], "one label for each of the 40 rows"),
        (np.zeros(40), "only 1 class"),
        (ROWS[:, 0], "continuous"),
        (np.array(["a", 1] * 20, object), "mix text and numbers"),
        (np.array([b"a", b"b"] * 20), "row 0 has the label"),
        (np.eye(2)[LABELS.astype(int)], "1d array"),
    ],
)
def test_unusable_labels_are_refused(labels, cause):
    assert_refused(ROWS, labels, cause)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame(ROWS, columns=["a", "a"]), "column 'a' is defined 2 times"),
        (pd.DataFrame(ROWS)[:0], "nothing to learn from"),
        (pd.DataFrame(index=range(40)), "nothing to learn from"),
        (pl.DataFrame(), "nothing to learn from"),
        (ROWS[:0], "0 sample"),
        (ROWS[:, 0], "Reshape your data"),
    ],
)
def test_unusable_tables_are_refused(table, cause):
    assert_refused(table, LABELS, cause)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "papers"}, "did you mean 'paper'"),
        ({"rounds": 2.5}, "rounds must not be 2.5: expected int"),
        ({"leaves": 1}, "leaves must not be 1: expected int >= 2"),
        ({"random_state": -1}, "seed must be a whole number"),
    ],
)
def test_unusable_settings_are_refused(settings, cause):
    assert_refused(ROWS, LABELS, cause, **settings)


@pytest.mark.parametrize("kind", ["Int64", "boolean", "category", "float32", "str"])
def test_labels_come_back_as_they_went_in(kind, tmp_path):
    labels = pd.Series(LABELS).astype(kind)
    estimator = quick("boosted").fit(ROWS, labels)
    estimator.save(tmp_path / "model")
    for model in (estimator, load_model(tmp_path / "model")):
        assert repr(model.predict(ROWS).tolist()) == repr(labels.tolist())


def test_nullable_columns_read_as_missing_values():
    cells = {
        "count": [1, None, 3, 4],
        "flag": [True, False, None, True],
        "name": [*"ab", None, "a"],
    }
    table, labels = pd.DataFrame(cells).convert_dtypes(), [0, 1, 1, 0]
    rows = quick("boosted").fit(table, labels).model_.schema.rows(table)
    np.testing.assert_equal(rows, [[1, 1, 0], [np.nan, 0, 1], [3, np.nan, np.nan], [4, 1, 0]])


def test_columns_are_matched_by_name():
    table = pl.DataFrame(ROWS, ["Flow Bytes", "noise"])
    estimator = quick("boosted").fit(table, LABELS)
    other = table.select("noise", extra=0, flow_bytes="Flow Bytes")
    assert np.array_equal(estimator.predict_proba(other), estimator.predict_proba(table))
    with pytest.raises(InputError, match="no column 'noise'"):
        estimator.predict(table.drop("noise"))


def test_a_failed_fit_leaves_no_model():
    estimator = quick("boosted").fit(ROWS, LABELS)
    with pytest.raises(InputError):
        estimator.fit(ROWS, np.zeros(40))
    with pytest.raises(NotFittedError):
        estimator.predict(ROWS)


def test_a_system_without_openmp_is_told_what_to_install(command, monkeypatch):
    def refuse(name):
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")

    quick("boosted").fit(ROWS, LABELS).save("model")
    for name in list(sys.modules):
        if name.startswith(("lightgbm", "skyshrike.methods.boosted.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr("ctypes.cdll.LoadLibrary", refuse)
    assert "apt install libgomp1" in command("explain", "model", status=2).err
