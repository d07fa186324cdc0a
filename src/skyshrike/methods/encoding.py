"""Preprocessing: from rows in original units to the scaled inputs of a net or a Bayes model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import copysign, isnan, log
from typing import Literal

import numpy as np

from skyshrike.kernels.jit import kernel
from skyshrike.kernels.memory import record_type
from skyshrike.methods.arrays import Floats, Integers, as_floats, check_within
from skyshrike.methods.schema import Schema

LARGEST = 1e30  # stands for infinity, with room to spare in float32
LEAST_SPREAD = 1e-12  # of a column's size; anything less is rounding
# Over all columns, so that a wide or a long table stays affordable.
MOST_STEPS = 2048
MOST_STEP_CELLS = 200_000_000


@dataclass(frozen=True)
class Encoding:
    """The inputs are the scaled columns, a block of indicators for each one-hot column, then steps.

    A missing value becomes the usual one, and one out of range the nearest seen in training.
    A step is 1 where its scaled column exceeds a threshold. It lets a net cut as a tree does.
    """

    scaled: Integers  # columns of a row
    usual: Floats
    least: Floats
    most: Floats
    is_logged: Floats  # 1 where the value becomes sign(x) * log(1 + |x|) before it is scaled
    shift: Floats
    scale: Floats
    one_hot: Integers  # columns of a row
    block_starts: Integers  # among the inputs, and one more for their end
    thresholds: np.ndarray  # float32 [scaled column, step], rising; infinity fills a short row

    @property
    def width(self) -> int:
        return int(self.block_starts[-1] + np.isfinite(self.thresholds).sum())

    @property
    def columns(self) -> list[int]:
        """Those of a row that it reads."""
        return sorted([*self.scaled.tolist(), *self.one_hot.tolist()])

    def __call__(self, rows: Floats) -> np.ndarray:
        inputs = np.zeros((len(rows), self.width), np.float32)
        self.write_scaled(rows, inputs)
        for column, start in zip(self.one_hot, self.block_starts, strict=False):
            known = np.flatnonzero(~np.isnan(rows[:, column]))
            inputs[known, start + rows[known, column].astype(int)] = 1
        start = self.block_starts[-1]
        for place in np.flatnonzero(np.isfinite(self.thresholds).any(axis=1)):
            thresholds = self.thresholds[place, np.isfinite(self.thresholds[place])]
            inputs[:, start : start + len(thresholds)] = inputs[:, [place]] > thresholds
            start += len(thresholds)
        return inputs

    def write_scaled(self, rows: Floats, out: np.ndarray) -> None:
        """Fill the start of each row of `out` with the scaled columns."""
        rules = np.rec.fromarrays([getattr(self, name) for name in _RULE.names or ()], _RULE)
        _scale(as_floats(rows), np.asarray(rules), out)

    def check(self, schema: Schema) -> None:
        """Raise ValueError if a kernel would read out of bounds."""
        if not set(self.columns) <= set(range(len(schema.columns))):
            raise ValueError("the encoding reads other columns")
        sizes = [len(schema.columns[at].categories or ()) for at in self.one_hot]
        if not np.array_equal(self.block_starts, np.cumsum([len(self.scaled), *sizes])):
            raise ValueError("the indicators do not match the categories")
        if self.thresholds.ndim != 2 or self.scaled.shape != self.thresholds.shape[:1]:
            raise ValueError("the steps do not match the scaled columns")
        bounds = self.usual, self.least, self.most
        check_within(*bounds, self.is_logged, self.shift, least=-2 * LARGEST, most=2 * LARGEST)
        rows, inputs = np.zeros((3, len(schema.columns))), np.zeros((3, len(self.scaled)), "f4")
        rows[:, self.scaled] = np.nan * self.usual, self.least, self.most
        self.write_scaled(rows, inputs)
        check_within(inputs)


def fit_encoding(
    rows: Floats,
    schema: Schema,
    *,
    scaling: Literal["range", "standard"],
    categories: Literal["one-hot", "codes"],
    logged: bool = False,
    kept: Sequence[int] | None = None,
    steps: int = 0,
) -> Encoding:
    """`kept` lists the columns to use. A constant column becomes 0.

    Each scaled column gets up to `steps` steps, at evenly spaced quantiles.
    """
    columns = range(len(schema.columns)) if kept is None else kept
    sizes = {
        at: len(names) for at in columns if (names := schema.columns[at].categories) is not None
    }
    one_hot = sizes if categories == "one-hot" else {}
    scaled = [at for at in columns if at not in one_hot]
    usual, least, most = np.zeros((3, len(scaled)))
    for place, at in enumerate(scaled):
        usual[place], least[place], most[place] = _usual_and_bounds(rows[:, at], at in sizes)
    unscaled = Encoding(
        np.array(scaled, np.int64),
        usual,
        least,
        most,
        is_logged=np.array([logged and at not in sizes for at in scaled], np.float64),
        shift=np.zeros(len(scaled)),
        scale=np.ones(len(scaled)),
        one_hot=np.array(list(one_hot), np.int64),
        block_starts=np.cumsum([len(scaled), *one_hot.values()]),
        thresholds=np.empty((len(scaled), 0), np.float32),
    )
    values = np.empty((len(rows), len(scaled)))
    unscaled.write_scaled(rows, values)
    shift, scale = _shift_and_scale(values, scaling)
    steps = min(steps, min(MOST_STEPS, MOST_STEP_CELLS // len(rows)) // max(len(scaled), 1))
    thresholds = _thresholds((values - shift) * scale, steps) if steps else unscaled.thresholds
    return replace(unscaled, shift=shift, scale=scale, thresholds=thresholds)


def _usual_and_bounds(column: Floats, is_categorical: bool) -> tuple[float, float, float]:
    finite = column[np.abs(column) < LARGEST]
    if not len(finite):
        return 0, 0, 0
    usual = np.bincount(finite.astype(int)).argmax() if is_categorical else np.median(finite)
    return float(usual), finite.min(), finite.max()


def _shift_and_scale(values: Floats, scaling: str) -> tuple[Floats, Floats]:
    least, span = values.min(axis=0), np.ptp(values, axis=0)
    shift, spread = (least, span) if scaling == "range" else (values.mean(0), values.std(0))
    varies = span > LEAST_SPREAD * np.abs(least) + 1 / LARGEST
    return shift, np.divide(1, spread, out=np.zeros_like(spread), where=varies)


def _thresholds(values: Floats, steps: int) -> np.ndarray:
    """Each lies halfway between two values seen, so that rounding cannot tip a row over it."""
    thresholds = np.full((values.shape[1], steps), np.inf, np.float32)
    ranks = np.arange(1, steps + 1) * len(values) // (steps + 1)
    for found, column in zip(thresholds, values.T, strict=True):
        distinct, counts = np.unique(column, return_counts=True)
        below = np.unique(np.searchsorted(counts.cumsum(), ranks))
        below = below[below < len(distinct) - 1]
        found[: len(below)] = (distinct[below] + distinct[below + 1]) / 2
    return thresholds


_RULE = record_type(
    scaled="i8", usual="f8", least="f8", most="f8", is_logged="f8", shift="f8", scale="f8"
)


@kernel
def _scale(rows: Floats, rules: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        for place in range(len(rules)):
            rule = rules[place]
            value = rows[row, rule.scaled]
            value = rule.usual if isnan(value) else min(max(value, rule.least), rule.most)
            if rule.is_logged and value:
                value = copysign(log(1 + abs(value)), value)  # twice as fast as log1p
            out[row, place] = (value - rule.shift) * rule.scale
