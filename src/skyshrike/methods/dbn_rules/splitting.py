"""The best way to part some rows by one binned column.

scikit-learn's trees will not do: they have no sets of categories, and round values to float32.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import inline, kernel, step
from skyshrike.methods.arrays import Floats, Integers

MOST_BINS = 1024
MISSING_BIN = 0
WEIGHT = 0  # a tally holds rows' weight, then the weighted sum of each target
ROUNDING = 1e-12  # a smaller relative gain is none


class Binned(NamedTuple):
    bins: np.ndarray  # [column, row]; they rise with the value
    sizes: Integers  # bins in each column
    is_categorical: np.ndarray


class Criterion(NamedTuple):
    by_information: bool  # for targets that sum to 1; otherwise by squared error
    least_weight: float  # on either side


class Split(NamedTuple):
    gain: float
    column: int
    is_left: np.ndarray  # for each member


class _Scratch(NamedTuple):
    histogram: Floats  # a tally for each bin
    order: Integers  # the occupied bins, as they are being tried
    left: Floats  # a tally
    is_left: np.ndarray  # for each bin, in the best split so far


def bin_rows(rows: Floats, is_categorical: np.ndarray) -> Binned:
    bins = np.empty(rows.shape[::-1], np.uint16)
    for column, values in enumerate(rows.T):
        is_missing = np.isnan(values)
        tops, counts = np.unique(values[~is_missing], return_counts=True)
        if len(tops) > MOST_BINS:
            # Half by rows and half by distinct values, for the sake of sparse tails.
            ranks = counts.cumsum() / counts.sum() + np.arange(1, len(tops) + 1) / len(tops)
            tops = tops[np.unique(np.searchsorted(ranks, np.linspace(0, 2, MOST_BINS)))]
        bins[column] = np.where(is_missing, MISSING_BIN, 1 + np.searchsorted(tops, values))
    return Binned(bins, bins.max(axis=1).astype(np.int64) + 1, is_categorical)


def best_split(
    binned: Binned, members: Integers, tallies: Floats, criterion: Criterion
) -> Split | None:
    """`tallies` has one for every row, and `members` are the rows to part."""
    bins, width = binned.sizes.max(), tallies.shape[1]
    scratch = _Scratch(
        np.empty((bins, width)), np.empty(bins, np.int64), np.empty(width), np.zeros(bins, np.bool_)
    )
    tallies = tallies[members]
    gain, column = _search(binned, members, tallies, tallies.sum(axis=0), criterion, scratch)
    if column < 0:
        return None
    return Split(gain, column, scratch.is_left[binned.bins[column, members]])


@kernel
def _search(
    binned: Binned,
    members: Integers,
    tallies: Floats,
    total: Floats,
    criterion: Criterion,
    scratch: _Scratch,
) -> tuple[float, int]:
    unsplit = 0.0
    for target in range(1, len(total)):
        unsplit += _purity(total[target], total[WEIGHT], criterion)
    best, best_column = unsplit + ROUNDING * (abs(unsplit) + total[WEIGHT]), -1
    for column in range(len(binned.sizes)):
        occupied = _fill(binned.bins[column], binned.sizes[column], members, tallies, scratch)
        order, is_categorical = scratch.order[:occupied], binned.is_categorical[column]
        # Categories are lined up by each target in turn. Missing numbers go first, then last.
        line_ups = len(total) - 1 if is_categorical else 1 + (order[0] == MISSING_BIN)
        for line_up in range(line_ups):
            if is_categorical:
                _sort_by_mean(order, scratch.histogram, line_up + 1)
            elif line_up:
                _move_first_to_end(order)
            purity, cut = _best_cut(order, total, criterion, scratch)
            if purity > best:
                best, best_column = purity, column
                for place in range(occupied):
                    scratch.is_left[order[place]] = place <= cut
    return best - unsplit, best_column


@step
def _fill(
    bins: np.ndarray, size: int, members: Integers, tallies: Floats, scratch: _Scratch
) -> int:
    """Tally each bin, list the occupied ones and count them."""
    histogram, width = scratch.histogram, tallies.shape[1]
    for at in range(size):
        for part in range(width):
            histogram[at, part] = 0
    for place in range(len(members)):
        at = bins[members[place]]
        for part in range(width):
            histogram[at, part] += tallies[place, part]
    occupied = 0
    for at in range(size):
        if histogram[at, WEIGHT] > 0:
            scratch.order[occupied] = at
            occupied += 1
    return occupied


@step
def _best_cut(
    order: Integers, total: Floats, criterion: Criterion, scratch: _Scratch
) -> tuple[float, int]:
    """The greatest purity, and the last place in `order` that goes left to get it."""
    left, best, best_cut = scratch.left, -np.inf, 0
    for part in range(len(total)):
        left[part] = 0
    for cut in range(len(order) - 1):
        for part in range(len(total)):
            left[part] += scratch.histogram[order[cut], part]
        right_weight = total[WEIGHT] - left[WEIGHT]
        if min(left[WEIGHT], right_weight) >= criterion.least_weight:
            purity = 0.0
            for target in range(1, len(total)):
                purity += _purity(left[target], left[WEIGHT], criterion)
                purity += _purity(total[target] - left[target], right_weight, criterion)
            if purity > best:
                best, best_cut = purity, cut
    return best, best_cut


@inline
def _purity(amount: float, weight: float, criterion: Criterion) -> float:
    """One target's term of minus the entropy, or of minus the squared error but for a constant."""
    mean = amount / weight
    if criterion.by_information:
        return amount * np.log(mean) if mean > 0 else 0.0
    return amount * mean


@step
def _sort_by_mean(order: Integers, histogram: Floats, target: int) -> None:
    for end in range(1, len(order)):
        for place in range(end, 0, -1):
            before, after = histogram[order[place - 1]], histogram[order[place]]
            if before[target] * after[WEIGHT] <= after[target] * before[WEIGHT]:
                break
            order[place - 1], order[place] = order[place], order[place - 1]


@step
def _move_first_to_end(order: Integers) -> None:
    for place in range(1, len(order)):
        order[place - 1], order[place] = order[place], order[place - 1]
