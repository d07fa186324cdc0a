"""Moth search (Wang 2018)."""

from itertools import count

import numpy as np

from skyshrike.optimisers.base import Floats
from skyshrike.optimisers.swarm import Rounds, Swarm, joined

LEVY_INDEX = 1.5
LEVY_SPREAD = 0.6966  # Mantegna's, for that index
GOLDEN_SECTION = 0.618
ELITES = 2


class MothSearch(Swarm):
    """The better half take Lévy flights, and the rest fly at the best moth."""

    def _search(self) -> Rounds[None]:
        moths = (yield self._scattered(self.population)).best()
        elites = min(ELITES, self.population - 1)
        for generation in count(1):
            better, worse = np.array_split(moths.points, 2)
            flights = self._levy_steps(better.shape) / generation**2
            flown = yield np.vstack([better + flights, self._flown_at(better[0], worse)])
            moths = joined(moths.best(elites), flown.best(self.population - elites)).best()

    def _levy_steps(self, shape: tuple[int, ...]) -> Floats:
        divisors = np.abs(self.random.standard_normal(shape)) ** (1 / LEVY_INDEX)
        return self.random.normal(0, LEVY_SPREAD, shape) / divisors

    def _flown_at(self, light: Floats, moths: Floats) -> Floats:
        reaches = self.random.choice([GOLDEN_SECTION, 1 / GOLDEN_SECTION], moths.shape)
        landings = moths + reaches * (light - moths)
        # The original shrinks toward zero, which is the centre of its domain but a corner of ours.
        return 0.5 + self.random.random((len(moths), 1)) * (landings - 0.5)
