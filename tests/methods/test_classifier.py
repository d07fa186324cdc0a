"""EBRBClassifier, beyond what every method promises."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import ShuffleSplit, cross_val_score, train_test_split

from skyshrike.errors import InputError
from skyshrike.methods import EBRBClassifier
from skyshrike.optimisers import OPTIMISERS
from tests.methods.published import GOLDEN, PAPER, uav_table
from tests.methods.tables import awkward_flows, flows

WINE = load_wine(return_X_y=True)


def rule_base(estimator):
    return estimator.model_.predictor.rule_base


def squared_error(estimator, rows, labels):
    return np.mean((estimator.predict_proba(rows) - (labels[:, None] == estimator.classes_)) ** 2)


def test_ten_classes_take_eleven_rules():
    digits = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = EBRBClassifier(budget=0).fit(*digits[::2])
    assert model.score(*digits[1::2]) > 0.92
    assert len(rule_base(model).rules) == 11


def test_more_classes_than_groups():
    labels = np.repeat(np.arange(70), np.where(np.arange(70) < 6, 1, 5))
    table = pl.DataFrame({"name": labels.astype(str)})
    predicted = EBRBClassifier(budget=20).fit(table, labels).predict(table)
    assert np.array_equal(predicted[6:], labels[6:])


def test_finds_a_band_a_category_and_a_gap_in_a_wide_table():
    random = np.random.default_rng(0)
    size, service = random.uniform(0, 1500, 2000), random.choice(list("abcdef"), 2000)
    delay = random.choice([1.0, 2.0, np.nan], 2000)
    labels = (abs(size - 700) < 250) & np.isin(service, list("ace")) | np.isnan(delay)
    table = pl.DataFrame(random.random((2000, 200))).with_columns(
        size=size, service=service, delay=delay
    )
    model = EBRBClassifier(group_size=2).fit(table[:1500], labels[:1500])
    assert model.score(table[1500:], labels[1500:]) > 0.96
    used = {table.columns[one.column] for one in model.model_.predictor.indicators}
    assert len(used) == 4
    assert used > {"size", "service", "delay"}


def test_thinning_keeps_a_rare_class_and_the_class_shares():
    labels = np.repeat(["common", "less", "rare"], [4000, 1000, 5])
    rows = (labels == "rare").astype(float)[:, np.newaxis]
    model = EBRBClassifier(max_rows=100).fit(rows, labels)
    assert model.predict([[1.0]]) == ["rare"]
    assert model.predict_proba([[0.0]])[0] == pytest.approx([0.8, 0.2, 0], abs=0.05)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_every_optimiser_improves_on_the_papers_random_start(optimiser):
    first, tuned = (
        EBRBClassifier(preset="paper", optimiser=optimiser, budget=budget).fit(*WINE)
        for budget in (0, 300)
    )
    assert squared_error(tuned, *WINE) < squared_error(first, *WINE)


def test_the_search_improves_on_the_draft():
    first, tuned = EBRBClassifier(budget=0).fit(*WINE), EBRBClassifier().fit(*WINE)
    assert squared_error(tuned, *WINE) < squared_error(first, *WINE)


def test_rules_and_traces_speak_in_the_tables_names_and_units():
    table = pl.DataFrame({"bytes": [40, 40, 1500, 1500], "service": ["dns", "dns", "rtp", "rtp"]})
    model = EBRBClassifier(budget=0).fit(table, ["normal", "normal", "drone", "drone"])
    described, traced = "\n".join(model.model_.describe()), model.explain(table[3]).rules
    both = "evidence of drone (A) is strong and evidence of drone (B) is strong -> drone 100.0%"
    assert both in described
    assert "% at 40, " in described
    assert "% at rtp, " in described
    assert traced[1].endswith(both)
    assert any(line.startswith("  service = rtp votes ") for line in traced)


def test_the_papers_columns_get_its_printed_start():
    rows = [case["input"] for case in GOLDEN["end_to_end"]]
    table = pl.DataFrame(rows, PAPER["feature_names"], orient="row")
    start = rule_base(EBRBClassifier(preset="paper", budget=0).fit(table, np.arange(10) % 2))
    assert len(start.rules) == 20
    assert sum(part.size for part in start.parameters()) == 80
    for group, printed in zip(start.groups, PAPER["groups"], strict=True):
        assert [(one.name, list(one.references), one.weight) for one in group.features] == [
            (one["name"], one["reference_values"], one["initial_weight"])
            for one in printed["indicators"]
        ]


def test_the_papers_form_on_new_data():
    even, tied = np.arange(13.0), np.array([0.0] * 10 + [1, 2, 3])
    table = pl.DataFrame({"even": even, "constant": 1.0, "tied": tied, "last": 2 * even})
    first, second = rule_base(EBRBClassifier(preset="paper", budget=0).fit(table, even > 6)).groups
    assert [one.references for one in first.features] == [(0, 4, 8, 12), (0, 1, 2, 3)]
    assert [one.references for one in second.features] == [(0, 6, 12, 18, 24)]
    variations = np.array([even.std() / even.mean(), tied.std() / tied.mean()])
    assert [one.weight for one in first.features] == pytest.approx(variations / variations.sum())


def test_the_papers_form_keeps_the_most_telling_columns_of_an_awkward_table():
    table, labels = awkward_flows()
    narrow = EBRBClassifier(preset="paper", group_size=1, budget=0).fit(table, labels)
    assert [group.features[0].name for group in rule_base(narrow).groups] == ["rate", "ports"]
    model = EBRBClassifier(preset="paper", budget=50).fit(table, labels).model_
    assert "very low at dns" in "\n".join(model.describe())
    verdict = model.explain(table.clear(1))
    assert verdict.rules[0] == "No rule fired."
    assert list(verdict.beliefs.values()) == [0.25] * 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"group_size": 33}, "group_size must not be 33"),
        ({"step": 0}, "step must not be 0"),
        ({"drafting": "publish"}, "did you mean 'published'"),
        ({"optimiser": "cma-es"}, "did you mean 'p-cma-es'"),
    ],
)
def test_refuses_unusable_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        EBRBClassifier(**settings).fit(*flows())


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_ten_retrainings_on_the_papers_table(shared_data, preset):
    rows, labels = uav_table(shared_data, "data_tr")
    table = pl.DataFrame(rows, PAPER["feature_names"], orient="row")
    splits = ShuffleSplit(10, train_size=0.7, random_state=0)
    assert cross_val_score(EBRBClassifier(preset=preset), table, labels, cv=splits).mean() >= 0.995


@pytest.mark.parametrize(("number", "least"), [(3, 0.995), (4, 0.9995), (5, 0.995)])
def test_the_uav_tables_on_their_own_splits(shared_data, number, least):
    model = EBRBClassifier().fit(*uav_table(shared_data, "data_tr", number))
    assert model.score(*uav_table(shared_data, "data_te", number)) >= least
