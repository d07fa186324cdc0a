"""Metaheuristics behind one ask/tell interface, each scoring a whole population at a time."""

from skyshrike.optimisers.base import Optimiser
from skyshrike.optimisers.projected_cma import ProjectedCMA

__all__ = ["Optimiser", "ProjectedCMA"]
