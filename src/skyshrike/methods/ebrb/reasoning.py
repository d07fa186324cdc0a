"""The evidential reasoning (ER) rule, which condenses features, joins rules and fuses evidence.

For sources of weight w[k] and complete beliefs p[k, n], the analytical rule forms the products

    A[n] = prod_k (w[k] * p[k, n] + 1 - w[k])        B = prod_k (1 - w[k])

`masses` holds A[n] - B in one row for each grade n, and the unassigned mass B in its last row.
Carrying the difference avoids subtracting two near-equal products. Each column, or lane, is a
separate problem, so that the innermost loops compile to vector instructions.
"""

from collections.abc import Sequence

import numpy as np

from skyshrike.kernels.jit import inline, kernel, step
from skyshrike.methods.arrays import Floats

# Two certain sources that disagree would leave no mass at all, and so 0/0.
LEAST_DOUBT = 1e-9
# LEAST_DOUBT to this power is still a normal float64, so even total conflict cannot underflow.
MOST_CERTAIN_SOURCES = 32


@inline
def fill(lanes: Floats, value: float) -> None:
    """Stand in for `lanes[:] = value`, which takes Numba longer to compile."""
    for lane in range(len(lanes)):
        lanes[lane] = value


@step
def forget(masses: Floats) -> None:
    """Start from complete ignorance."""
    for grade in range(len(masses) - 1):
        fill(masses[grade], 0.0)
    fill(masses[-1], 1.0)


@step
def absorb(masses: Floats, weights: Floats, beliefs: Floats) -> None:
    """Combine one more source, of `weights[lane]` and `beliefs[grade, lane]`, into `masses`."""
    unassigned = masses[-1]
    for grade in range(len(masses) - 1):
        mass, belief = masses[grade], beliefs[grade]
        for lane in range(len(weights)):
            support = weights[lane] * belief[lane]
            mass[lane] = mass[lane] * (support + _doubt(weights[lane])) + unassigned[lane] * support
    for lane in range(len(weights)):
        unassigned[lane] *= _doubt(weights[lane])


@step
def normalise(masses: Floats, totals: Floats) -> None:
    """Scale each lane to sum to 1, using `totals` as scratch. An empty lane becomes NaN."""
    fill(totals, 0.0)
    for row in range(len(masses)):
        for lane in range(len(totals)):
            totals[lane] += masses[row, lane]
    for row in range(len(masses)):
        for lane in range(len(totals)):
            masses[row, lane] /= totals[lane]


@inline
def conclude(masses: Floats) -> None:
    """Turn the grades' masses into beliefs, sharing out the unassigned mass as the paper does."""
    normalise(masses[:-1], masses[-1])


@inline
def _doubt(weight: float) -> float:
    doubt = 1.0 - weight
    return doubt if doubt > LEAST_DOUBT else LEAST_DOUBT


def fuse(beliefs: Sequence[float], reliabilities: Sequence[float]) -> tuple[float, float]:
    """Return (belief, ignorance) from sources that each say `belief` for and the rest against.

    The unassigned mass is kept, so a lone unreliable source does not come out certain:

    >>> [round(share, 3) for share in fuse([1.0], [0.3])]
    [0.3, 0.7]
    >>> [round(share, 3) for share in fuse([1.0, 1.0], [0.3, 0.5])]
    [0.65, 0.35]
    """
    if len(beliefs) != len(reliabilities):
        raise ValueError("give one reliability for each belief")
    sources = np.array((beliefs, reliabilities), np.float64)
    belief, ignorance = _fuse(sources, np.empty((3, 1)), np.empty((2, 1)), np.empty(1))
    if belief != belief:
        raise ValueError(f"beliefs and reliabilities must be from 0 to 1: {sources.tolist()}")
    return belief, ignorance


@kernel
def _fuse(sources: Floats, masses: Floats, sides: Floats, weight: Floats) -> tuple[float, float]:
    forget(masses)
    for source in range(sources.shape[1]):
        belief, reliability = sources[0, source], sources[1, source]
        if not (0.0 <= belief <= 1.0 and 0.0 <= reliability <= 1.0):
            return np.nan, np.nan
        sides[0, 0], sides[1, 0], weight[0] = belief, 1.0 - belief, reliability
        absorb(masses, weight, sides)
        normalise(masses, weight)  # at every step, so that no number of sources can underflow
    return masses[0, 0], masses[-1, 0]
