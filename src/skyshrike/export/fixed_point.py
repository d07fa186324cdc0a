"""Whole numbers in place of doubles, for boards with no floating-point unit.

Each feature is multiplied by the least power of ten that makes its thresholds whole, and rounded
up. Nothing is lost, since for a whole T, x <= T exactly when ceil(x) <= T.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import floor, inf
from typing import Self

from skyshrike.errors import InputError
from skyshrike.export.c_text import number
from skyshrike.methods.dbn_rules.tree import Tree, forks
from skyshrike.words import listed

MOST_DECIMALS = 18  # 10**18 is the greatest power of ten in 64 bits


def _scaled(threshold: float, decimals: int) -> Decimal:
    return Decimal(number(threshold)).scaleb(decimals)


def _least_decimals(thresholds: Collection[float], bits: int) -> int | None:
    """None if no scale makes them all whole numbers that fit."""
    for decimals in range(MOST_DECIMALS + 1):
        scaled = (_scaled(threshold, decimals) for threshold in thresholds)
        # One more than the greatest threshold stands for everything above it.
        if all(one == floor(one) and abs(one) < 2 ** (bits - 1) - 1 for one in scaled):
            return decimals
    return None


@dataclass(frozen=True)
class FixedPoint:
    bits: int
    decimals: dict[int, int]  # by column, for those that have thresholds

    @classmethod
    def of(cls, tree: Tree, names: Sequence[str]) -> Self:
        """With 32 bits, or 64 if a threshold needs them. A moved one would change verdicts."""
        thresholds = defaultdict(set)
        for fork in forks(tree):
            if fork.question.up_to != inf:
                thresholds[fork.question.column].add(fork.question.up_to)
        for bits in (32, 64):
            least = {at: _least_decimals(values, bits) for at, values in sorted(thresholds.items())}
            decimals = {at: count for at, count in least.items() if count is not None}
            if decimals == least:
                return cls(bits, decimals)
        unfit = [names[at] for at in least if at not in decimals]
        raise InputError(
            f"thresholds on {listed(unfit)} do not fit in 64 bits; leave out --integer, as rules"
            " need no floating-point unit anyway, or round those columns and train again"
        )

    def threshold(self, column: int, value: float) -> int:
        return int(_scaled(value, self.decimals[column]))
