"""Random search."""

from skyshrike.optimisers.swarm import Rounds, Swarm


class RandomSearch(Swarm):
    """Points drawn evenly from the cube: the control that the others have to beat."""

    def _search(self) -> Rounds[None]:
        while True:
            yield self._scattered(self.population)
