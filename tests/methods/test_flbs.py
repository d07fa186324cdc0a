"""FLBS: its steps against independent sums, and what it learns."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import norm
from sklearn.datasets import load_iris, make_blobs
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import minmax_scale

from skyshrike import InputError, load_model
from skyshrike.methods import FLBSClassifier
from skyshrike.methods.flbs.clustering import fuzzy_c_means
from skyshrike.methods.flbs.gate import Gate, memberships
from skyshrike.methods.model_file import save_model
from skyshrike.optimisers import OPTIMISERS
from skyshrike.optimisers.lion import EVALUATIONS_PER_GENERATION
from skyshrike.tables import read_table
from tests.methods.tables import flows

BLOBS, BLOB = make_blobs(300, 4, centers=3, random_state=0)


def chequerboard(seed):
    """No single naive Bayes model beats a coin on it."""
    rows = np.random.default_rng(seed).random((2000, 2))
    return rows, (rows * 4).astype(int).sum(axis=1) % 2


def overlapping(seed=0):
    """Two far groups of rows, in each of which two classes overlap."""
    random = np.random.default_rng(seed)
    group, labels = random.integers(2, size=(2, 600))
    return random.normal(size=(600, 3)) + np.outer(group, [30, 30, 0]) + labels[:, None], labels


def gaussian_nb(rows, labels):
    oracle = GaussianNB(var_smoothing=0).fit(rows, labels)
    oracle.var_ += 1e-4
    return oracle


def benchmark(shared_data, name):
    table = read_table(shared_data / "tables" / name, task="binary")
    return table.features, table.labels.to_numpy()


@pytest.mark.parametrize("fuzzifier", [1.5, 2])
def test_memberships_sum_to_one_and_the_objective_never_rises(fuzzifier):
    objectives = []
    for centres in fuzzy_c_means(BLOBS, 3, fuzzifier, np.random.default_rng(0)):
        distances = cdist(centres, BLOBS, "sqeuclidean")
        shares = memberships(distances, fuzzifier)
        assert shares.sum(axis=0) == pytest.approx(1)
        objectives.append(np.sum(shares**fuzzifier * distances))
    assert 3 < len(objectives) < 100
    assert np.diff(objectives).max() <= 1e-9
    means = [BLOBS[blob == BLOB].mean(axis=0) for blob in range(3)]
    assert cdist(means, centres).min(axis=1).max() < 0.1


def test_the_gate_finds_the_nearest_centres():
    random = np.random.default_rng(0)
    centres, inputs = random.random((37, 9)), random.normal(size=(200, 9)).clip(0, 1)
    nearest, shares = Gate(centres, fuzzifier=2)(inputs.astype(np.float32), 3)
    distances = cdist(inputs, centres, "sqeuclidean")
    assert np.array_equal(nearest, distances.argsort(axis=1)[:, :3])
    pulls = 1 / np.sort(distances, axis=1)[:, :3]
    assert shares == pytest.approx(pulls / pulls.sum(axis=1, keepdims=True), abs=1e-5)


def test_without_the_lion_a_model_is_scikit_learns_gaussian_naive_bayes():
    rows, labels = load_iris(return_X_y=True)
    flbs = FLBSClassifier(preset="paper", clusters=1, nearest=1, budget=0).fit(rows, labels)
    expected = gaussian_nb(minmax_scale(rows), labels).predict_proba(minmax_scale(rows))
    assert flbs.predict_proba(rows) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("clustering", ["fuzzy", "k-means"])
def test_the_papers_baselines_stack_naive_bayes_on_naive_bayes(clustering):
    rows, labels = overlapping()
    scaled, is_far = minmax_scale(rows), rows[:, 0] > 15
    local = [gaussian_nb(scaled[group], labels[group]) for group in (is_far, ~is_far)]
    votes = np.column_stack([model.predict_proba(scaled)[:, 1] for model in local])
    flbs = FLBSClassifier(preset="paper", clustering=clustering, budget=0).fit(rows, labels)
    expected = gaussian_nb(votes, labels).predict_proba(votes)
    assert flbs.predict_proba(rows) == pytest.approx(expected, abs=1e-3)


def test_the_default_averages_weighted_models_by_membership():
    table, labels = flows()
    labels = np.where(np.arange(len(labels)) % 7, labels, "normal")  # so that clusters stay mixed
    model = FLBSClassifier(budget=100).fit(table, labels).model_
    flbs, models = model.predictor, model.predictor.models
    inputs, numbers = flbs.encoding(model.schema.rows(table)), len(flbs.encoding.scaled)
    assert len(models) > 2
    assert np.ptp(models.weights, axis=1).max() > 0.1

    for row, beliefs in zip(inputs[:40], model.beliefs(table), strict=False):
        distances, expected = np.sum((flbs.gate.centres - row) ** 2, axis=1), 0
        for at in distances.argsort()[:2]:
            means, spreads = models.means[at], models.variances[at] ** 0.5
            densities = norm.logpdf(row[:numbers], means[:, :numbers], spreads)
            service = np.log(means[:, numbers + row[numbers:].argmax()] + 1e-3)
            scores = np.column_stack([densities, service]) @ models.weights[at]
            expected += softmax(models.log_priors[at] + scores) / distances[at] ** 2
        assert beliefs == pytest.approx(expected / expected.sum(), abs=1e-3)


def test_the_lion_stays_in_bounds_and_never_lowers_fitness():
    rows, labels = overlapping()
    plain = gaussian_nb(minmax_scale(rows), labels)
    fitnesses = []
    for generations in (0, 1, 10, 20):
        budget = generations * EVALUATIONS_PER_GENERATION
        flbs = FLBSClassifier(preset="paper", clusters=1, nearest=1, budget=budget)
        beliefs = flbs.fit(rows, labels).predict_proba(rows)
        fitnesses.append(np.mean([beliefs[labels == label, label].mean() for label in (0, 1)]))
        tuned = flbs.model_.predictor.models
        assert (np.abs(tuned.means[0] - plain.theta_) <= plain.var_ + 1e-6).all()
        assert (np.abs(tuned.variances[0] / plain.var_ - 1) <= 0.1 + 1e-6).all()
    assert fitnesses == sorted(fitnesses)
    assert fitnesses[-1] > fitnesses[0] + 0.001


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_tuning_discounts_a_feature_that_is_repeated(optimiser):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=4000)
    weak, strong = random.normal(size=(2, 4000)) + np.outer([0.5, 2], labels)
    rows = np.column_stack([weak] * 10 + [strong])
    plain, tuned = (
        FLBSClassifier(clusters=1, logged=False, optimiser=optimiser, budget=budget)
        .fit(rows[:2000], labels[:2000])
        .score(rows[2000:], labels[2000:])
        for budget in (0, 500)
    )
    assert tuned > plain + 0.05


def test_tuning_does_no_harm_where_naive_bayes_is_already_right():
    random = np.random.default_rng(0)
    labels = random.integers(50, size=6000)
    rows = random.normal(0, 0.7, (50, 30))[labels] + random.normal(size=(6000, 30))
    plain, tuned = (
        model.fit(rows[:3000], labels[:3000]).score(rows[3000:], labels[3000:])
        for model in (GaussianNB(), FLBSClassifier(clusters=1))
    )
    assert tuned > plain - 0.02


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_constant_columns_and_single_class_clusters_give_finite_posteriors(preset):
    rows = np.column_stack([BLOBS, np.ones(len(BLOBS))])
    flbs = FLBSClassifier(preset=preset, clusters=3).fit(rows, BLOB)
    assert flbs.score(rows, BLOB) > 0.99
    assert flbs.predict_proba(rows * [1, -50, 1e300, np.nan, 7]).sum(axis=1) == pytest.approx(1)
    # The paper skips every pure cluster, and then fits one model to all the rows.
    assert len(flbs.model_.predictor.models) == {"default": 3, "paper": 1}[preset]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(
    "settings",
    [
        {"clusters": 500, "splitting": False},
        {"clusters": 500, "splitting": False, "clustering": "k-means"},
        {"splitting": True, "clustering": "k-means", "nearest": 500},
        {"categories": "one-hot", "tuning": "moments", "nearest": 0},
        {"categories": "codes", "tuning": "weights", "pooled": False},
        {"fuzzifier": 1.0001, "nearest": 2},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_settings_combine_on_a_table_of_categories_alone(preset, settings):
    table = pl.DataFrame({"port": ["ssh", "web", "dns"] * 20}).with_columns(
        empty=pl.lit(None, pl.String)
    )
    labels = np.where(table["port"] == "ssh", "attack", "normal")
    labels[0] = "normal"
    flbs = FLBSClassifier(preset=preset, budget=20, **settings).fit(table, labels)
    assert flbs.predict(table[3:6]).tolist() == ["attack", "normal", "normal"]
    assert flbs.model_.describe()
    assert flbs.explain(["unseen", "text"]).rules


@pytest.mark.parametrize("clustering", ["fuzzy", "k-means"])
def test_splitting_learns_a_chequerboard(clustering):
    flbs = FLBSClassifier(clustering=clustering, budget=50).fit(*chequerboard(0))
    assert flbs.score(*chequerboard(1)) > 0.88


def test_identical_rows_of_mixed_classes_do_not_stop_the_splitting():
    rows, labels = chequerboard(0)
    rows, labels = np.vstack([rows, np.full((4000, 2), 2.0)]), np.r_[labels, np.arange(4000) % 2]
    assert FLBSClassifier(budget=0).fit(rows, labels).score(*chequerboard(1)) > 0.85


def test_one_row_of_each_class_gives_a_cautious_verdict():
    flbs = FLBSClassifier().fit([[1, 200], [40, 3]], ["dismissed", "confirmed"])
    assert flbs.predict([[2, 150], [30, 5]]).tolist() == ["dismissed", "confirmed"]
    assert flbs.predict_proba([[1, 200]]).max() < 0.9


def test_learns_from_two_dozen_rows(shared_data):
    table, labels = benchmark(shared_data, "nsl-kdd/KDDTrain+_20Percent.txt.gz")
    scores = [
        FLBSClassifier()
        .fit(table[first : first + 24], labels[first : first + 24])
        .score(table[-3000:], labels[-3000:])
        for first in range(0, 240, 24)
    ]
    assert np.mean(scores) > 0.88


def test_the_default_reaches_the_published_accuracy_on_a_fifth_of_nsl_kdd(shared_data):
    table, labels = benchmark(shared_data, "nsl-kdd/KDDTrain+_20Percent.txt.gz")
    flbs = FLBSClassifier().fit(table[:17_600], labels[:17_600])
    assert flbs.score(table[17_600:], labels[17_600:]) > 0.99155


def test_the_papers_grid_averages_what_it_published(shared_data):
    """On a tenth of the paper's 90,000 rows."""
    table, labels = benchmark(shared_data, "kdd99/kddcup.data_10_percent.gz")
    drawn, scores = np.random.default_rng(0).permutation(len(labels)), []
    for rows, clusters, generations in product(range(1800, 9001, 1800), range(2, 6), (10, 20)):
        train, test = train_test_split(drawn[:rows], test_size=0.3, random_state=0)
        budget = generations * EVALUATIONS_PER_GENERATION
        flbs = FLBSClassifier(preset="paper", clusters=clusters, budget=budget)
        scores.append(flbs.fit(table[train], labels[train]).score(table[test], labels[test]))
    assert np.mean(scores) >= 0.8797


