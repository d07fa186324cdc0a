"""Black widow optimisation (Hayyolalam and Pourhaji Kazem 2020)."""

import numpy as np

from skyshrike.optimisers.base import Floats
from skyshrike.optimisers.swarm import Rounds, Swarm, joined

PROCREATION = 0.6
CANNIBALISM = 0.44
MUTATION = 0.4
MUTATION_SPREAD = 0.1
MOST_MATINGS = 5


class BlackWidow(Swarm):
    """The best spiders breed. Each pair's worse parent and the worst of its brood are eaten."""

    def _search(self) -> Rounds[None]:
        spiders = (yield self._scattered(self.population)).best()
        breeders = max(round(PROCREATION * self.population), 2)
        while True:
            pairs = self.random.random((breeders, breeders)).argsort(axis=1)[:, :2]
            broods = [self._brood(*spiders.points[pair]) for pair in pairs]
            young = yield np.vstack([*broods, self._mutants(spiders.points[:breeders])])

            born = len(broods[0])
            spared = born - round(CANNIBALISM * born)
            survivors = [
                young.take(slice(first, first + born)).best(spared)
                for first in range(0, breeders * born, born)
            ]
            mutants = young.take(slice(breeders * born, None))
            # Spiders are in rank order: a pair's mother is its first, and spider 0 always lives.
            elders = spiders.take(np.union1d(pairs.min(axis=1), [0]))
            spiders = joined(elders, *survivors, mutants).best(self.population)

    def _brood(self, one: Floats, other: Floats) -> Floats:
        shares = self._scattered(min(max(self.dimension // 2, 1), MOST_MATINGS))
        return np.vstack([other + shares * (one - other), one + shares * (other - one)])

    def _mutants(self, breeders: Floats) -> Floats:
        """Noise on one coordinate: the original's swap of two makes no sense for unlike ones."""
        count = round(MUTATION * self.population)
        mutants = self.random.choice(breeders, count)
        changed = self.random.integers(self.dimension, size=count)
        mutants[np.arange(count), changed] += self.random.normal(0, MUTATION_SPREAD, count)
        return mutants
