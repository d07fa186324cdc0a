"""A base that lets an optimiser be written as its paper's loop, yielding each batch to score."""

from abc import abstractmethod
from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from skyshrike.optimisers.base import Floats, Optimiser


class Scored(NamedTuple):
    """Points, one a row, and their losses."""

    points: Floats
    losses: Floats

    def take(self, which: np.ndarray | slice) -> Self:
        return type(self)(self.points[which], self.losses[which])

    def best(self, count: int | None = None) -> Self:
        """The best `count`, or all, from the best down."""
        return self.take(np.argsort(self.losses, kind="stable")[:count])


def joined(*groups: Scored) -> Scored:
    return Scored(*map(np.concatenate, zip(*groups, strict=True)))


Result = TypeVar("Result")
Rounds: TypeAlias = Generator[Floats, Scored, Result]


class Swarm(Optimiser):
    @abstractmethod
    def _search(self) -> Rounds[None]:
        """Yield batches without end. Each comes back clipped to the cube and scored."""

    def _scattered(self, count: int) -> Floats:
        return self.random.random((count, self.dimension))

    @cached_property
    def _rounds(self) -> Rounds[None]:
        return self._search()

    @cached_property
    def _batch(self) -> Floats:
        return next(self._rounds)

    def _propose(self) -> Floats:
        return self._batch

    def _learn(self, points: Floats, losses: Floats) -> None:
        self._batch = self._rounds.send(Scored(points, losses))
