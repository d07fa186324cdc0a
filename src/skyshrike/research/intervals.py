"""The headline figures of one run or several, each with a 95% interval."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

import numpy as np

from skyshrike.research.metrics import Confusion, Share

TAIL = 0.025
RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


# Under accuracy, macro_f1, detection_rate and false_alarm_rate; None where no row counts.
Headlines = dict[str, Estimate | None]


def headlines(confusion: Confusion) -> Headlines:
    """The intervals allow for the draw of the test rows, taken as independent."""
    return {
        "accuracy": wilson(confusion.correct),
        "macro_f1": (  # with a single class, every row is right and there is nothing to resample
            _bootstrapped_macro_f1(confusion)
            if confusion.occurs.sum() > 1
            else wilson(confusion.correct)
        ),
        "detection_rate": wilson(confusion.detections),
        "false_alarm_rate": wilson(confusion.false_alarms),
    }


def mean_headlines(runs: Sequence[Confusion], test_per_training_row: float) -> Headlines:
    """Each interval covers both a single run's and Student's interval over the runs.

    Splits of one table overlap, so runs on them agree more than independent ones would. Nadeau
    and Bengio's correction for that is `test_per_training_row`; give 0 for a fixed test table.
    """
    each = [headlines(run) for run in runs]
    return {
        name: _mean([found for run in each if (found := run[name])], test_per_training_row)
        for name in each[0]
    }


def flattened(figures: Headlines) -> dict[str, object]:
    """For JSON: `accuracy`, `accuracy_interval`, and so on."""
    flat: dict[str, object] = {}
    for name, estimate in figures.items():
        flat[name] = estimate and estimate.value
        flat[f"{name}_interval"] = estimate and [estimate.low, estimate.high]
    return flat


def wilson(share: Share) -> Estimate | None:
    """Wilson's score interval, which keeps a width when no row is wrong."""
    if (rate := share.rate) is None:
        return None
    prior = NormalDist().inv_cdf(1 - TAIL) ** 2 / share.whole
    centre = (rate + prior / 2) / (1 + prior)
    reach = sqrt(prior * rate * (1 - rate) + prior**2 / 4) / (1 + prior)
    return _around(rate, centre - reach, centre + reach)


def _bootstrapped_macro_f1(confusion: Confusion) -> Estimate:
    """A Bayesian bootstrap within each class, so that a rare one never drops out of the mean.

    Each class gains half a right and half a wrong row (Jeffreys' prior), or a faultless run would
    have an interval of no width.
    """
    occurs, is_right = confusion.occurs, np.eye(len(confusion.classes), dtype=bool)
    prior = np.where(is_right, 0.5, 0.5 * occurs / max(occurs.sum() - 1, 1))
    random, scores = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        weights = random.gamma(confusion.counts + prior)
        counts = weights * (confusion.support / weights.sum(axis=1))[:, None]
        scores.append(Confusion(confusion.classes, counts).macro_f1)
    return _around(confusion.macro_f1, *np.quantile(scores, [TAIL, 1 - TAIL]).tolist())


def _mean(runs: Sequence[Estimate], test_per_training_row: float) -> Estimate | None:
    if len(runs) < 2:
        return runs[0] if runs else None
    # Slow to import, and `evaluate` has no need of it.
    from scipy.stats import t as student

    values, lows, highs = zip(*runs, strict=True)
    mean = fmean(values)
    error = sqrt(variance(values) * (1 / len(runs) + test_per_training_row))
    reach = float(student.ppf(1 - TAIL, len(runs) - 1)) * error
    return _around(mean, min(fmean(lows), mean - reach), max(fmean(highs), mean + reach))


def _around(value: float, low: float, high: float) -> Estimate:
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))
