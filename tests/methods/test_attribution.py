"""Explanations of a model whose Shapley values are known."""

from dataclasses import dataclass

import numpy as np
import pytest

from skyshrike.methods.model import Card, Model
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Column, Schema


@dataclass(frozen=True)
class Formula(Predictor):
    attack: object

    def beliefs(self, rows):
        belief = self.attack(np.nan_to_num(rows))
        return np.column_stack([belief, 0.9 * (1 - belief), 0.1 * (1 - belief)])

    def describe(self, schema):
        return []


def explain(attack, row, **options):
    schema = Schema(tuple(Column(f"x{at}") for at in range(len(row))), ("dos", "scan", "Normal"))
    model = Model(Card("formula"), schema, Formula(attack), np.zeros((3, len(row))))
    return model.explain(row, **options)


@pytest.mark.parametrize("orders", [0, 1, 64])
def test_two_features_split_what_they_do_together(orders):
    verdict = explain(
        lambda x: 0.1 + 0.8 * x[:, 0] * x[:, 1] - 0.05 * x[:, 2], [1, 1, 1, np.nan], orders=orders
    )
    shares = {cause.feature: cause.share for cause in verdict.causes}
    assert shares == pytest.approx({"x0": 0.4, "x1": 0.4, "x2": -0.05})
    assert (verdict.compared_with, verdict.typical_belief) == ("Normal", 0.1)


def test_a_wide_rows_lesser_causes_are_summed_up():
    verdict = explain(lambda x: 0.5 * x[:, -1] + x[:, :-1].sum(axis=1) / 1000, np.ones(301))
    assert verdict.lines() == [
        "dos, with belief 80.0%",
        "A typical Normal row gets 0.0%. The difference:",
        "  +50.0%  x300 = 1 (typical: 0)",
        "  +30.0%  the other features together",
    ]


def test_the_typical_row_itself_has_no_causes():
    verdict = explain(lambda x: 0.9 + x[:, 0], [0])
    assert verdict.lines() == ["dos, with belief 90.0%", "A typical Normal row gets 90.0%."]
