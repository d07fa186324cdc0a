"""MFSOSAE-ID: selection, the autoencoders, and UNSW-NB15."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skyshrike.methods import MFSOSAEClassifier
from skyshrike.methods.mfsosae.autoencoder import stack_autoencoders
from skyshrike.methods.mfsosae.normalised import Normalised
from skyshrike.methods.mfsosae.settings import PAPER
from skyshrike.methods.nets.layers import Layer, relu
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.progress import Progress
from skyshrike.tables import read_table

BARELY_TRAINED = {"budget": 0, "widths": (8,), "pretraining_epochs": 0, "epochs": 1, "steps": 0}


@pytest.fixture(scope="module")
def unsw(shared_data):
    return read_table(shared_data / "tables/unsw-nb15/UNSW_NB15_82332-rows.csv.gz", task="category")


def selected(estimator):
    return {line.strip() for line in estimator.model_.describe()[2:]}


def planted():
    rows = np.random.default_rng(0).integers(0, 4, (800, 20))
    return rows, (rows[:, [2, 9, 17]] > 1) @ [1, 2, 4]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("selector", ["moth-search", "moth-flame"])
def test_selection_keeps_three_planted_columns_among_twenty(selector, preset):
    settings = BARELY_TRAINED | {"preset": preset, "selector": selector, "selection_budget": 200}
    kept = selected(MFSOSAEClassifier(**settings).fit(*planted()))
    assert kept >= {"x2", "x9", "x17"}
    assert len(kept) <= 10


def test_selection_is_never_empty():
    rows, labels = np.ones((200, 1)), np.arange(200) % 2
    for seed in range(5):  # the lone moth often lands on the empty mask
        settings = BARELY_TRAINED | {"selection_budget": 1, "preset": "paper"}
        assert selected(MFSOSAEClassifier(random_state=seed, **settings).fit(rows, labels)) == {
            "x0"
        }


def test_without_selection_every_feature_stays():
    estimator = MFSOSAEClassifier(selection_budget=0, **BARELY_TRAINED).fit(*planted())
    assert estimator.model_.describe()[1] == "Features selected, 20 of 20:"


def test_the_papers_search_spans_the_specified_ranges():
    tried = [
        PAPER.turned_to([dial.value(position) for dial in PAPER.dials()])
        for position in np.linspace(0, 1, 20)
    ]
    assert {settings.batch for settings in tried} == {64, 128, 256, 512}
    assert (tried[0].widths, tried[-1].widths) == ((16,) * 3, (256,) * 3)


def test_pretraining_lowers_reconstruction_loss_and_strangers_stand_out():
    random = np.random.default_rng(0)
    usual = (random.normal(size=(512, 2)) @ random.normal(size=(2, 12))).astype(np.float32)

    def loss(epochs, inputs):
        plan, random = Plan(epochs, 128, 0.02), np.random.default_rng(1)
        outer, inner = stack_autoencoders(usual, [10, 8], plan, random=random, progress=Progress())
        codes = relu(inner.encoder(relu(outer.encoder(inputs))))
        return np.mean((outer.decoder(inner.decoder(codes)) - inputs) ** 2)

    trained = loss(40, usual)
    assert trained < loss(0, usual) / 10
    assert trained < loss(40, random.permuted(usual, axis=0)) / 10


def test_folded_and_unfolded_layers_agree():
    random = np.random.default_rng(0)
    inputs, weights = (random.normal(1, 2, shape).astype(np.float32) for shape in [(64, 5), (5, 7)])
    bias, gain = random.normal(size=(2, 7)).astype(np.float32)
    normalised = Normalised(Layer(weights, bias), gain)
    unfolded, moments = normalised.on_batch(inputs, normalised.new_moments())
    assert_allclose(
        unfolded, StandardScaler().fit_transform(inputs @ weights) * gain + bias, atol=1e-5
    )
    assert_allclose(normalised.folded(moments)(inputs), unfolded, atol=1e-5)


def test_identical_rows_cap_the_accuracy_below_the_published_figure(unsw):
    counts = unsw.features.with_columns(truth=unsw.labels).group_by(pl.all()).len()
    commonest = counts.group_by(unsw.features.columns).agg(pl.max("len"))["len"]
    assert commonest.sum() / len(unsw.labels) == pytest.approx(0.9360, abs=5e-5)


def test_beats_logistic_regression_on_half_the_features(unsw):
    rows, held_rows, labels, held_labels = train_test_split(
        unsw.features, unsw.labels.to_numpy(), train_size=15_000, test_size=10_000, random_state=0
    )
    ours = MFSOSAEClassifier(budget=0, selection_budget=30).fit(rows, labels)
    assert len(ours.model_.schema.names) == 42
    assert not {"id", "label"} & set(ours.model_.schema.names)
    assert len(selected(ours)) <= 21

    one_hot = (OneHotEncoder(handle_unknown="ignore"), ["proto", "service", "state"])
    encoder = make_column_transformer(one_hot, remainder=StandardScaler())
    baseline = make_pipeline(encoder, LogisticRegression(max_iter=500, tol=1e-3)).fit(rows, labels)
    assert ours.score(held_rows, held_labels) > baseline.score(held_rows, held_labels) + 0.02
