"""P-CMA-ES: CMA-ES with a projection between sampling and scoring.

The rates are those of Hansen's tutorial (arXiv:1604.00772), with positive weights only. A Cholesky
factor stands in for the covariance's square root, which saves an eigendecomposition a generation.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from skyshrike.optimisers.base import Floats, Optimiser

# Projected points lie in a subspace, across which the variance would decay to nothing.
LEAST_VARIANCE = 1e-12
LEAST_STEP = 1e-12
MOST_STEP = 1.0


def population_size(dimension: int) -> int:
    return 10 + int(3 * math.log(dimension))


def project_onto_simplex(points: Floats) -> Floats:
    """Give the nearest shares that sum to 1, along the last axis.

    >>> project_onto_simplex(np.array([0.9, 0.5, -0.3])).round(3).tolist()
    [0.7, 0.3, 0.0]
    """
    descending = np.sort(points, axis=-1)[..., ::-1]
    shifts = (descending.cumsum(axis=-1) - 1) / np.arange(1, points.shape[-1] + 1)
    # The shifts rise for as long as the next value stays above its shift, then fall.
    return np.clip(points - shifts.max(axis=-1, keepdims=True), 0.0, 1.0)


class ProjectedCMA(Optimiser):
    """CMA-ES whose points are projected onto the cube, and onto simplices, before they are scored.

    Parameters
    ----------
    step : the first spread.
    simplices : each row lists coordinates that must sum to 1.
    """

    def __init__(
        self,
        dimension: int,
        budget: int,
        random_state: int | None = None,
        start: ArrayLike | None = None,
        *,
        population: int | None = None,
        step: float = 0.2,
        simplices: ArrayLike | None = None,
    ) -> None:
        if not 0 < step <= MOST_STEP:
            raise ValueError(f"step must be above 0 and at most {MOST_STEP:g}, not {step}")
        self._simplices = None if simplices is None else np.asarray(simplices, np.int64)
        self.usual_population = population_size(max(dimension, 1))
        super().__init__(dimension, budget, random_state, start, population=population)
        self._mean = self.best_x.copy()
        self._step = step
        self._covariance = np.eye(dimension)
        self._factor: np.ndarray = np.eye(dimension)
        self._step_path = np.zeros(dimension)
        self._covariance_path = np.zeros(dimension)
        self._generation = 0

        ranks = np.arange(1, self.population // 2 + 1)
        weights = np.log((self.population + 1) / 2 / ranks)
        self._weights = weights / weights.sum()
        self._parents = 1 / np.sum(self._weights**2)  # how many they amount to, weighted

    def _propose(self) -> Floats:
        draws = self.random.standard_normal((self.population, self.dimension))
        return self._mean + self._step * draws @ self._factor.T

    def _repair(self, points: Floats) -> Floats:
        repaired = super()._repair(points)
        if self._simplices is not None:
            repaired[:, self._simplices] = project_onto_simplex(points[:, self._simplices])
        return repaired

    def _learn(self, points: Floats, losses: Floats) -> None:
        best = np.argsort(losses, kind="stable")[: len(self._weights)]
        moves = (points[best] - self._mean) / self._step
        move = self._weights @ moves
        self._generation += 1
        self._mean += self._step * move
        self._adapt_covariance(moves, move, step_is_settled=self._adapt_step(move))

    def _adapt_step(self, move: Floats) -> bool:
        """Lengthen the step while moves line up; say whether it is no longer far too short."""
        n, parents = self.dimension, self._parents
        rate = (parents + 2) / (n + parents + 5)
        damping = 1 + rate + 2 * max(0, math.sqrt((parents - 1) / (n + 1)) - 1)
        self._extend(self._step_path, np.linalg.solve(self._factor, move), rate)
        random_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
        length = float(np.linalg.norm(self._step_path)) / random_length
        # Capped, because a projected move can be far longer than any that was sampled.
        growth = math.exp(min(1.0, rate / damping * (length - 1)))
        self._step = min(max(self._step * growth, LEAST_STEP), MOST_STEP)
        warm_up = math.sqrt(1 - (1 - rate) ** (2 * self._generation))
        return length / warm_up < 1.4 + 2 / (n + 1)

    def _adapt_covariance(self, moves: Floats, move: Floats, step_is_settled: bool) -> None:
        n, parents = self.dimension, self._parents
        path_rate = (4 + parents / n) / (n + 4 + 2 * parents / n)
        rank_one = 2 / ((n + 1.3) ** 2 + parents)
        rank_many = min(1 - rank_one, 2 * (parents - 2 + 1 / parents) / ((n + 2) ** 2 + parents))
        self._extend(self._covariance_path, move * step_is_settled, path_rate)
        withheld = 0 if step_is_settled else rank_one * path_rate * (2 - path_rate)
        self._covariance *= 1 - rank_one - rank_many + withheld
        self._covariance += rank_one * np.outer(self._covariance_path, self._covariance_path)
        self._covariance += rank_many * (self._weights * moves.T) @ moves
        floor = LEAST_VARIANCE * max(1.0, self._covariance.trace())
        self._factor = np.linalg.cholesky(self._covariance + floor * np.eye(n))

    def _extend(self, path: Floats, move: np.ndarray, rate: float) -> None:
        """Fade `path` and add `move`, scaled so that random moves keep its variance."""
        path *= 1 - rate
        path += math.sqrt(rate * (2 - rate) * self._parents) * move
