"""Putting a split of training rows as a question that reads well and that any row can answer."""

import sys
from math import floor, inf, isnan, nextafter

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.dbn_rules.tree import Question


def ask_category(column: int, left: Floats, right: Floats) -> Question:
    """List the side with fewer categories. Unseen ones then go with the more varied side."""
    sides = [(np.unique(values), len(values)) for values in (left, right)]
    listed, _ = min(sides, key=lambda side: (np.isnan(side[0]).any(), len(side[0]), side[1]))
    return Question(column, categories=tuple(listed.astype(int).tolist()))


def ask_number(column: int, left: Floats, right: Floats, stand_in: float) -> Question:
    """Missing numbers go where they went, or else with `stand_in`, or else with most rows."""
    low, high = left[~np.isnan(left)], right[~np.isnan(right)]
    if not len(low) or not len(high):
        return Question(column)
    threshold = round_between(float(low.max()), float(high.min()))
    if len(low) + len(high) < len(left) + len(right):
        takes_missing = len(low) < len(left)
    else:
        takes_missing = len(left) >= len(right) if isnan(stand_in) else stand_in <= threshold
    return Question(column, threshold, takes_missing=bool(takes_missing))


def round_between(low: float, high: float) -> float:
    """A finite number of few digits near the middle, at least `low` and under `high`.

    >>> round_between(0.0, 1.0), round_between(1032.0, 1480.0), round_between(0.231, 0.274)
    (0.0, 1300.0, 0.25)
    >>> round_between(7.0, inf), round_between(-inf, 0.0)
    (7.0, -1.0)
    """
    if low == -inf:
        below = 0.0 if high == inf else min(high - 1, nextafter(high, -inf))
        return max(below, -sys.float_info.max)
    if high == inf:
        return low
    middle = low / 2 + high / 2
    if low.is_integer() and high.is_integer():
        middle = floor(middle)
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((number for number in rounded if low <= number < high), low)