def test_speaks_in_named_features_and_original_units():
    table = pl.DataFrame({"bytes": [100.0, 1e6] * 500, "service": ["dns", "ftp"] * 500})
    flbs = FLBSClassifier(clusters=1, budget=0).fit(table, ["normal", "theft"] * 500)
    assert flbs.model_.describe()[1:] == [
        "Cluster 1: 1,000 rows (500 normal, 500 theft)",
        "  bytes: normal has 101, theft has 990,860",
        "  service: normal has 100% dns, theft has 0% dns",
    ]
    verdict, members, size, service = flbs.explain([1e6, "dns"]).rules
    assert verdict == "Cluster 1 (100% of the verdict) says theft, at 100.0%"
    assert members == "  It holds 1,000 rows (500 normal, 500 theft)"
    assert size.startswith("  bytes = 1000000: over 1,000 to 1 for theft")
    assert service.startswith("  service = dns: 6.2 to 1 for normal")

    flbs.set_params(clusters=2).fit(table[1:], (["normal", "theft"] * 500)[1:])
    portrait = flbs.model_.describe()[1]
    assert portrait.startswith("Cluster 1: 500 rows (all theft); near ")
    assert "bytes 1,000,000" in portrait
    assert "service 100% ftp" in portrait


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_refuses_a_file_whose_parts_do_not_fit(preset, tmp_path):
    model = FLBSClassifier(preset=preset, budget=0).fit(*overlapping()).model_
    flbs, models, path = model.predictor, model.predictor.models, tmp_path / "model"
    save_model(model, path)
    assert np.array_equal(load_model(path).beliefs(BLOBS[:, :3]), model.beliefs(BLOBS[:, :3]))
    for change in (
        {"gate": replace(flbs.gate, centres=np.tile(flbs.gate.centres, (2, 1)))},
        {"gate": replace(flbs.gate, fuzzifier=1.0)},
        {"models": replace(models, means=models.means[..., 1:])},
        {"models": replace(models, variances=0 * models.variances)},
        {"models": replace(models, weights=np.nan * models.weights)},
        {"final": models, "nearest": 0},
        {"final": None, "nearest": 0},
    ):
        save_model(replace(model, predictor=replace(flbs, **change)), path)
        with pytest.raises(InputError, match="damaged"):
            load_model(path)
