"""Training the teacher: the widths, the stack of RBMs, and the dense classifier on top."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import ceil

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.dbn_rules.coder import Coder
from skyshrike.methods.dbn_rules.extraction import distinct
from skyshrike.methods.dbn_rules.network import Network
from skyshrike.methods.dbn_rules.settings import Settings
from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.nets.descent import Loss, cross_entropy, descend
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.nets.layers import (
    Array,
    Layer,
    activations,
    logits,
    new_layer,
    relu,
    sigmoid,
)
from skyshrike.methods.nets.loop import LEAST_STEPS, Plan
from skyshrike.methods.nets.padding import pad, pad_net, trim_layer
from skyshrike.methods.nets.rbm import RBM, stack_rbms
from skyshrike.methods.search import search

BATCH = 300
PRETRAINING_RATE = 0.1
LEAST_WIDTH = 12  # the paper's codes; its rule would leave a narrow table one or two
SEARCHED_LAYERS = range(2, 5)
SEARCH_ROWS = 6000
PARTICLES = 10


def train_network(lesson: Lesson, settings: Settings) -> Network:
    rows, labels = lesson.rows, lesson.labels
    if settings.distinct:
        firsts, _ = distinct(np.column_stack([rows, labels]))
        rows, labels = rows[firsts], labels[firsts]
    encoding = fit_encoding(
        rows,
        lesson.schema,
        scaling="range",
        categories="one-hot" if settings.one_hot else "codes",
        logged=settings.logged,
    )
    examples = Examples(encoding(rows), labels)
    widths = _choose_widths(examples, lesson, settings)
    stack = [machine.layer for machine in _pretrain(examples.inputs, widths, lesson, settings)]
    sizes = (
        widths[-1],
        *[settings.hidden_units] * settings.hidden_layers,
        len(lesson.schema.classes),
    )
    dense = [new_layer(*pair, lesson.random) for pair in pairwise(sizes)]
    if settings.fine_tune:
        stack, dense = _classify(stack, dense, examples, lesson, settings)
    else:
        codes = Examples(activations(stack, sigmoid, examples.inputs)[-1], labels)
        _, dense = _classify([], dense, codes, lesson, settings)
    return Network(Coder(encoding, tuple(stack)), tuple(dense))


def hidden_widths(inputs: int, layers: int, narrowing: int, most: int) -> list[int]:
    """The paper's rule, where `layers` counts the input.

    >>> hidden_widths(41, layers=3, narrowing=7, most=128)
    [34, 12]
    """
    first = min(inputs - narrowing, most)
    return [max(ceil(first / 3**depth), LEAST_WIDTH) for depth in range(layers - 1)]


def _choose_widths(examples: Examples, lesson: Lesson, settings: Settings) -> list[int]:
    """As set, or else those that reconstruct a sample best."""
    size = examples.inputs.shape[1]
    if not settings.budget:
        return hidden_widths(size, settings.dbn_layers, settings.narrowing, settings.max_width)
    sample = examples.sample(SEARCH_ROWS, lesson.random).inputs
    room = max(min(size, settings.max_width), LEAST_WIDTH)

    def widths_at(point: Floats) -> list[int]:
        layers = _pick(SEARCHED_LAYERS, point[0])
        narrowing = _pick(range(2 * size // 3 + 1), point[1])
        return hidden_widths(size, layers, narrowing, settings.max_width)

    @cache  # many points give the same widths
    def error(*widths: int) -> float:
        machines = _pretrain(sample, widths, lesson, settings, room)
        seen = activations([machine.layer for machine in machines], sigmoid, sample)
        return float(np.mean(list(map(RBM.reconstruction_error, machines, seen))))

    best = search(
        lambda points: [error(*widths_at(point)) for point in points],
        2,
        optimiser=settings.optimiser,
        budget=settings.budget,
        random=lesson.random,
        progress=lesson.progress,
        stage="choosing the widths",
        population=PARTICLES,
    )
    return widths_at(best)


def _pick(choices: range, share: float) -> int:
    return choices[min(int(share * len(choices)), len(choices) - 1)]


def _pretrain(
    inputs: np.ndarray, widths: Sequence[int], lesson: Lesson, settings: Settings, room: int = 0
) -> list[RBM]:
    plan = Plan(settings.pretrain_epochs, BATCH, PRETRAINING_RATE, room=room)
    return stack_rbms(inputs, widths, plan, random=lesson.random, progress=lesson.progress)


def _classify(
    stack: list[Layer], dense: list[Layer], examples: Examples, lesson: Lesson, settings: Settings
) -> tuple[list[Layer], list[Layer]]:
    """Train sigmoid layers and the ReLU layers above them together."""
    steps = max(ceil(len(examples.labels) / BATCH), LEAST_STEPS)
    epochs = max(settings.epochs, ceil(settings.least_steps / steps))
    padded, _ = descend(
        _loss(len(stack)),
        pad_net([*stack, *dense], 0),
        None,
        [pad(examples.inputs), examples.labels],
        Plan(epochs, BATCH, settings.learning_rate, is_annealed=settings.annealed),
        random=lesson.random,
        progress=lesson.progress,
        stage="training the classifier",
    )
    trained = list(map(trim_layer, padded, [*stack, *dense]))
    return trained[: len(stack)], trained[len(stack) :]


@cache  # JAX knows a function that it has compiled by its identity
def _loss(stacked: int) -> Loss:
    def loss(layers: Sequence[Layer], _: None, inputs: Array, labels: Array) -> tuple[Array, None]:
        codes = activations(layers[:stacked], sigmoid, inputs)[-1]
        return cross_entropy(logits(layers[stacked:], relu, codes), labels), None

    return loss
