"""The lion algorithm (Rajakumar 2012, 2014), with the limits of Gohil and Dwivedi (2019)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skyshrike.optimisers.base import Floats
from skyshrike.optimisers.swarm import Rounds, Swarm

LITTER = 8
GROWTH_ROUNDS = 3
# A litter, then two cubs and a nomad a round. A takeover saves a few; a sterile female adds some.
EVALUATIONS_PER_GENERATION = LITTER + 3 * GROWTH_ROUNDS
MOST_LAG = 3
MOST_STERILITY = 4
FERTILITY_TRIES = 10
FERTILITY_STEP = 0.05
BIRTH_MUTATION = 0.15
GROWTH_MUTATION = 0.1
NOMAD_MUTATION = 0.9


class Animal(NamedTuple):
    point: Floats
    loss: float


@dataclass
class Pride:
    male: Animal
    female: Animal
    nomad: Animal
    lag: int = 0  # generations since the male improved
    sterility: int = 0  # matings since the female did


class Lion(Swarm):
    """A male and a female breed, and a nomad challenges the male. `population` is their litter.

    Given a `start`, both parents begin there.
    """

    usual_population = LITTER

    def _search(self) -> Rounds[None]:
        founders = yield from _scored(*self._scattered(2 if self._start_is_due else 3))
        pride = Pride(male=founders[0], female=founders[-2], nomad=founders[-1])
        while True:
            former_loss = pride.male.loss
            if pride.sterility > MOST_STERILITY:
                yield from self._restore_fertility(pride)
            cubs = yield from self._mate(pride)
            yield from self._rear(pride, cubs)
            pride.lag = 0 if pride.male.loss < former_loss else pride.lag + 1

    def _restore_fertility(self, pride: Pride) -> Rounds[None]:
        for _ in range(FERTILITY_TRIES):
            point, at = pride.female.point.copy(), self.random.integers(self.dimension)
            step = self.random.uniform(-FERTILITY_STEP, FERTILITY_STEP)
            point[at] += step * (pride.male.point[at] - self.random.random() * point[at])
            (female,) = yield from _scored(point)
            if female.loss < pride.female.loss:
                pride.female, pride.sterility = female, 0
                return

    def _mate(self, pride: Pride) -> Rounds[list[Animal]]:
        """Give the best two of a litter: the male cub, then the female."""
        crosses = self.population // 2
        male_shares = np.arange(1, crosses + 1)[:, np.newaxis] / (crosses + 1)
        is_his = self._scattered(crosses) < male_shares
        crossed = np.where(is_his, pride.male.point, pride.female.point)
        litter = yield from _scored(*crossed, *(self._mutant(c, BIRTH_MUTATION) for c in crossed))
        pride.sterility += 1
        return sorted(litter, key=_loss)[:2]

    def _rear(self, pride: Pride, cubs: list[Animal]) -> Rounds[None]:
        """The cubs grow and then replace worse parents, unless a nomad takes over first."""
        for _ in range(GROWTH_ROUNDS):
            mutants = [self._mutant(cub.point, GROWTH_MUTATION) for cub in cubs]
            *grown, stranger = yield from _scored(*mutants, self._stranger(pride))
            cubs = [min(pair, key=_loss) for pair in zip(cubs, grown, strict=True)]
            if not _defend(pride, cubs, stranger):
                return
        son, daughter = cubs
        pride.male = min(pride.male, son, key=_loss)
        if daughter.loss < pride.female.loss:
            pride.female, pride.sterility = daughter, 0

    def _stranger(self, pride: Pride) -> Floats:
        return self._mutant(pride.male.point, 1.0 if pride.lag <= MOST_LAG else NOMAD_MUTATION)

    def _mutant(self, point: Floats, rate: float) -> Floats:
        redrawn = self.random.permutation(self.dimension)[: max(round(rate * self.dimension), 1)]
        mutant = point.copy()
        mutant[redrawn] = self.random.random(len(redrawn))
        return mutant


def _defend(pride: Pride, cubs: list[Animal], stranger: Animal) -> bool:
    """Say whether the male keeps his pride against the better of two nomads."""
    better, worse = sorted([pride.nomad, stranger], key=_loss)
    if all(better.loss < lion.loss for lion in (pride.male, *cubs)):
        pride.male, pride.nomad = better, worse
        return False
    old, new = (np.linalg.norm(one.point - pride.male.point) for one in (pride.nomad, stranger))
    if stranger.loss < pride.nomad.loss or old < new:
        pride.nomad = stranger
    return True


def _scored(*points: Floats) -> Rounds[list[Animal]]:
    told = yield np.array(points)
    return list(map(Animal, told.points, told.losses.tolist()))


def _loss(animal: Animal) -> float:
    return animal.loss
