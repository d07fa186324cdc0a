"""Setting the sources' weights, the budget and the threshold, from training rows alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.fused.alarm import SOURCES, Alarm, combine
from skyshrike.methods.fused.learning import Learner
from skyshrike.methods.fused.rehearsal import Rehearsal, with_known_types, with_new_types

# The choices of weights for the sources; a tie goes to the earlier one.
WEIGHTS = 0.02 * np.array([[1, 1, 0.2], [1, 1, 0.05], [0.1, 1, 0.2], [1, 0.1, 0.02]])
SPARING_RATE, USUAL_RATE = 0.001, 0.01
NEW_SHARE = 0.25  # of the attacks to come, taken to be of types that training lacks
MARGIN = 1e-6  # of log-odds, so that a row which equals a normal one is no alarm
ENOUGH_ROWS = 100  # a type with fewer counts for less in a mean over types
ENOUGH_NORMAL_ROWS = 500  # on fewer, the threshold with the fewest errors is mostly luck


def train_alarm(learner: Learner, budget: float | None) -> Alarm:
    """Without a `budget` for false alarms, one is chosen."""
    sources = learner.sources(learner.normal, learner.attacks, "learning what is normal")
    learner = replace(learner, rounds=len(sources.wary.ends))  # fewer, if it was stopped
    known, new = with_known_types(learner), list(with_new_types(learner))

    rates = (SPARING_RATE, USUAL_RATE) if budget is None else (budget,)
    weights, rate = max(product(WEIGHTS, rates), key=lambda choice: _merit(known, new, *choice))
    if budget is None:
        rate = max(rate, _plain_rate(known, weights))

    # Where rows repeat, the final trees may put a whole crowd of them past the folds' threshold.
    rows = learner.lesson.rows[learner.sample(learner.normal)]
    learned = replace(known, normal=known.tails.rarities(sources.scores(rows)))
    threshold = max(_threshold(one, weights, rate) for one in (known, learned))
    return Alarm(
        sources,
        known.tails,
        weights,
        threshold,
        false_alarm_rate=float(np.mean(combine(known.normal, weights) > threshold)),
        held_out_types=sum(len(np.unique(one.types)) for one in new),
        held_out_recall=_mean_recall(new, weights, rate) if new else None,
    )


def _threshold(rehearsal: Rehearsal, weights: Floats, rate: float) -> float:
    """A further normal row exceeds the kth highest of n with a chance of k / (n + 1)."""
    normal = np.sort(combine(rehearsal.normal, weights))
    allowed = rate * (len(normal) + 1)
    if allowed >= 1:
        return float(normal[-min(int(allowed), len(normal))] + MARGIN)
    # Too few rows to measure this rate: follow the tail, but at most halfway to the next attack.
    gaps = combine(rehearsal.attacks, weights) - normal[-1]
    halfway = gaps[gaps > 0].min() / 2 if (gaps > 0).any() else 0
    return float(normal[-1] + min(halfway, -np.log(allowed) if allowed else np.inf) + MARGIN)


def _caught(rehearsal: Rehearsal, weights: Floats, rate: float) -> np.ndarray:
    return combine(rehearsal.attacks, weights) > _threshold(rehearsal, weights, rate)


def _mean_recall(rehearsals: Sequence[Rehearsal], weights: Floats, rate: float) -> float:
    """Over types, so that the commonest does not decide alone."""
    caught = np.concatenate([_caught(one, weights, rate) for one in rehearsals])
    types = np.concatenate([one.types for one in rehearsals])
    sizes = np.bincount(types)[types]
    return float(np.average(caught, weights=np.sqrt(np.minimum(sizes, ENOUGH_ROWS)) / sizes))


def _merit(known: Rehearsal, new: Sequence[Rehearsal], weights: Floats, rate: float) -> float:
    """The share of attacks caught, less the share of normal rows that it costs."""
    caught = _caught(known, weights, rate)
    of_known = caught.sum() / max(len(caught), 1)
    of_new = _mean_recall(new, weights, rate) if new else 0
    return (1 - NEW_SHARE) * of_known + NEW_SHARE * of_new - rate


def _plain_rate(known: Rehearsal, weights: Floats) -> float:
    """Where classes overlap, a plain classifier raises this many false alarms itself."""
    normal, attacks = (np.sort(combine(rows, weights)) for rows in (known.normal, known.attacks))
    caught = len(attacks) - attacks.searchsorted(normal[::-1] + MARGIN, "right")
    false = np.arange(len(normal))  # at each threshold that `caught` is counted for
    if len(normal) >= ENOUGH_NORMAL_ROWS:
        alarms = int(np.argmax(caught - false))
    else:  # raise as many alarms in all as the trees of known attacks do alone
        even_odds = known.tails.rarities(np.zeros((SOURCES, 1)))[0]
        by_trees = sum((rows[0] > even_odds).sum() for rows in (known.normal, known.attacks))
        alarms = int(np.argmin(np.abs(caught + false - by_trees)))
    return (alarms + 1.5) / (len(normal) + 1) if alarms else 0
