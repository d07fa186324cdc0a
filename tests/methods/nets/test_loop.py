"""The training loop, and the padding that lets it be compiled once."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skyshrike.methods.nets.descent import fit_classifier
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.nets.layers import new_layer, reinforced, relu
from skyshrike.methods.nets.loop import RUN_STEPS, Plan, train
from skyshrike.methods.progress import Progress

ROWS = 1000
PLAN = Plan(epochs=10, batch=10, rate=1.0)  # 100 steps an epoch


def tally(state, rate, rows):
    visits, rates = state
    return visits.at[rows].add(1), rates + rate


def tallied(plan=PLAN, is_stopping=False, judge=None):
    start, progress = (np.zeros(ROWS, np.int32), np.float32(0)), Progress(is_stopping=is_stopping)
    shared = {"random": np.random.default_rng(0), "progress": progress, "stage": "counting"}
    return train(tally, start, [np.arange(ROWS)], plan, judge=judge, **shared)


def test_an_epoch_visits_every_row_once():
    visits, rates = tallied()
    assert (set(visits), rates) == ({10}, 1000)


def test_annealing_halves_the_mean_rate():
    assert tallied(replace(PLAN, is_annealed=True))[1] == pytest.approx(500, abs=1)


def test_early_stopping_keeps_the_best_epoch():
    losses = iter([5, 3, np.nan, 2, 2, 4, 0])
    visits, _ = tallied(replace(PLAN, patience=2), judge=lambda _: next(losses))
    assert (set(visits), list(losses)) == ({4}, [0])


def test_a_request_to_stop_is_heard_after_one_run():
    assert tallied(is_stopping=True)[1] == RUN_STEPS


@pytest.mark.parametrize("activation", [relu, reinforced])
def test_a_padded_net_learns_what_the_net_itself_does(activation):
    def trained(room):
        random = np.random.default_rng(0)
        inputs = random.random((64, 16), np.float32)
        layers = [new_layer(*shape, random) for shape in [(16, 16), (16, 16), (16, 2)]]
        examples, plan = Examples(inputs, np.arange(64) % 2), Plan(2, 32, 0.01, room=room)
        return fit_classifier(
            layers, activation, examples, plan, random=random, progress=Progress()
        )

    for tight, padded in zip(trained(0), trained(48), strict=True):
        assert_allclose(padded.weights, tight.weights, atol=1e-4)


def test_a_split_is_stratified_and_leaves_rare_classes_to_train_on():
    labels = np.repeat([0, 1, 2], [300, 99, 1])
    rest, held = Examples(np.arange(400), labels).split(0.1, np.random.default_rng(0))
    assert np.bincount(held.labels).tolist() == [30, 9]
    assert sorted([*rest.inputs, *held.inputs]) == list(range(400))
