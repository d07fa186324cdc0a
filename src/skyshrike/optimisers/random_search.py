"""Random search: the control that every other optimiser has to beat."""

from skyshrike.optimisers.swarm import Rounds, Swarm


class RandomSearch(Swarm):
    def _search(self) -> Rounds[None]:
        while True:
            yield self._scattered(self.population)
