"""Preprocessing: from rows in original units to the scaled inputs of a net or a Bayes model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.schema import Schema

LARGEST = 1e30  # stands for infinity, with room to spare in float32


@dataclass(frozen=True)
class Encoding:
    """The inputs are the scaled columns, then a block of indicators for each one-hot column.

    A missing value becomes the usual one, and one out of range the nearest seen in training.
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

    @property
    def width(self) -> int:
        return int(self.block_starts[-1])

    def __call__(self, rows: Floats) -> np.ndarray:
        inputs = np.zeros((len(rows), self.width), np.float32)
        values = _bounded(rows[:, self.scaled], self.usual, self.least, self.most, self.is_logged)
        inputs[:, : len(self.scaled)] = (values - self.shift) * self.scale
        for column, start in zip(self.one_hot, self.block_starts, strict=False):
            known = np.flatnonzero(~np.isnan(rows[:, column]))
            inputs[known, start + rows[known, column].astype(int)] = 1
        return inputs


def fit_encoding(
    rows: Floats,
    schema: Schema,
    *,
    scaling: Literal["range", "standard"],
    categories: Literal["one-hot", "codes"],
    logged: bool = False,
    kept: Sequence[int] | None = None,
) -> Encoding:
    """`kept` lists the columns to use. A constant column becomes 0."""
    columns = range(len(schema.columns)) if kept is None else kept
    sizes = {
        at: len(names) for at in columns if (names := schema.columns[at].categories) is not None
    }
    one_hot = list(sizes) if categories == "one-hot" else []
    scaled = np.array([at for at in columns if at not in one_hot], np.int64)
    usual, least, most = np.zeros((3, len(scaled)))
    for place, at in enumerate(scaled.tolist()):
        if len(finite := rows[np.abs(rows[:, at]) < LARGEST, at]):
            usual[place] = (
                np.bincount(finite.astype(int)).argmax() if at in sizes else np.median(finite)
            )
            least[place], most[place] = finite.min(), finite.max()
    is_logged = np.array([logged and at not in sizes for at in scaled.tolist()], np.float64)
    values = _bounded(rows[:, scaled], usual, least, most, is_logged)
    if scaling == "range":
        shift, spread = values.min(axis=0), np.ptp(values, axis=0)
    else:
        shift, spread = values.mean(axis=0), values.std(axis=0)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=(most > least) & (spread > 0))
    starts = len(scaled) + np.cumsum([0, *(sizes[at] for at in one_hot)])
    return Encoding(
        scaled, usual, least, most, is_logged, shift, scale, np.array(one_hot, np.int64), starts
    )


def _bounded(
    values: Floats, usual: Floats, least: Floats, most: Floats, is_logged: Floats
) -> Floats:
    values = np.where(np.isnan(values), usual, values).clip(least, most)
    if is_logged.any():
        values = np.where(is_logged, np.copysign(np.log1p(np.abs(values)), values), values)
    return values
