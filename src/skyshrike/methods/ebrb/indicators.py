"""Indicators: how far a value of a column speaks for its group, as a vote from 0 to 1.

A rule base's own references map a column onto the grades in order. Votes need not be in order, so
they can also follow a band of values, or categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import kernel, step
from skyshrike.methods.arrays import Floats, Integers, as_floats
from skyshrike.methods.ebrb.inference import TILE_ROWS, starts
from skyshrike.methods.ebrb.reasoning import fill

# Within these limits, neither a step between references nor its slope can overflow.
LARGEST_REFERENCE = 1e300
LEAST_STEP = 1e-300


@dataclass(frozen=True)
class Indicator:
    """Votes run straight between the references, and level beyond them."""

    column: int
    references: tuple[float, ...]  # rising; for categories, their codes
    votes: tuple[float, ...]
    if_missing: float

    def __post_init__(self) -> None:
        if not 0 < len(self.references) == len(self.votes):
            raise ValueError("give one vote for each reference")
        if not all(0 <= vote <= 1 for vote in (*self.votes, self.if_missing)):
            raise ValueError("votes must be from 0 to 1")
        if not all(abs(reference) < LARGEST_REFERENCE for reference in self.references):
            raise ValueError("references must be finite")
        if not all(after - before >= LEAST_STEP for before, after in pairwise(self.references)):
            raise ValueError("references must rise")


class Ballot(NamedTuple):
    """Indicators laid end to end, for the kernel."""

    columns: Integers
    starts: Integers
    references: Floats
    votes: Floats
    if_missing: Floats

    @classmethod
    def of(cls, indicators: Sequence[Indicator]) -> "Ballot":
        return cls(
            columns=np.array([one.column for one in indicators]),
            starts=starts([len(one.references) for one in indicators]),
            references=as_floats([value for one in indicators for value in one.references]),
            votes=as_floats([vote for one in indicators for vote in one.votes]),
            if_missing=as_floats([one.if_missing for one in indicators]),
        )

    def cast(self, rows: Floats) -> Floats:
        """Give [row, indicator].

        >>> band = Indicator(0, references=(10, 20, 30), votes=(0, 1, 0), if_missing=0.25)
        >>> Ballot.of([band]).cast(np.array([[5], [15], [20], [np.inf], [np.nan]])).ravel().tolist()
        [0.0, 0.5, 1.0, 0.0, 0.25]
        """
        votes = np.empty((len(rows), len(self.columns)))
        _cast(self, as_floats(rows), np.empty((2, TILE_ROWS)), votes)
        return votes


@kernel
def _cast(ballot: Ballot, rows: Floats, scratch: Floats, out: Floats) -> None:
    for first in range(0, len(rows), TILE_ROWS):
        tile, tile_out = rows[first : first + TILE_ROWS], out[first : first + TILE_ROWS]
        values, votes = scratch[0][: len(tile)], scratch[1][: len(tile)]
        for at in range(len(ballot.columns)):
            column, if_missing = ballot.columns[at], ballot.if_missing[at]
            start, end = ballot.starts[at], ballot.starts[at + 1]
            for lane in range(len(tile)):
                values[lane] = tile[lane, column]
            _interpolate(ballot.references[start:end], ballot.votes[start:end], values, votes)
            for lane in range(len(tile)):
                tile_out[lane, at] = votes[lane] if values[lane] == values[lane] else if_missing


@step
def _interpolate(references: Floats, votes: Floats, values: Floats, out: Floats) -> None:
    """Add up each step's rise. Searching for the one step instead would not vectorise."""
    fill(out, votes[0])
    for lower in range(len(references) - 1):
        low, high = references[lower], references[lower + 1]
        slope = (votes[lower + 1] - votes[lower]) / (high - low)
        for lane in range(len(values)):
            value = values[lane] if values[lane] > low else low
            out[lane] += slope * ((value if value < high else high) - low)
