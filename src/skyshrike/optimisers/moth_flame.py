"""Moth-flame optimisation (Mirjalili 2015)."""

import numpy as np

from skyshrike.optimisers.swarm import Rounds, Swarm, joined


class MothFlame(Swarm):
    """Moths spiral round the best points so far, of which fewer stay lit as the budget runs out."""

    def _search(self) -> Rounds[None]:
        moths = yield self._scattered(self.population)
        flames = moths.best()
        while True:
            spent = 1 - self.remaining / self.budget
            lit = round(self.population - spent * (self.population - 1))
            centres = flames.points[np.minimum(np.arange(self.population), lit - 1)]
            turns = self.random.uniform(-1 - spent, 1, centres.shape)
            spirals = np.exp(turns) * np.cos(2 * np.pi * turns)
            moths = yield centres + np.abs(centres - moths.points) * spirals
            flames = joined(flames, moths).best(self.population)
