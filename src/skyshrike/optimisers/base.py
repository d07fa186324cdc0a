"""The ask/tell interface, and the bookkeeping that every optimiser shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

LEAST_POPULATION = 2


class Optimiser(ABC):
    """Minimises over the unit cube within `budget` evaluations.

    Call `ask` and `tell` in turn while `remaining` is above 0, or leave that to `minimise`.

    Parameters
    ----------
    dimension : of the cube. The caller decodes a point into its own settings.
    budget : how many points may be scored. The last batch is cut to fit.
    random_state : the seed of every draw.
    start : a point that joins the first batch, so the result is never worse than it.
    population : at least 2; by default the optimiser's usual one.

    Attributes
    ----------
    best_x, best_loss : the best point so far, and its loss.
    remaining : what is left of the budget.
    """

    usual_population = 20

    def __init__(
        self,
        dimension: int,
        budget: int,
        random_state: int | None = None,
        start: ArrayLike | None = None,
        *,
        population: int | None = None,
    ) -> None:
        if dimension < 1 or budget < 0:
            raise ValueError(f"cannot search {dimension} dimensions in {budget} evaluations")
        self.population = self.usual_population if population is None else population
        if self.population < LEAST_POPULATION:
            raise ValueError(f"population must be at least {LEAST_POPULATION}, not {population}")
        self.dimension = dimension
        self.budget = self.remaining = budget
        self.random = np.random.default_rng(random_state)
        self._start_is_due = start is not None
        point = np.full(dimension, 0.5) if start is None else np.asarray(start, np.float64)
        if point.shape != (dimension,) or np.isnan(point).any():
            raise ValueError(f"start must be {dimension} numbers")
        self.best_x = self._repair(point[np.newaxis])[0]
        self.best_loss = np.inf
        self._asked = np.empty((0, dimension))

    def ask(self) -> Floats:
        """Give the next points to score, one a row; none once the budget is spent."""
        points = self._repair(self._propose())
        if self._start_is_due:
            points[0] = self.best_x
        self._asked = points[: self.remaining]
        return self._asked.copy()

    def tell(self, losses: ArrayLike) -> None:
        """Take the losses of the last `ask`, in order. A NaN ranks last."""
        points, told = self._asked, np.asarray(losses, np.float64)
        if not len(points) or told.shape != (len(points),):
            raise ValueError(f"{len(points)} points await their losses, but {told.size} came")
        told = np.where(np.isnan(told), np.inf, told)
        self._asked, self._start_is_due = points[:0], False
        self.remaining -= len(points)
        if told.min() < self.best_loss:
            self.best_x, self.best_loss = points[told.argmin()].copy(), float(told.min())
        if self.remaining:  # the last batch may be cut short, and nothing follows it
            self._learn(points, told)

    def minimise(self, losses: Callable[[Floats], ArrayLike]) -> Floats:
        """Spend the budget on `losses`, which scores a whole batch, and give the best point."""
        while self.remaining:
            self.tell(losses(self.ask()))
        return self.best_x

    def _repair(self, points: Floats) -> Floats:
        return np.clip(points, 0.0, 1.0)

    @abstractmethod
    def _propose(self) -> Floats:
        """Give a batch of points, which may stray outside the cube."""

    @abstractmethod
    def _learn(self, points: Floats, losses: Floats) -> None:
        """Update the search from a whole batch, as repaired."""
