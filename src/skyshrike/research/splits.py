"""Dividing rows into training and test rows, with each class's share kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.model_selection import StratifiedKFold

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Integers

TEST_SHARE = 0.3


@dataclass(frozen=True)
class Split:
    train: Integers
    test: Integers
    seed: int  # for the models that are fitted to it


def hold_out(
    labels: np.ndarray, seed: int, share: float = TEST_SHARE, groups: Integers | None = None
) -> Split:
    """Hold out `share` of each class, as nearly as whole groups allow.

    Groups are offered in random order. One is taken if that brings its classes nearer to their
    shares and leaves each of them a training row. One that overshoots waits for a second round.

    >>> split = hold_out(np.array(list("aaaabbbb")), 0, 0.5, groups=np.arange(8) // 2)
    >>> len(split.test), len(set(split.test // 2))
    (4, 2)
    """
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups = np.arange(len(labels)) if groups is None else groups
    turns = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    cells, counts = np.unique(turns * len(sizes) + classes, return_counts=True)
    cell_turns, cell_classes = np.divmod(cells, len(sizes))
    members = list(zip(cell_classes.tolist(), counts.tolist(), strict=True))
    starts = np.flatnonzero(np.diff(cell_turns, prepend=-1, append=-1)).tolist()

    totals, held, taken = sizes.tolist(), [0] * len(sizes), set()
    for limits in (np.minimum(np.ceil(share * sizes), sizes - 1).tolist(), (sizes - 1).tolist()):
        for start, end in pairwise(starts):
            group = members[start:end]
            if start in taken or any(held[at] + rows > limits[at] for at, rows in group):
                continue
            # The change in the squared distance of each class's held share from `share`.
            change = sum(
                rows / totals[at] * ((2 * held[at] + rows) / totals[at] - 2 * share)
                for at, rows in group
            )
            if change < 0:
                taken.add(start)
                for at, rows in group:
                    held[at] += rows
    if not taken:
        raise InputError(
            "too few distinct rows or groups of each class to hold any out; give a --test table"
        )
    is_test = np.isin(turns, cell_turns[list(taken)])
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), seed)


def folds(labels: np.ndarray, count: int, seed: int) -> list[Split]:
    pairs = StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels)
    return [Split(train, test, seed) for train, test in pairs]


def draw(labels: np.ndarray, counts: Mapping[str, tuple[int, int]], seed: int) -> Split:
    """So many training rows and so many other, test rows of each class."""
    random = np.random.default_rng(seed)
    train, test = [], []
    for name, (to_train, to_test) in counts.items():
        members = random.permutation(np.flatnonzero(labels == name))
        if len(members) < to_train + to_test:
            raise InputError(
                f"the protocol needs {to_train + to_test:,} rows of {name}, and the table has "
                f"{len(members):,}; use the published file"
            )
        train.append(members[:to_train])
        test.append(members[to_train : to_train + to_test])
    return Split(np.sort(np.concatenate(train)), np.sort(np.concatenate(test)), seed)
