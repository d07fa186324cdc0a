"""The rows that training looks at, where a table has more than it needs."""

from typing import NamedTuple

import numpy as np

from skyshrike.methods.arrays import Floats, Integers


class Sample(NamedTuple):
    rows: Floats
    labels: Integers
    weights: Floats  # how many rows of the table each stands for


def draw_sample(rows: Floats, labels: Integers, most: int, random: np.random.Generator) -> Sample:
    """Thin out the commonest classes until about `most` rows are left. Rare ones stay whole."""
    sizes = np.bincount(labels)
    ascending = np.sort(sizes)
    smaller = np.cumsum(ascending) - ascending
    quota = max(((most - smaller) // np.arange(len(sizes), 0, -1)).max(), 1)
    members = (np.flatnonzero(labels == label) for label in range(len(sizes)))
    kept = np.sort(np.concatenate([random.permutation(some)[:quota] for some in members]))
    return Sample(rows[kept], labels[kept], np.maximum(sizes / quota, 1)[labels[kept]])
