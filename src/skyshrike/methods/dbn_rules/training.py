"""Training the teacher: the widths, the stack of RBMs, and the dense classifier on top."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import ceil

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.dbn_rules.coder import Coder
from skyshrike.methods.dbn_rules.network import Network
from skyshrike.methods.dbn_rules.settings import Settings
from skyshrike.methods.dbn_rules.supervision import supervise
from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.nets.layers import activations, new_layer, sigmoid
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.nets.rbm import RBM, stack_rbms
from skyshrike.methods.search import search

BATCH = 300
PRETRAINING_RATE = 0.1
LEAST_WIDTH = 12  # the paper's codes; its rule would leave a narrow table one or two
SEARCHED_LAYERS = range(2, 5)
SEARCH_ROWS = 6000
PARTICLES = 10


def train_network(lesson: Lesson, settings: Settings) -> Network:
    encoding = fit_encoding(
        lesson.rows,
        lesson.schema,
        scaling="range",
        categories="one-hot" if settings.one_hot else "codes",
        logged=settings.logged,
        steps=settings.steps,
    )
    inputs = encoding(lesson.rows)
    widths = _choose_widths(inputs, lesson, settings)
    stack = tuple(machine.layer for machine in _pretrain(inputs, widths, lesson, settings))

    hidden = [settings.hidden_units] * settings.hidden_layers
    sizes = [widths[-1], *hidden, len(lesson.schema.classes)]
    dense = tuple(new_layer(below, above, lesson.random) for below, above in pairwise(sizes))
    plan = Plan(settings.epochs, BATCH, settings.learning_rate, is_annealed=settings.anneal)
    if settings.fine_tune:
        stack, dense = supervise(stack, dense, inputs, lesson, plan, settings.standardise)
    else:
        codes = activations(stack, sigmoid, inputs)[-1]
        _, dense = supervise((), dense, codes, lesson, plan, settings.standardise)
    return Network(Coder(encoding, stack), dense)


def hidden_widths(inputs: int, layers: int, narrowing: int, most: int) -> list[int]:
    """The paper's rule, where `layers` counts the input.

    >>> hidden_widths(41, layers=3, narrowing=7, most=128)
    [34, 12]
    """
    first = min(inputs - narrowing, most)
    return [max(ceil(first / 3**depth), LEAST_WIDTH) for depth in range(layers - 1)]


def _choose_widths(inputs: np.ndarray, lesson: Lesson, settings: Settings) -> list[int]:
    """As set, or else those that reconstruct a sample best."""
    size = inputs.shape[1]
    if not settings.budget:
        return hidden_widths(size, settings.dbn_layers, settings.narrowing, settings.widest)
    sample = Examples(inputs, lesson.labels).sample(SEARCH_ROWS, lesson.random).inputs
    room = max(min(size, settings.widest), LEAST_WIDTH)

    def widths_at(point: Floats) -> list[int]:
        layers = _pick(SEARCHED_LAYERS, point[0])
        narrowing = _pick(range(2 * size // 3 + 1), point[1])
        return hidden_widths(size, layers, narrowing, settings.widest)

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
    plan = Plan(settings.pretraining_epochs, BATCH, PRETRAINING_RATE, room=room)
    return stack_rbms(inputs, widths, plan, random=lesson.random, progress=lesson.progress)
