"""Gradient descent with Adam, and the classifier that it trains."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from skyshrike.methods.nets.backend import jax, optax
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.nets.layers import Activation, Array, Layer, logits
from skyshrike.methods.nets.loop import Plan, train
from skyshrike.methods.nets.padding import pad, pad_net, trim_layer
from skyshrike.methods.progress import Progress

# loss(parameters, statistics, *batch) gives its value and the new running statistics.
Loss: TypeAlias = Callable[..., tuple[Array, Any]]

_ADAM = optax.scale_by_adam()


def descend(
    loss: Loss,
    parameters: Any,
    statistics: Any,
    tables: Sequence[np.ndarray],
    plan: Plan,
    *,
    random: np.random.Generator,
    progress: Progress,
    stage: str,
    judge: Callable[[Any, Any], float] | None = None,
) -> tuple[Any, Any]:
    """Give the trained parameters and statistics. `judge` takes the same pair."""
    moments = jax.tree.map(  # made in NumPy, since JAX would compile each array of zeros
        lambda like: np.zeros(like.shape, like.dtype), jax.eval_shape(_ADAM.init, parameters)
    )
    return train(
        _adam_step(loss),
        (parameters, statistics, moments),
        tables,
        plan,
        random=random,
        progress=progress,
        stage=stage,
        judge=None if judge is None else lambda state: judge(*state[:2]),
    )[:2]


def fit_classifier(
    layers: Sequence[Layer],
    activation: Activation,
    training: Examples,
    plan: Plan,
    *,
    random: np.random.Generator,
    progress: Progress,
    validation: Examples | None = None,
) -> tuple[Layer, ...]:
    """Train `layers`, the last of which has a unit for each class, by cross-entropy."""

    def trimmed(padded: Sequence[Layer]) -> tuple[Layer, ...]:
        return tuple(map(trim_layer, padded, layers))

    def judge(held: Examples, padded: Sequence[Layer], _: None) -> float:
        return held.loss(trimmed(padded), activation)

    trained, _ = descend(
        _classifier_loss(activation),
        pad_net(layers, plan.room),
        None,
        [pad(training.inputs), training.labels],
        plan,
        random=random,
        progress=progress,
        stage="training the classifier",
        judge=None if validation is None else partial(judge, validation),
    )
    return trimmed(trained)


def cross_entropy(scores: Array, labels: Array) -> Array:
    return optax.softmax_cross_entropy(scores, jax.nn.one_hot(labels, scores.shape[1])).mean()


@cache  # JAX knows a function that it has compiled by its identity
def _classifier_loss(activation: Activation) -> Loss:
    def loss(layers: Sequence[Layer], _: None, inputs: Array, labels: Array) -> tuple[Array, None]:
        return cross_entropy(logits(layers, activation, inputs), labels), None

    return loss


@cache
def _adam_step(loss: Loss) -> Callable[..., Any]:
    def step(state: Any, rate: Array, *batch: Array) -> Any:
        parameters, statistics, moments = state
        slopes, statistics = jax.grad(loss, has_aux=True)(parameters, statistics, *batch)
        moves, moments = _ADAM.update(slopes, moments)
        return optax.tree.add_scale(parameters, -rate, moves), statistics, moments

    return step
