"""What all the methods promise. `-k NAME` runs it for one of them."""

import json
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import estimator_checks_generator

from skyshrike import InputError, load_model
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.progress import Progress
from tests.methods.tables import QUICK, awkward_flows, flows, quick

TABLE, LABELS = flows()
FRESH, FRESH_LABELS = flows(seed=1)

pytestmark = pytest.mark.parametrize("method", METHODS)


@cache
def fitted(method):
    return quick(method).fit(TABLE, LABELS)


def file_bytes(estimator, folder):
    estimator.save(folder / "model")
    return (folder / "model").read_bytes()


def assert_shares(beliefs):
    assert (beliefs >= 0).all()
    assert beliefs.sum(axis=1) == pytest.approx(1)


def test_learns_three_classes(method):
    assert fitted(method).score(FRESH, FRESH_LABELS) > 0.97
    assert_shares(fitted(method).predict_proba(FRESH))


def test_passes_scikit_learns_checks(method, monkeypatch, subtests):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or the array API check skips itself
    for estimator, check in estimator_checks_generator(quick(method)):
        with subtests.test(check.func.__name__):
            check(estimator)


def test_works_in_a_searched_pipeline(method, tmp_path):
    name, value = list(fitted(method).model_.card.settings.items())[-1]
    pipeline = Pipeline([("same", FunctionTransformer()), ("model", quick(method))])
    grid = {f"model__{name}": np.array([value]), "model__random_state": np.arange(2)}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TABLE, LABELS)
    assert search.best_score_ > 0.9
    search.best_estimator_[-1].save(tmp_path / "best")
    assert load_model(tmp_path / "best").card.settings[name] == value


def test_polars_pandas_and_numpy_give_the_same(method):
    expected = fitted(method).predict_proba(TABLE)
    nullable = pd.DataFrame(TABLE.to_dict(as_series=False)).convert_dtypes()
    for table in (nullable.astype({"service": "category"}), TABLE.to_numpy()):
        beliefs = quick(method).fit(table, pd.Series(LABELS, dtype="string")).predict_proba(table)
        assert np.array_equal(beliefs, expected)


def test_takes_an_awkward_table(method, tmp_path):
    estimator = quick(method).fit(*awkward_flows())
    table, labels = awkward_flows(seed=1)
    assert estimator.score(table, labels) > 0.9
    estimator.save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    for value in (None, np.inf, -1e308):
        strange = table.with_columns(rate=pl.lit(value, pl.Float64), service=pl.lit("unseen"))
        assert_shares(model.beliefs(strange))
    assert_shares(model.beliefs(table.clear(1)))
    assert model.beliefs(table.clear()).shape == (0, 4)
    assert model.describe()
    assert model.explain(strange[0]).lines()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_takes_ten_rows_of_one_column(method, preset, tmp_path):
    rows = np.arange(10.0)[:, np.newaxis]
    quick(method, preset=preset).fit(rows, rows[:, 0] > 4).save(tmp_path / "model")
    assert_shares(load_model(tmp_path / "model").beliefs(rows))


def test_takes_a_table_in_which_nothing_varies(method):
    rows = np.ones((10, 1))
    assert_shares(quick(method).fit(rows, np.arange(10) > 4).predict_proba(rows))


def test_the_recorded_seed_gives_the_same_bytes(method, tmp_path):
    first = quick(method, random_state=np.random.RandomState(5)).fit(TABLE, LABELS)
    again = quick(method, random_state=first.model_.card.seed).fit(TABLE, LABELS)
    assert file_bytes(first, tmp_path) == file_bytes(again, tmp_path)


def test_survives_a_file_and_a_pickle(method, tmp_path):
    estimator = fitted(method)
    beliefs = estimator.predict_proba(FRESH)
    estimator.save(tmp_path / "model")
    for model in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(estimator)).model_):
        assert np.array_equal(model.beliefs(FRESH), beliefs)
        assert model.predict(FRESH).tolist() == estimator.predict(FRESH).tolist()
        assert model.describe() == estimator.model_.describe()
        assert model.explain(FRESH[0]) == estimator.explain(FRESH[0])


def test_a_rows_beliefs_do_not_depend_on_its_batch(method):
    wide = {"widths": (64, 32)} if "widths" in QUICK.get(method, ()) else {}  # or they round alike
    estimator, table = quick(method, **wide).fit(TABLE, LABELS), flows(5000, seed=2)[0]
    together = estimator.predict_proba(table)
    for part in (slice(0, 1), slice(17, 20), slice(4001, 5000), slice(None, None, -1)):
        assert estimator.predict_proba(table[part]) == pytest.approx(together[part], abs=1e-12)


@pytest.mark.parametrize(("attack", "cause"), [("flood", "rate"), ("scan", "ports")])
def test_an_explanation_adds_up_and_names_the_planted_cause(method, attack, cause):
    row = FRESH.filter(attack == FRESH_LABELS)[0]
    verdict = fitted(method).explain(row)
    assert (verdict.prediction, verdict.compared_with) == (attack, "normal")
    assert verdict.belief == pytest.approx(fitted(method).predict_proba(row).max())
    total = sum(one.share for one in verdict.causes)
    assert total == pytest.approx(verdict.belief - verdict.typical_belief, abs=1e-5)
    assert verdict.causes[0].feature == cause
    assert float(verdict.causes[0].value) == pytest.approx(row[cause].item())
    assert f"{cause} = " in str(verdict)


class Interrupted(Progress):
    """Asks to stop at the first report."""

    reports = 0

    def report(self, stage, share):
        assert stage
        assert 0 <= share <= 1
        self.reports += 1
        self.is_stopping = True


def test_stopping_early_leaves_a_usable_model(method, tmp_path):
    endless = dict.fromkeys({"rounds", "budget"} & quick(method).get_params().keys(), 100_000)
    progress = Interrupted()
    quick(method, **endless).fit(TABLE, LABELS, progress).save(tmp_path / "model")
    assert bool(endless) <= progress.reports < 500  # a whole search reports thousands of times
    assert_shares(load_model(tmp_path / "model").beliefs(FRESH))


def test_refuses_nonsense_for_each_setting(method):
    for name in quick(method).get_params():
        for value in (-1, "nonsense", float("nan")):
            with pytest.raises(InputError, match=r"^.+\Z"):
                quick(method, **{name: value}).fit(TABLE, LABELS)


def test_predicts_without_the_training_libraries(method, tmp_path):
    is_one_file = len({half.partition(":")[0] for half in METHODS[method]}) == 1
    absent = ["jax", "optax", "pandas", *([] if is_one_file else ["sklearn"])]
    script = f"""
import json, sys
sys.modules.update(dict.fromkeys({absent}))  # importing them now fails
import skyshrike
model, rows = skyshrike.load_model(sys.argv[1]), json.load(sys.stdin)
model.explain(rows[0]), model.describe()
print(json.dumps(model.beliefs(rows).tolist()))
"""
    fitted(method).save(tmp_path / "model")
    command = [sys.executable, "-c", script, tmp_path / "model"]
    printed = subprocess.check_output(command, input=json.dumps(FRESH.rows()), text=True)
    assert json.loads(printed) == pytest.approx(fitted(method).predict_proba(FRESH), abs=1e-6)
