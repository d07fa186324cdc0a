import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skyshrike.errors import InputError
from skyshrike.methods import EBRBClassifier
from skyshrike.methods.model_file import load_model
from tests.methods.published import uav_table

WINE = load_wine()


def quick(**settings):
    return EBRBClassifier(**{"generations": 5} | settings)


# The array API check skips itself unless SciPy is started in a special mode.
@parametrize_with_checks([quick()])
def test_follows_scikit_learn(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_three_classes_in_a_searched_pipeline(tmp_path):
    grid = {"ebrbclassifier__n_grades": np.array([2, 4])}
    search = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=3)
    assert search.fit(WINE.data, WINE.target).best_score_ > 0.9
    search.best_estimator_[-1].save(tmp_path / "best")
    assert load_model(tmp_path / "best").card.settings["n_grades"] in (2, 4)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_give_the_same_model_in_named_features(frame):
    table = frame(dict(zip(WINE.feature_names, WINE.data.T, strict=True)))
    named, numbered = quick().fit(table, WINE.target), quick().fit(WINE.data, WINE.target)
    assert np.array_equal(named.predict_proba(table), numbered.predict_proba(WINE.data))
    assert "proline = 1065" in str(named.explain(table[:1]))


def test_finds_the_signal_among_awkward_columns():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400)
    signal = -1e-12 * (labels + random.normal(0, 0.1, 400))
    signal[:10] = np.nan
    awkward = [
        random.choice(values, 400)
        for values in ([7], [np.nan], [0.3, 0.1 + 0.2], [0, 1], [0, 1, np.inf], [-1e308, 0, 1e308])
    ]
    rows = np.column_stack([*awkward, signal])
    model = EBRBClassifier().fit(rows[:300], labels[:300])
    assert model.score(rows[300:], labels[300:]) > 0.97
    used = {feature.name for group in model.rule_base_.groups for feature in group.features}
    assert used == {"x3", "x4", "x6"}


def test_a_row_with_nothing_known_gets_the_class_shares():
    beliefs = quick().fit(WINE.data, WINE.target).predict_proba([[np.nan] * 13])
    assert beliefs[0] == pytest.approx(np.bincount(WINE.target) / len(WINE.target))


def test_the_recorded_seed_repeats_an_unseeded_fit():
    first = quick(random_state=None, max_samples=50).fit(WINE.data, WINE.target)
    again = quick(random_state=first.seed_, max_samples=50).fit(WINE.data, WINE.target)
    assert first.rule_base_ == again.rule_base_


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_grades": 1}, "n_grades"),
        ({"step": 0}, "step"),
        ({"n_groups": 9}, "number of rules"),
        ({"n_groups": 5}, "parameters to tune"),
    ],
)
def test_refuses_unusable_settings(settings, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**settings).fit(WINE.data, WINE.target)


def test_refuses_a_table_in_which_nothing_varies():
    with pytest.raises(InputError, match="every column is constant"):
        quick().fit(np.ones((4, 2)), [0, 1, 0, 1])


def test_ten_retrainings_on_the_papers_table(shared_data):
    splits = ShuffleSplit(10, train_size=0.7, random_state=0)
    scores = cross_val_score(EBRBClassifier(), *uav_table(shared_data, "data_tr"), cv=splits)
    assert scores.mean() >= 0.995
