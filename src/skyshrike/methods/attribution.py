"""Why any model gave a row its verdict: Shapley values against a typical row of another class."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats, Integers, Label
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema, typical_rows

ORDERS = 64  # in which features are swapped in; each is also tried in reverse
MOST_CELLS = 20_000_000  # in all the orders; a wide table gets fewer
BLOCK_CELLS = 200_000
LEAST_SHARE = 0.005
MOST_CAUSES = 8
SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Cause:
    """A `feature`, its `value`, its `typical` one, and the `share` of belief that it adds."""

    feature: str
    value: str
    typical: str  # of the class that it is compared with
    share: float  # of belief; below zero where it speaks against the verdict


@dataclass(frozen=True)
class Verdict:
    """Why a row got its class. Printing it gives the text of `skyshrike explain`.

    Attributes
    ----------
    prediction, belief, beliefs : the class, its belief, and the belief in every class.
    compared_with : the normal class for an attack, else the runner-up.
    typical_belief : in the prediction, for a typical row of that other class.
    causes : the strongest first. Their shares add up to `belief - typical_belief`.
    rules : those that fired, where the model has rules; for `fused`, what each source found.
    """

    prediction: Label
    belief: float
    beliefs: dict[Label, float]
    compared_with: Label
    typical_belief: float
    causes: tuple[Cause, ...]
    rules: tuple[str, ...]

    def lines(self) -> list[str]:
        shown = [cause for cause in self.causes[:MOST_CAUSES] if abs(cause.share) >= LEAST_SHARE]
        causes = [
            f"  {one.share:+6.1%}  {one.feature} = {one.value} (typical: {one.typical})"
            for one in shown
        ]
        if abs(rest := sum(cause.share for cause in self.causes[len(shown) :])) >= LEAST_SHARE:
            causes.append(f"  {rest:+6.1%}  the other features together")
        comparison = f"A typical {self.compared_with} row gets {self.typical_belief:.1%}."
        return [
            f"{self.prediction}, with belief {self.belief:.1%}",
            f"{comparison} The difference:" if causes else comparison,
            *causes,
            *self.rules,
        ]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def yardsticks(predictor: Predictor, schema: Schema, rows: Floats, labels: Integers) -> Floats:
    """Each class's typical row.

    Medians of several kinds of traffic may make a row that is itself an alarm, beside which nothing
    explains one. The most alike of the rows that the model calls normal then takes its place.
    """
    typical = typical_rows(rows, labels, schema)
    for label in predictor.normal_classes(schema):
        if predictor.beliefs(typical[[label]]).argmax() == label:
            continue
        members = np.flatnonzero(labels == label)
        sample = rows[members[:: len(members) // SAMPLED_ROWS + 1]]
        sample = np.where(np.isinf(sample), np.nan, sample)
        if (is_believed := predictor.beliefs(sample).argmax(axis=1) == label).any():
            gaps = np.abs(sample - typical[label])
            ranks = [np.sort(column).searchsorted(column) for column in gaps.T]
            typical[label] = sample[is_believed][np.sum(ranks, axis=0)[is_believed].argmin()]
    return typical


def attribute(
    predictor: Predictor, schema: Schema, typical: Floats, row: Floats, orders: int = ORDERS
) -> Verdict:
    beliefs = predictor.beliefs(row[np.newaxis])[0]
    verdict = int(beliefs.argmax())
    rival = _rival(beliefs, predictor.normal_classes(schema), typical)
    shares, typical_belief = _shapley(predictor, verdict, typical[rival], row, orders)
    causes = [
        Cause(column.name, column.text(value), column.text(usual), share)
        for column, value, usual, share in zip(
            schema.columns, row, typical[rival], shares.tolist(), strict=True
        )
        if share
    ]
    return Verdict(
        prediction=schema.classes[verdict],
        belief=float(beliefs[verdict]),
        beliefs=dict(zip(schema.classes, beliefs.tolist(), strict=True)),
        compared_with=schema.classes[rival],
        typical_belief=typical_belief,
        causes=tuple(sorted(causes, key=lambda cause: -abs(cause.share))),
        rules=tuple(predictor.trace(row, schema)),
    )


def _rival(beliefs: Floats, normal: list[int], typical: Floats) -> int:
    """An attack is compared with normal traffic, and anything else with the runner-up.

    A class that no training row had, such as `unknown`, has no typical row to compare with.
    """
    others = np.argsort(-beliefs, kind="stable")[1:].tolist()
    return int(min(others, key=lambda at: (at not in normal, np.isnan(typical[at]).all())))


def _shapley(
    predictor: Predictor, label: int, start: Floats, row: Floats, most_orders: int
) -> tuple[Floats, float]:
    differing = np.flatnonzero((start != row) & ~(np.isnan(start) & np.isnan(row)))
    orders = max(min(MOST_CELLS // (len(differing) * len(row) + 1), most_orders), 1)
    random = np.random.default_rng(0)
    shuffles = [random.permutation(differing) for _ in range(orders)]
    walks = np.array([order for shuffled in shuffles for order in (shuffled, shuffled[::-1])])
    beliefs = [predictor.beliefs(rows)[:, label] for rows in _walked(start, row, walks)]
    gains = np.diff(np.concatenate(beliefs).reshape(len(walks), -1)) / len(walks)
    shares = np.zeros(len(row))
    np.add.at(shares, walks, gains)
    return shares, float(beliefs[0][0])


def _walked(start: Floats, end: Floats, walks: Integers) -> Iterator[Floats]:
    """Give each walk's rows from `start` to `end`, each taking one more feature, in blocks."""
    steps, taken_at = walks.shape[1] + 1, np.zeros((len(walks), len(start)), np.int32)
    np.put_along_axis(taken_at, walks, np.arange(1, steps), axis=1)
    count, block = len(walks) * steps, BLOCK_CELLS // len(start) + 1
    for first in range(0, count, block):
        walk, step = np.divmod(np.arange(first, min(first + block, count)), steps)
        yield np.where(step[:, np.newaxis] >= taken_at[walk], end, start)
