"""Metaheuristics behind one ask/tell interface, each scoring a whole population at a time."""

from skyshrike.optimisers.base import Optimiser
from skyshrike.optimisers.black_widow import BlackWidow
from skyshrike.optimisers.firefly import Firefly
from skyshrike.optimisers.lion import Lion
from skyshrike.optimisers.moth_flame import MothFlame
from skyshrike.optimisers.moth_search import MothSearch
from skyshrike.optimisers.particle_swarm import ParticleSwarm
from skyshrike.optimisers.projected_cma import ProjectedCMA
from skyshrike.optimisers.random_search import RandomSearch

OPTIMISERS: dict[str, type[Optimiser]] = {
    "p-cma-es": ProjectedCMA,
    "black-widow": BlackWidow,
    "moth-search": MothSearch,
    "moth-flame": MothFlame,
    "firefly": Firefly,
    "lion": Lion,
    "particle-swarm": ParticleSwarm,
    "random": RandomSearch,
}

__all__ = [
    "OPTIMISERS",
    "BlackWidow",
    "Firefly",
    "Lion",
    "MothFlame",
    "MothSearch",
    "Optimiser",
    "ParticleSwarm",
    "ProjectedCMA",
    "RandomSearch",
]
