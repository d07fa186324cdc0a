"""The firefly algorithm (Yang 2008), with attraction and absorption both 1."""

from itertools import count

import numpy as np

from skyshrike.optimisers.swarm import Rounds, Swarm

FIRST_STEP = 0.2
COOLING = 0.97


class Firefly(Swarm):
    """Each firefly moves toward every better one, ending with the best, then steps at random."""

    def _search(self) -> Rounds[None]:
        flies = yield self._scattered(self.population)
        for generation in count(1):
            moved = flies.points.copy()
            for attractor, loss in zip(*flies.best().take(slice(None, None, -1)), strict=True):
                is_dimmer = flies.losses > loss
                gaps = attractor - moved[is_dimmer]
                moved[is_dimmer] += np.exp(-np.mean(gaps**2, axis=1, keepdims=True)) * gaps
            steps = FIRST_STEP * COOLING**generation * (self._scattered(self.population) - 0.5)
            flies = yield moved + steps
