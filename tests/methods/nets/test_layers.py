"""The forward passes, in both libraries."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skyshrike.methods.nets.layers import logits, new_layer, reinforced, relu, sigmoid, softmax
from tests.methods.tables import awkward_flows, quick

SUMS = np.random.default_rng(0).normal(0, 1, (40, 6)) * np.geomspace(0.01, 1e4, 40)[:, np.newaxis]


def test_reinforcement_is_the_formula_and_lies_between_zero_and_one():
    positive = SUMS.clip(0)
    signal = expit(SUMS) + positive / (positive.max(axis=1, keepdims=True) + 1e-8)
    outputs = reinforced(SUMS)
    assert_allclose(outputs, signal / (signal.max(axis=1, keepdims=True) + 1e-8), atol=1e-7)
    assert 0 <= outputs.min() <= outputs.max() <= 1


def test_gradients_are_finite_when_every_sum_is_negative():
    slopes = jax.jit(jax.grad(lambda sums: reinforced(sums).sum()))(jnp.asarray(-np.abs(SUMS)))
    assert np.isfinite(slopes).all()
    assert np.any(slopes)


@pytest.mark.parametrize("activation", [relu, sigmoid, reinforced])
def test_numpy_and_jax_agree(activation):
    random = np.random.default_rng(0)
    layers = [new_layer(*shape, random) for shape in [(20, 30), (30, 10), (10, 3)]]
    inputs = random.random((50, 20), np.float32)
    compiled = jax.jit(logits, static_argnums=1)(layers, activation, inputs)
    assert_allclose(logits(layers, activation, inputs), compiled, atol=1e-5)


@pytest.mark.parametrize("method", ["drl-bwo", "mfsosae"])
def test_prediction_is_the_plain_forward_pass(method):
    model = quick(method, steps=5, epochs=3).fit(*awkward_flows()).model_
    net, table = model.predictor, awkward_flows(seed=1)[0]
    plain = logits(net.layers, net.activation, net.encoding(model.schema.rows(table)))
    assert_allclose(model.beliefs(table), softmax(plain), atol=1e-5)
