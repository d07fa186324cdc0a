"""The four steps of inference as kernels: match, condense, activate, combine.

Rows go through in tiles, one row a lane. The grades of all features lie end to end in one
array, as do the grades of all groups; `Layout` says where each begins.
"""

import math
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import inline, kernel, step
from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.ebrb.reasoning import absorb, conclude, fill, forget, normalise

ANY_GRADE = -1
TILE_ROWS = 256  # long enough to repay each loop's set-up, short enough to stay in cache
VECTOR_LANES = 16  # what one turn of an unrolled vector loop takes


class Layout(NamedTuple):
    """What tuning leaves alone. Item i spans `starts[i]` to `starts[i + 1]`."""

    columns: Integers  # the column that each feature reads
    references: Floats
    reference_starts: Integers  # by feature
    feature_starts: Integers  # by group
    grade_starts: Integers  # by group
    conditions: Integers  # [rule, group]: an index among all groups' grades, or ANY_GRADE
    otherwise: Floats  # by class; empty if left-over activation is dropped


class Parameters(NamedTuple):
    """What tuning changes. For a population, each array has one more axis in front."""

    feature_weights: Floats
    group_weights: Floats
    rule_weights: Floats
    rule_beliefs: Floats  # [rule, class]


class Tile(NamedTuple):
    """The working of one tile of rows. The last axis is the lane."""

    matches: Floats  # by reference
    known: Floats  # by feature: 1, or 0 where it is missing
    outputs: Floats  # by group: its expected grade, counting from 0
    grades: Floats  # how far each group's output matches each of its grades
    activations: Floats  # by rule, then `otherwise`
    masses: Floats  # after `judge`, the first rows hold the belief in each class
    beliefs: Floats  # scratch
    weights: Floats  # scratch


def starts(lengths: list[int]) -> Integers:
    """Where each item begins when they lie end to end, and where the last ends."""
    return np.cumsum([0, *lengths])


def new_tile(layout: Layout, classes: int, rows: int) -> Tile:
    lanes = 1
    if rows > 1:  # tiles of equal width, so that the last is not mostly padding
        lanes = VECTOR_LANES * math.ceil(rows / math.ceil(rows / TILE_ROWS) / VECTOR_LANES)
    rules, groups = layout.conditions.shape
    grades = layout.grade_starts[-1]
    return Tile(
        matches=np.empty((len(layout.references), lanes)),
        known=np.empty((len(layout.columns), lanes)),
        outputs=np.empty((groups, lanes)),
        grades=np.empty((grades, lanes)),
        activations=np.empty((rules + 1, lanes)),
        masses=np.empty((max(grades, classes) + 1, lanes)),
        beliefs=np.empty((classes, lanes)),
        weights=np.empty(lanes),
    )


@kernel
def infer(layout: Layout, parameters: Parameters, rows: Floats, tile: Tile, out: Floats) -> None:
    """Write each row's belief in each class to `out`."""
    lanes = len(tile.weights)
    for first in range(0, len(rows), lanes):
        match(layout, rows[first : first + lanes], tile)
        judge(layout, parameters, tile)
        beliefs = out[first : first + lanes]
        for lane in range(len(beliefs)):
            for label in range(out.shape[1]):
                beliefs[lane, label] = tile.masses[label, lane]


@step
def match(layout: Layout, rows: Floats, tile: Tile) -> None:
    """Share one unit of belief between the references on either side of each value."""
    for feature in range(len(layout.columns)):
        start, end = layout.reference_starts[feature], layout.reference_starts[feature + 1]
        for reference in range(start, end):
            fill(tile.matches[reference], 0.0)
        fill(tile.known[feature], 0.0)
        for lane in range(len(rows)):
            value = rows[lane, layout.columns[feature]]
            if value == value:
                lower, share = _locate(layout.references[start:end], value)
                tile.matches[start + lower, lane] = 1.0 - share
                tile.matches[start + lower + 1, lane] = share
                tile.known[feature, lane] = 1.0


@inline
def _locate(references: Floats, value: float) -> tuple[int, float]:
    """Find the step that holds `value` and how far along it lies, rising or falling."""
    for lower in range(len(references) - 1):
        share = (value - references[lower]) / (references[lower + 1] - references[lower])
        if share <= 1.0:
            return lower, share if share > 0.0 else 0.0
    return len(references) - 2, 1.0


@inline
def judge(layout: Layout, parameters: Parameters, tile: Tile) -> None:
    """Go from matched features to class beliefs."""
    for group in range(len(tile.outputs)):
        grades = tile.grades[layout.grade_starts[group] : layout.grade_starts[group + 1]]
        _condense(layout, parameters.feature_weights, group, tile)
        _grade(tile.outputs[group], parameters.group_weights[group], grades)
    _activate(layout, parameters.rule_weights, tile)
    _combine(parameters.rule_beliefs, layout.otherwise, tile)


@step
def _condense(layout: Layout, feature_weights: Floats, group: int, tile: Tile) -> None:
    """Reduce a group's features to one expected grade; NaN if all are missing."""
    grades = layout.grade_starts[group + 1] - layout.grade_starts[group]
    masses, output = tile.masses[: grades + 1], tile.outputs[group]
    forget(masses)
    for feature in range(layout.feature_starts[group], layout.feature_starts[group + 1]):
        fill(tile.weights, feature_weights[feature])
        _multiply(tile.weights, tile.known[feature])
        absorb(masses, tile.weights, tile.matches[layout.reference_starts[feature] :])
    conclude(masses)
    fill(output, 0.0)
    for grade in range(grades):
        for lane in range(len(output)):
            output[lane] += grade * masses[grade, lane]


@step
def _grade(output: Floats, exponent: float, grades: Floats) -> None:
    """Match a group's output to its grades. A missing output matches none."""
    for grade in range(len(grades)):
        for lane in range(len(output)):
            nearness = 1.0 - abs(output[lane] - grade)
            grades[grade, lane] = nearness if nearness > 0.0 else 0.0
        if exponent != 1.0:
            for lane in range(len(output)):
                if grades[grade, lane] > 0.0:
                    grades[grade, lane] **= exponent


@step
def _activate(layout: Layout, rule_weights: Floats, tile: Tile) -> None:
    left_over = tile.activations[-1]
    fill(left_over, 1.0 if len(layout.otherwise) else 0.0)
    for rule in range(len(rule_weights)):
        activation, weight = tile.activations[rule], rule_weights[rule]
        fill(activation, 1.0)
        for group in range(len(tile.outputs)):
            if layout.conditions[rule, group] != ANY_GRADE:
                _multiply(activation, tile.grades[layout.conditions[rule, group]])
        for lane in range(len(activation)):
            rest = left_over[lane] - activation[lane]
            left_over[lane] = rest if rest > 0.0 else 0.0
            activation[lane] *= weight
    normalise(tile.activations, tile.weights)


@step
def _combine(rule_beliefs: Floats, otherwise: Floats, tile: Tile) -> None:
    masses = tile.masses[: len(tile.beliefs) + 1]
    forget(masses)
    for rule in range(len(rule_beliefs) + (len(otherwise) > 0)):
        beliefs = rule_beliefs[rule] if rule < len(rule_beliefs) else otherwise
        for label in range(len(beliefs)):
            fill(tile.beliefs[label], beliefs[label])
        absorb(masses, tile.activations[rule], tile.beliefs)
    conclude(masses)


@inline
def _multiply(lanes: Floats, factors: Floats) -> None:
    for lane in range(len(lanes)):
        lanes[lane] *= factors[lane]
