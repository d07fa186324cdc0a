"""Learning which columns speak for a class, and how each of their values votes.

Over two grades, ER multiplies the odds (1 - w + w * vote) / (1 - w * vote) of its sources, so
their logarithms add. Votes and weights can therefore be read off a logistic regression on the
matches to the references, whose penalty keeps a wide margin where the classes lie apart.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from skyshrike.methods.arrays import Floats
from skyshrike.methods.ebrb.indicators import LARGEST_REFERENCE, LEAST_STEP, Indicator
from skyshrike.methods.ebrb.inference import starts
from skyshrike.methods.ebrb.sampling import Sample
from skyshrike.methods.progress import Progress
from skyshrike.methods.schema import Column

PENALTY = 0.3
INDICATOR_WEIGHT = 0.95
REACH = -np.log1p(-INDICATOR_WEIGHT)  # the log odds of a vote of 1
QUANTILES = (3, 6)  # the fewest and the most, of each side of a column


def learn_indicators(
    sample: Sample, label: int, columns: Sequence[Column], count: int, progress: Progress
) -> list[Indicator]:
    """Choose up to `count` columns that together tell class `label` from the rest."""
    is_member = sample.labels == label
    references = [
        _references(values, is_member, column)
        for values, column in zip(sample.rows.T, columns, strict=True)
    ]
    matches = list(map(_matches, sample.rows.T, references))
    chosen = _choose(matches, is_member, sample.weights, count, progress)
    fitted = _regress([matches[at] for at in chosen], is_member, sample.weights)[0]
    # ER has no constant term, so the indicators share it.
    log_odds = fitted.coef_[0] + fitted.intercept_[0] / len(chosen)
    # Scaling moves no boundary, and keeps the votes between references nearly straight.
    log_odds *= REACH / max(np.abs(log_odds).max(), REACH)
    parts = np.split(log_odds, starts([matches[at].shape[1] for at in chosen])[1:-1])
    return [_indicator(at, references[at], part) for at, part in zip(chosen, parts, strict=True)]


def _references(values: Floats, is_member: NDArray[np.bool_], column: Column) -> Floats:
    """Give each category, or quantiles of the class and of the rest.

    Those of the distinct values are added, for a column that is nearly always the same.
    """
    if column.categories is not None:
        return np.arange(max(len(column.categories), 1), dtype=np.float64)
    finite = np.abs(values) < LARGEST_REFERENCE
    found: list[float] = []
    for side in filter(len, (values[finite & is_member], values[finite & ~is_member])):
        count = min(max(len(side).bit_length() // 2, QUANTILES[0]), QUANTILES[1])
        levels = (np.arange(count) + 0.5) / count
        for ordered in (np.sort(side), np.unique(side)):
            found.extend(ordered[(levels * len(ordered)).astype(int)])
    references = np.unique(found or [0.0])
    return references[np.diff(references, prepend=-np.inf) >= LEAST_STEP]


def _matches(values: Floats, references: Floats) -> sparse.csr_array:
    """Give [row, reference], with one more column for a missing value."""
    places = np.interp(values, references, np.arange(len(references)))
    places[np.isnan(values)] = len(references)
    lower = np.minimum(places.astype(np.int32), len(references) - 1)
    shares = np.column_stack([1 - (places - lower), places - lower]).ravel()
    pairs = np.column_stack([lower, lower + 1]).ravel()
    row_starts = np.arange(0, len(pairs) + 1, 2, dtype=np.int32)
    return sparse.csr_array((shares, pairs, row_starts), (len(values), len(references) + 1))


def _choose(
    matches: list[sparse.csr_array],
    is_member: NDArray[np.bool_],
    weights: Floats,
    count: int,
    progress: Progress,
) -> list[int]:
    """Keep adding the column that promises most, given those already chosen."""
    if len(matches) <= count:
        return list(range(len(matches)))
    everything = sparse.vstack([one.T for one in matches], format="csr")
    column_starts = starts([one.shape[1] for one in matches])[:-1]
    beliefs = np.full(len(weights), np.average(is_member, weights=weights))
    chosen: list[int] = []
    while True:
        slopes = everything @ (weights * (is_member - beliefs))
        curvatures = everything @ (weights * beliefs * (1 - beliefs)) + PENALTY
        gains = np.add.reduceat(slopes**2 / curvatures, column_starts)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        if len(chosen) == count or progress.is_stopping:
            return sorted(chosen)
        beliefs = _regress([matches[at] for at in chosen], is_member, weights)[1]


def _regress(
    matches: list[sparse.csr_array], is_member: NDArray[np.bool_], weights: Floats
) -> tuple[LogisticRegression, Floats]:
    design = sparse.hstack(matches, format="csr")
    regression = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is a draft
        regression.fit(design, is_member, weights)
    return regression, regression.predict_proba(design)[:, 1]


def _indicator(column: int, references: Floats, log_odds: Floats) -> Indicator:
    odds, weight = np.exp(log_odds), INDICATOR_WEIGHT
    *votes, if_missing = ((odds - 1 + weight) / (weight * (1 + odds))).clip(0, 1).tolist()
    return Indicator(column, tuple(references.tolist()), tuple(votes), if_missing)
