"""Whether a row is normal: three sources of evidence, joined by the evidential reasoning rule."""

from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats, check_within
from skyshrike.methods.fused.forest import Forest
from skyshrike.methods.fused.neighbours import Neighbours

SOURCES = 3
TAIL_SHARE = 0.1
SUREST = 200.0  # log-odds; far past any threshold, and safe to exponentiate


@dataclass(frozen=True)
class Sources:
    known: Forest  # normal rows against the known attacks
    wary: Forest  # against decoys too
    neighbours: Neighbours

    def scores(self, rows: Floats) -> Floats:
        """Give [source, row]. Higher is stranger."""
        trees = (forest.scores(rows)[:, 0] for forest in (self.known, self.wary))
        return np.stack([*trees, self.neighbours.distances(rows)])


@dataclass(frozen=True)
class Tails:
    """Each source's highest scores on normal rows, taken to thin out exponentially."""

    starts: Floats  # what TAIL_SHARE of them exceed
    lengths: Floats  # by how much, on average

    def rarities(self, scores: Floats) -> Floats:
        """Minus the logarithm of the share of normal rows that score higher."""
        return (scores - self.starts[:, None]) / self.lengths[:, None] - np.log(TAIL_SHARE)


@dataclass(frozen=True)
class Alarm:
    sources: Sources
    tails: Tails
    weights: Floats  # for each source, the share of normal rows at which it is half reliable
    threshold: float  # of the combined log-odds
    false_alarm_rate: float  # on held-out normal rows
    held_out_types: int
    held_out_recall: float | None  # their mean

    def rarities(self, rows: Floats) -> Floats:
        return self.tails.rarities(self.sources.scores(rows))

    def odds(self, rows: Floats) -> Floats:
        """Above 1 is an alarm."""
        return np.exp(combine(self.rarities(rows), self.weights) - self.threshold)

    def check(self, features: int) -> None:
        self.sources.known.check(features, 2)
        self.sources.wary.check(features, 2)
        self.sources.neighbours.check(features)
        if {self.tails.starts.shape, self.tails.lengths.shape, self.weights.shape} != {(SOURCES,)}:
            raise ValueError("each source has one tail and one weight")
        check_within(self.tails.starts)
        check_within(self.tails.lengths, self.weights, least=1e-30)
        check_within(self.threshold, least=-SOURCES * SUREST, most=(SOURCES + 0.5) * SUREST)


def combine(rarities: Floats, weights: Floats) -> Floats:
    """The ER rule's belief in an attack, as log-odds.

    A source speaks only for an attack, since new attacks may look ordinary to either. One that
    a share p of normal rows would exceed has the reliability weight / (weight + p). The rule then
    leaves the product of the doubts unassigned; logarithms keep the strangest rows apart.

    >>> from skyshrike.methods.ebrb.reasoning import fuse
    >>> log_odds = combine(-np.log([[0.03], [0.01]]), np.array([0.01, 0.01])).item()
    >>> round(1 / (1 + np.exp(-log_odds).item()), 6), fuse([1, 1], [0.25, 0.5])[0]
    (0.625, 0.625)
    """
    reliable_odds = np.clip(rarities + np.log(weights)[:, None], -SUREST, SUREST)
    return np.log(np.expm1(np.logaddexp(0, reliable_odds).sum(axis=0)))
