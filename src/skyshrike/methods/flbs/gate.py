"""How far a row belongs to each of its nearest clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.flbs.kernels import find_nearest

LEAST_DISTANCE = 1e-12


def memberships(distances: Floats, fuzzifier: float) -> Floats:
    """Fuzzy c-means memberships, from squared distances. Both are [cluster, row].

    >>> memberships(np.array([[1.0], [3.0]]), fuzzifier=2).tolist()
    [[0.75], [0.25]]
    """
    distances = np.maximum(distances, LEAST_DISTANCE, order="C")
    pulls = (distances.min(axis=0) / distances) ** (1 / (fuzzifier - 1))
    return pulls / pulls.sum(axis=0)


@dataclass(frozen=True)
class Gate:
    centres: Floats  # [cluster, input]
    fuzzifier: float

    def __call__(self, inputs: np.ndarray, count: int) -> tuple[Integers, Floats]:
        """Give each row's `count` nearest clusters, in order, and its memberships among them."""
        clusters, width = self.centres.shape
        shape = (len(inputs), min(count, clusters))
        nearest, distances = np.empty(shape, np.int64), np.empty(shape)
        scratch = np.empty(width, np.uint32), np.empty(clusters, np.float32)
        find_nearest(inputs, *self._expansion, *scratch, nearest, distances)
        return nearest, memberships(distances.T, self.fuzzifier).T

    def homes(self, inputs: np.ndarray) -> Integers:
        """Give each row's strongest cluster."""
        return self(inputs, 1)[0][:, 0]

    @cached_property
    def _expansion(self) -> tuple[np.ndarray, np.ndarray]:
        slopes, norms = -2 * self.centres.T, np.sum(self.centres**2, axis=1)
        return slopes.astype(np.float32, order="C"), norms.astype(np.float32)
