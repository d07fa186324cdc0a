"""The restricted Boltzmann machine."""

from itertools import product

import numpy as np
from numpy.testing import assert_allclose

from skyshrike.methods.nets.layers import Layer
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.nets.rbm import RBM, stack_rbms
from skyshrike.methods.progress import Progress

PATTERNS = np.repeat(np.eye(4, dtype=np.float32), 3, axis=1)[np.arange(256) % 4]


def stacked(widths, epochs):
    random, plan = np.random.default_rng(0), Plan(epochs, batch=128, rate=0.5)
    return stack_rbms(PATTERNS, widths, plan, random=random, progress=Progress(), momentum=0.5)


def test_conditionals_match_enumeration_of_the_energy():
    random = np.random.default_rng(0)
    weights, hidden_bias, visible_bias = (random.normal(size=size) for size in [(3, 2), 2, 3])
    visible, hidden = (np.array(list(product([0.0, 1.0], repeat=units))) for units in (3, 2))
    energy = np.array(
        [[-visible_bias @ v - hidden_bias @ h - v @ weights @ h for h in hidden] for v in visible]
    )
    joint = np.exp(-energy)
    machine = RBM(Layer(weights, hidden_bias), visible_bias)
    assert_allclose(machine.hidden(visible), joint @ hidden / joint.sum(axis=1)[:, np.newaxis])
    assert_allclose(machine.visible(hidden), joint.T @ visible / joint.sum(axis=0)[:, np.newaxis])


def test_training_lowers_each_layers_reconstruction_error():
    untrained, trained = stacked([8, 5], epochs=0), stacked([8, 5], epochs=50)
    assert [machine.layer.weights.shape for machine in trained] == [(12, 8), (8, 5)]
    for depth, inputs in enumerate([PATTERNS, trained[0].hidden(PATTERNS)]):
        before = untrained[depth].reconstruction_error(inputs)
        assert trained[depth].reconstruction_error(inputs) < before / 5
