"""Restricted Boltzmann machines, trained by one-step contrastive divergence and stacked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyshrike.methods.nets.backend import jax
from skyshrike.methods.nets.layers import Activation, Array, Layer, sigmoid
from skyshrike.methods.nets.loop import Plan, train
from skyshrike.methods.nets.padding import OFF, pad, pad_layer, trim_layer
from skyshrike.methods.progress import Progress

START_DEVIATION = 0.01


class RBM(NamedTuple):
    """Its energy is -visible_bias.v - layer.bias.h - v'Wh, where W is `layer.weights`."""

    layer: Layer
    visible_bias: np.ndarray

    def hidden(self, visible: Array) -> Array:
        """Each hidden unit's chance of being on."""
        return sigmoid(self.layer(visible))

    def visible(self, hidden: Array) -> Array:
        return sigmoid(hidden @ self.layer.weights.T + self.visible_bias)

    def reconstruction_error(self, visible: np.ndarray) -> float:
        return float(np.mean((self.visible(self.hidden(visible)) - visible) ** 2))


class _State(NamedTuple):
    machine: RBM
    velocity: RBM
    momentum: Array
    key: Array


def stack_rbms(
    inputs: np.ndarray,
    widths: Sequence[int],
    plan: Plan,
    *,
    random: np.random.Generator,
    progress: Progress,
    momentum: float = 0.0,
    activation: Activation = sigmoid,
) -> list[RBM]:
    """Train one machine for each width, each on the `activation` of the one below.

    `inputs` are float32, from 0 to 1.
    """
    machines: list[RBM] = []
    for depth, width in enumerate(widths):
        if machines:
            inputs = activation(machines[-1].layer(inputs))
        weights = random.normal(0, START_DEVIATION, (inputs.shape[1], width)).astype(np.float32)
        layer, input_room = Layer(weights, np.zeros(width, np.float32)), plan.room if depth else 0
        visible_bias = pad(np.zeros(len(weights), np.float32), input_room, OFF)
        start = RBM(pad_layer(layer, input_room, plan.room), visible_bias)
        key = random.integers(2**32, size=2, dtype=np.uint32)
        trained = train(
            _contrast,
            _State(start, jax.tree.map(np.zeros_like, start), np.float32(momentum), key),
            [pad(inputs, input_room)],
            plan,
            random=random,
            progress=progress,
            stage=f"pretraining layer {depth + 1}",
        ).machine
        machines.append(RBM(trim_layer(trained.layer, layer), trained.visible_bias[: len(weights)]))
    return machines


def _contrast(state: _State, rate: Array, seen: Array) -> _State:
    machine = state.machine
    key, draw = jax.random.split(state.key)
    hidden = machine.hidden(seen)
    dreamt = machine.visible(jax.random.bernoulli(draw, hidden).astype(seen.dtype))
    echo = machine.hidden(dreamt)
    change = RBM(
        Layer((seen.T @ hidden - dreamt.T @ echo) / len(seen), (hidden - echo).mean(axis=0)),
        (seen - dreamt).mean(axis=0),
    )
    velocity = jax.tree.map(
        lambda old, new: state.momentum * old + rate * new, state.velocity, change
    )
    return _State(jax.tree.map(jax.numpy.add, machine, velocity), velocity, state.momentum, key)
