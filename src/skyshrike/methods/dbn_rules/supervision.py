"""Teaching the dense classifier, and any sigmoid layers below it, from the labels."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from skyshrike.methods.estimator import Lesson
from skyshrike.methods.nets.descent import Loss, cross_entropy, descend
from skyshrike.methods.nets.layers import Array, Layer, activations, logits, relu, sigmoid
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.nets.padding import pad, pad_net, trim_layer

LEAST_DEVIATION = 0.05  # added to each input's, or a rare category would be magnified without bound
ROW_LENGTH = 4.0  # of a usual standardised row, so that one learning rate suits any width


class _Frame(NamedTuple):
    """Adam steps a layer's weights as if the layer read `(inputs - shift) / scale`.

    RBMs need inputs from 0 to 1. Those are all positive, so on a wide table every weight of a unit
    would move the same way, and the unit would saturate within a few steps.
    """

    shift: np.ndarray
    scale: np.ndarray  # [input, 1]

    def enter(self, layer: Layer) -> Layer:
        return Layer(layer.weights * self.scale, layer.bias + self.shift @ layer.weights)

    def leave(self, layer: Layer) -> Layer:
        weights = layer.weights / self.scale
        return Layer(weights, layer.bias - self.shift @ weights)


def supervise(
    stack: Sequence[Layer],
    dense: Sequence[Layer],
    inputs: np.ndarray,
    lesson: Lesson,
    plan: Plan,
    standardise: bool,
) -> tuple[tuple[Layer, ...], tuple[Layer, ...]]:
    """Give `stack` and `dense` trained together. `inputs` has one row for each of the lesson's."""
    layers, inputs = [*stack, *dense], pad(inputs)
    padded = pad_net(layers, 0)
    frames = [_uniform_frame(layer, 0, 1) for layer in padded]
    if standardise:
        frames[0] = _input_frame(inputs)
        for above_sigmoid in range(1, len(stack) + 1):
            frames[above_sigmoid] = _uniform_frame(padded[above_sigmoid], 0.5, 0.5)
    framed, _ = descend(
        _loss(len(stack)),
        list(map(_Frame.enter, frames, padded)),
        frames,
        [inputs, lesson.labels],
        plan,
        random=lesson.random,
        progress=lesson.progress,
        stage="training the classifier",
    )
    trained = tuple(map(trim_layer, map(_Frame.leave, frames, framed), layers))
    return trained[: len(stack)], trained[len(stack) :]


def _uniform_frame(layer: Layer, shift: float, scale: float) -> _Frame:
    inputs = len(layer.weights)
    return _Frame(np.full(inputs, shift, np.float32), np.full((inputs, 1), scale, np.float32))


def _input_frame(inputs: np.ndarray) -> _Frame:
    deviations = inputs.std(axis=0)
    scale = deviations + LEAST_DEVIATION
    scale *= max(float(np.linalg.norm(deviations / scale)), 1) / ROW_LENGTH
    return _Frame(inputs.mean(axis=0), scale[:, np.newaxis])


@cache  # JAX knows a function that it has compiled by its identity
def _loss(stacked: int) -> Loss:
    def loss(
        framed: list[Layer], frames: list[_Frame], inputs: Array, labels: Array
    ) -> tuple[Array, list[_Frame]]:
        layers = list(map(_Frame.leave, frames, framed))
        codes = activations(layers[:stacked], sigmoid, inputs)[-1]
        return cross_entropy(logits(layers[stacked:], relu, codes), labels), frames

    return loss
