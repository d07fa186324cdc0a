"""How a method runs the optimiser that its settings name."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyshrike.errors import InputError, check_known
from skyshrike.methods.arrays import Floats
from skyshrike.methods.progress import Progress
from skyshrike.optimisers import OPTIMISERS


def check_search(optimiser: str, budget: int) -> None:
    """Refuse bad settings; a method calls this first, so as not to train for nothing."""
    check_known("optimiser", str(optimiser), OPTIMISERS)
    if not isinstance(budget, Integral) or budget < 0:
        raise InputError(f"budget must be a whole number of evaluations from 0 up, not {budget!r}")


def search(
    losses: Callable[[Floats], ArrayLike],
    dimension: int,
    *,
    optimiser: str,
    budget: int,
    random: np.random.Generator,
    progress: Progress,
    stage: str,
    start: ArrayLike | None = None,
    population: int | None = None,
    span: tuple[float, float] = (0.0, 1.0),
    **options: Any,
) -> Floats:
    """Give the best point of the unit cube, by `losses`, which scores a batch of points.

    If nothing is scored, that is `start`, or else the cube's centre.
    Where several searches make up one stage, `span` is this one's part of it.
    `options` are the optimiser's own.
    """
    check_search(optimiser, budget)
    seed = int(random.integers(2**63))
    seeker = OPTIMISERS[optimiser](dimension, budget, seed, start, population=population, **options)
    while seeker.remaining and not progress.is_stopping:
        progress.report(stage, span[1] - (span[1] - span[0]) * seeker.remaining / budget)
        seeker.tell(losses(seeker.ask()))
    return seeker.best_x
