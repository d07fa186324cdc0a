"""The arrays that methods work on, and how a caller's table becomes one."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skyshrike.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Label = str | int | float | bool

LARGEST_LEARNED = 1e9  # no weight or scaled value comes near it, and its square fits float32


def as_floats(values: Any) -> Floats:
    """Give the one array type that kernels are compiled for: read-only would be a second."""
    return np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])


def as_rows(table: Any, features: Sequence[str]) -> Floats:
    """Take `features` from a pandas or Polars frame by name, or from an array by position."""
    if hasattr(table, "columns"):
        if absent := [name for name in features if name not in table.columns]:
            raise InputError(f"the table has no column {absent[0]!r}, which the model needs")
        table = table[list(features)]
    rows = as_floats(table)
    if rows.ndim != 2 or rows.shape[1] != len(features):
        raise InputError(f"expected rows of {len(features)} features, not shape {rows.shape}")
    return rows


def as_sample_weights(sample_weight: Any, rows: int) -> Floats:
    """Give one weight a row, 1 by default."""
    weights = np.ones(rows) if sample_weight is None else as_floats(sample_weight)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must be {rows} finite numbers, none negative")
    if not weights.any():
        raise InputError("nothing to learn from: there are no rows, or every weight is zero")
    return weights


def check_distinct(what: str, names: Iterable[Hashable]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{what} {name!r} is defined {count} times; rename or remove one")


def check_within(
    *numbers: Any, least: float = -LARGEST_LEARNED, most: float = LARGEST_LEARNED
) -> None:
    """For what a model file holds: far past what training gives, arithmetic would overflow."""
    for values in map(as_floats, numbers):
        if not ((values >= least) & (values <= most)).all():
            raise ValueError(f"a number is not from {least:g} to {most:g}")
