"""Naive Bayes models with weighted features: Gaussian for numbers, categorical for categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from skyshrike.methods.arrays import LARGEST_LEARNED, Floats, Integers, check_within
from skyshrike.methods.flbs.kernels import consult

VARIANCE_FLOOR = 1e-4
SHARE_FLOOR = 1e-3
TRACE_OF_A_ROW = 1e-9  # enough to give an absent class finite estimates


@dataclass(frozen=True)
class NaiveBayes:
    """Several models over the same inputs: numbers, then a block of indicators for each category.

    A feature is a number or a whole block. Its weight multiplies its log likelihood.
    """

    log_priors: Floats  # [model, class]
    means: Floats  # [model, class, input]; an indicator's is its category's share
    variances: Floats  # [model, class, number]
    weights: Floats  # [model, feature]
    block_starts: Integers  # among the inputs, and one more for their end

    def __len__(self) -> int:
        return len(self.log_priors)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        arrays = [(one.log_priors, one.means, one.variances, one.weights) for one in parts]
        log_priors, means, variances, weights = map(np.concatenate, zip(*arrays, strict=True))
        return cls(log_priors, means, variances, weights, parts[0].block_starts)

    def posteriors(self, inputs: np.ndarray, asked: Integers | None = None) -> Floats:
        """Give [row, turn, class], by the model `asked[row, turn]`, or by every model in turn."""
        if asked is None:
            asked = np.tile(np.arange(len(self)), (len(inputs), 1))
        posteriors = np.empty((*asked.shape, self.log_priors.shape[1]))
        consult(inputs, asked, *self.polynomial, np.empty(inputs.shape[1], np.uint32), posteriors)
        return posteriors

    def log_likelihoods(self, inputs: np.ndarray, model: int) -> Floats:
        """Give [feature, class, row], before weighting. An unseen category scores 0."""
        numbers, variances = self.block_starts[0], self.variances[model].T[..., np.newaxis]
        gaps = inputs.T[:numbers, np.newaxis] - self.means[model].T[:numbers, :, np.newaxis]
        blocks = [
            [np.log(self.means[model, :, start:end] + SHARE_FLOOR) @ inputs.T[start:end]]
            for start, end in pairwise(self.block_starts)
        ]
        return np.concatenate([-(gaps**2 / variances + np.log(variances)) / 2, *blocks])

    @cached_property
    def polynomial(self) -> tuple[Floats, Floats, Floats]:
        """The weighted sum of `log_likelihoods`, as terms in 1, each input and its square."""
        numbers = self.block_starts[0]
        means, shares = np.split(self.means, [numbers], axis=2)
        weights, block_weights = np.split(self.weights[:, np.newaxis], [numbers], axis=2)
        precisions = weights / self.variances
        at_zero = np.sum(precisions * means**2 + weights * np.log(self.variances), axis=2)
        indicators = np.log(shares + SHARE_FLOOR) * block_weights.repeat(
            np.diff(self.block_starts), axis=2
        )
        return (
            self.log_priors - at_zero / 2,
            np.dstack([precisions * means, indicators]),
            np.dstack([-precisions / 2, np.zeros_like(shares)]),
        )

    def check(self, classes: int, block_starts: Integers) -> None:
        numbers, models = block_starts[0], len(self)
        expected = [
            (self.log_priors, (models, classes)),
            (self.means, (models, classes, block_starts[-1])),
            (self.variances, (models, classes, numbers)),
            (self.weights, (models, numbers + len(block_starts) - 1)),
        ]
        if not (
            models
            and np.array_equal(self.block_starts, block_starts)
            and self.block_starts.dtype == np.int64
            and all(part.shape == shape and part.dtype == np.float64 for part, shape in expected)
            and (self.means[..., numbers:] >= 0).all()
        ):
            raise ValueError("the Bayes models do not fit their inputs")
        check_within(self.log_priors, self.means, self.weights)
        check_within(self.variances, least=1 / LARGEST_LEARNED)


@dataclass(frozen=True)
class Sample:
    """The rows that one model learns from."""

    inputs: np.ndarray
    labels: Integers
    memberships: Floats  # how much of a row each counts for
    classes: int
    block_starts: Integers

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.labels, self.memberships, self.classes).astype(np.float64)


def estimate(sample: Sample, *, pooled: bool) -> NaiveBayes:
    """Fit one model by counting.

    With `pooled`, which suits few rows, the classes share their variances, and each is given
    one more row, which looks like the sample as a whole.
    """
    numbers, counts = sample.block_starts[0], sample.counts[:, np.newaxis]
    shares = (sample.labels == np.arange(sample.classes)[:, np.newaxis]) * sample.memberships
    sums, values = shares @ sample.inputs, sample.inputs[:, :numbers]
    centre = sums.sum(axis=0) / counts.sum()
    spread = sample.memberships @ (values - centre[:numbers]) ** 2 / counts.sum()

    extra = 1.0 if pooled else TRACE_OF_A_ROW
    means = (sums + extra * centre) / (counts + extra)
    squares = shares @ (values - means[sample.labels, :numbers]) ** 2
    if pooled:
        variances = np.tile((squares.sum(axis=0) + spread) / (counts.sum() + 1), (len(counts), 1))
    else:
        variances = (squares + extra * spread) / (counts + extra)
    priors = (sample.counts + extra / sample.classes) / (counts.sum() + extra)
    return NaiveBayes(
        log_priors=np.log(priors)[np.newaxis],
        means=means[np.newaxis],
        variances=variances[np.newaxis] + VARIANCE_FLOOR,
        weights=np.ones((1, numbers + len(sample.block_starts) - 1)),
        block_starts=sample.block_starts,
    )
