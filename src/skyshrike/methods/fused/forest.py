"""Boosted trees as arrays, evaluated without LightGBM and without branches.

A tree's leaves are bits, from left to right. Every split is tested for many rows at once, and one
that sends a row right clears the leaves on its left. The lowest bit that stays is the row's leaf
(Lucchese et al., QuickScorer, 2015).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from skyshrike.kernels.jit import inline, kernel
from skyshrike.methods.arrays import Floats, Integers, as_floats, check_within
from skyshrike.methods.fused.lanes import LANES, new_lanes
from skyshrike.methods.schema import MOST_CATEGORIES

MOST_LEAVES = 32
ALL_LEAVES, LAST_LEAF = (1 << MOST_LEAVES) - 1, 1 << MOST_LEAVES - 1
# A split's test, where it is not the number of a set of categories.
ABOVE, ABOVE_OR_MISSING = -1, -2


@dataclass(frozen=True)
class Forest:
    """The trees take turns among the outputs. Their splits stand one after another."""

    outputs: int
    leaves: np.ndarray  # float32 [tree, MOST_LEAVES]
    ends: Integers  # of each tree's splits
    columns: np.ndarray  # int32
    tests: np.ndarray  # int32; what sends a row right
    thresholds: Floats
    survivors: np.ndarray  # uint32; the leaves that remain for a row that goes right
    left_sets: np.ndarray  # uint8 [set, category / 8]; bits of the categories that go left

    def scores(self, rows: Floats) -> Floats:
        """Give [row, output], in log-odds."""
        scores = np.zeros((len(rows), self.outputs))
        splits = self.columns, self.tests, self.thresholds, self.survivors, self._goes_right
        lanes, standing = new_lanes(rows.shape[1], "f8"), new_lanes(1, "u4")[0]
        _score(as_floats(rows), self.leaves, self.ends, splits, lanes, standing, scores)
        return scores

    def shares(self, rows: Floats) -> Floats:
        """Give [row, class]. Two classes need only one output."""
        scores = self.scores(rows)
        if self.outputs == 1:
            scores = np.column_stack([np.zeros(len(rows)), scores])
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def check(self, features: int, classes: int) -> None:
        splits = self.columns, self.tests, self.thresholds, self.survivors
        if self.outputs != (1 if classes == 2 else classes):
            raise ValueError("the trees tell other classes apart")
        if self.leaves.shape != (len(self.ends), MOST_LEAVES):
            raise ValueError("each tree has a number for every leaf")
        check_within(self.leaves)
        if self.ends[0] < 0 or (self.ends[1:] < self.ends[:-1]).any():
            raise ValueError("the trees' splits are out of order")
        if {array.shape for array in splits} != {(self.ends[-1],)}:
            raise ValueError("a split lacks some of its parts")
        if not np.isin(self.columns, range(features)).all():
            raise ValueError("a split reads a feature that the model lacks")
        if not np.isin(self.tests, range(ABOVE_OR_MISSING, len(self.left_sets))).all():
            raise ValueError("a split names a set of categories that the model lacks")

    @cached_property
    def _goes_right(self) -> np.ndarray:
        """[set, category], and one more for a missing one."""
        goes_right = np.ones((len(self.left_sets), MOST_CATEGORIES + 1), np.uint8)
        goes_right[:, :-1] -= np.unpackbits(self.left_sets, axis=1, bitorder="little")
        return goes_right


@kernel
def _score(
    rows: Floats,
    leaves: np.ndarray,
    ends: Integers,
    splits: tuple[np.ndarray, ...],
    lanes: Floats,
    standing: np.ndarray,
    scores: Floats,
) -> None:
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for lane in range(count):
            for column in range(len(lanes)):
                lanes[column, lane] = rows[first + lane, column]
        for tree in range(len(ends)):
            for lane in range(count):
                standing[lane] = ALL_LEAVES
            for split in range(ends[tree - 1] if tree else 0, ends[tree]):
                _apply(splits, split, lanes, standing, count)
            output = tree % scores.shape[1]
            for lane in range(count):
                leaf = trailing_zeros(standing[lane] | LAST_LEAF)
                scores[first + lane, output] += leaves[tree, leaf]


@inline
def _apply(
    splits: tuple[np.ndarray, ...], split: int, lanes: Floats, standing: np.ndarray, count: int
) -> None:
    columns, tests, thresholds, survivors, goes_right = splits
    values, test, threshold = lanes[columns[split]], tests[split], thresholds[split]
    kept, every = np.uint32(survivors[split]), np.uint32(ALL_LEAVES)
    if test == ABOVE:
        for lane in range(count):
            standing[lane] &= kept if values[lane] > threshold else every
    elif test == ABOVE_OR_MISSING:
        for lane in range(count):
            standing[lane] &= every if values[lane] <= threshold else kept
    else:
        is_right = goes_right[test]
        for lane in range(count):
            is_known = (values[lane] >= 0) & (values[lane] < MOST_CATEGORIES)
            category = np.uint32(values[lane] if is_known else MOST_CATEGORIES)
            standing[lane] &= kept if is_right[category] else every
