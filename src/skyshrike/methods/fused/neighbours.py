"""Novelty: how far a row lies from the nearest of a bounded set of normal rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skyshrike.kernels.jit import inline, kernel
from skyshrike.methods.arrays import Floats, check_within
from skyshrike.methods.encoding import LARGEST, LEAST_SPREAD
from skyshrike.methods.fused.lanes import LANES, new_lanes
from skyshrike.methods.schema import Schema

MOST_REFERENCES, FEWEST_REFERENCES = 512, 64
MOST_CELLS = 65_536  # of all references, so that a wide table keeps fewer
DRAWS = 32  # in which the references are chosen
KNOTS = 16
# Normal rows span about 1 in each column.
OTHER_CATEGORY, FARTHEST = 0.5, 8.0
SLACK, STRETCH = 0.25, 16.0  # a value more than SLACK outside that span counts so much more
NO_CATEGORY = -1.0
CONSTANT_REACH = 0.75  # of logarithms; a flag that turns on, or a value that triples, lies past it


@dataclass(frozen=True)
class Neighbours:
    """A number's place is the mean of its rank among normal rows and its scaled logarithm.

    Ranks keep crowded values apart, and logarithms tell how far a value lies beyond all others.
    """

    usual: Floats  # stands for a missing value
    shift: Floats  # of the logarithms
    scale: Floats  # 0 marks a categorical column
    knots: Floats  # [column, knot]; quantiles of the logarithms
    references: np.ndarray  # float16 [reference, column]; places

    def distances(self, rows: Floats) -> Floats:
        return np.sqrt(self.nearest(self.places(rows), self._references), dtype=np.float64)

    def places(self, rows: Floats) -> np.ndarray:
        """Give float32 [column, row]."""
        values = np.where(np.isnan(rows), self.usual, rows).T.copy()
        is_number = self.scale > 0
        values[is_number] = _logged(values[is_number])
        places = np.empty(values.shape, np.float32)
        _place(values, self.shift, self.scale, self.knots, places)
        return places

    def nearest(self, places: np.ndarray, references: np.ndarray) -> np.ndarray:
        """The squared distance from each place to the nearest of `references`."""
        lanes, sums = new_lanes(len(places), "f4"), new_lanes(2, "f4")
        squares = np.empty(places.shape[1], np.float32)
        _nearest(places, np.ascontiguousarray(references), self._limits, lanes, sums, squares)
        return squares

    def check(self, features: int) -> None:
        shapes = {self.usual.shape, self.shift.shape, self.scale.shape, self.references.shape[1:]}
        if shapes != {(features,)} or self.knots.shape != (features, KNOTS):
            raise ValueError("the normal rows have other columns")
        check_within(self.shift, self.knots, self.references)
        check_within(self.scale, least=0, most=2 * LARGEST)

    @cached_property
    def _references(self) -> np.ndarray:
        return self.references.astype(np.float32)

    @cached_property
    def _limits(self) -> np.ndarray:
        """Of each column's squared gap."""
        return np.where(self.scale > 0, FARTHEST, OTHER_CATEGORY).astype(np.float32) ** 2


def fit_neighbours(
    normal: Floats, usual: Floats, schema: Schema, random: np.random.Generator
) -> Neighbours:
    is_number = np.array([column.categories is None for column in schema.columns])
    usual = np.where(is_number, np.nan_to_num(usual), NO_CATEGORY)
    logs = _logged(np.where(np.isnan(normal), usual, normal))
    least, span = logs.min(axis=0), np.ptp(logs, axis=0)
    varies = span > LEAST_SPREAD * np.abs(least) + 1 / LARGEST
    knots = np.quantile(logs, (np.arange(KNOTS) + 0.5) / KNOTS, axis=0, method="nearest").T.copy()
    # Or the least change to a value that never varied would leap past every rank.
    knots[~varies] += np.linspace(-CONSTANT_REACH, CONSTANT_REACH, KNOTS)
    unfilled = Neighbours(usual, least, is_number / np.where(varies, span, 1), knots, np.empty(0))
    return replace(unfilled, references=_spread_out(unfilled, normal, random))


def _spread_out(neighbours: Neighbours, normal: Floats, random: np.random.Generator) -> np.ndarray:
    """Draw rows by their squared distance from those drawn before, as k-means++ does.

    So repeated rows take no room, and a rare service gets its share.
    """
    places = neighbours.places(normal)
    count = np.clip(MOST_CELLS // len(places), FEWEST_REFERENCES, MOST_REFERENCES)
    drawn: list[np.ndarray] = []
    squares = np.full(len(normal), FARTHEST**2)
    while len(drawn) < DRAWS and squares.any():
        size = min(count // DRAWS, np.count_nonzero(squares))
        chosen = random.choice(len(squares), size, replace=False, p=squares / squares.sum())
        drawn.append(places[:, chosen].T)
        squares = np.minimum(squares, neighbours.nearest(places, drawn[-1]))
    return np.unique(np.concatenate(drawn).astype(np.float16), axis=0)


def _logged(values: Floats) -> Floats:
    return np.arcsinh(np.clip(values, -LARGEST, LARGEST))


@kernel
def _place(values: Floats, shift: Floats, scale: Floats, knots: Floats, places: np.ndarray) -> None:
    for column in range(len(values)):
        given, placed, steps = values[column], places[column], knots[column]
        least, factor = shift[column], scale[column]
        for row in range(len(given)):
            value, rank = given[row], 0
            for knot in range(KNOTS):
                rank += (value > steps[knot]) + (value >= steps[knot])
            size = min(max((value - least) * factor, -FARTHEST), FARTHEST)
            size += STRETCH * (max(size - 1 - SLACK, 0) + min(size + SLACK, 0))
            placed[row] = (rank / (2 * KNOTS) + size) / 2 if factor else value


@kernel
def _nearest(
    places: np.ndarray,
    references: np.ndarray,
    limits: np.ndarray,
    lanes: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    total, least = sums[0], sums[1]
    for first in range(0, len(squares), LANES):
        count = min(LANES, len(squares) - first)
        for column in range(len(places)):
            for lane in range(count):
                lanes[column, lane] = places[column, first + lane]
        for lane in range(count):
            least[lane] = np.inf
        for reference in range(len(references)):
            if count == LANES:  # a constant lets the compiler keep the sums in registers
                _measure(lanes, references[reference], limits, total, LANES)
            else:
                _measure(lanes, references[reference], limits, total, count)
            for lane in range(count):
                least[lane] = min(least[lane], total[lane])
        for lane in range(count):
            squares[first + lane] = least[lane]


@inline
def _measure(
    lanes: np.ndarray, reference: np.ndarray, limits: np.ndarray, total: np.ndarray, count: int
) -> None:
    for lane in range(count):
        total[lane] = 0
    for column in range(len(lanes)):
        place, limit = reference[column], limits[column]
        for lane in range(count):
            gap = lanes[column, lane] - place
            square = gap * gap
            total[lane] += square if square < limit else limit
