"""The printed model of Xie et al. (2022) against its golden vectors and its table."""

from dataclasses import replace

import numpy as np
import pytest

from skyshrike.methods.ebrb.parts import Feature, Rule
from skyshrike.methods.ebrb.rule_base import RuleBase
from tests.methods.published import GOLDEN, PAPER, published_model, uav_table

MODEL = published_model()


def golden(expected):
    return pytest.approx(expected, abs=GOLDEN["absolute_tolerance"], rel=0)


def assert_verdict(explanation, case):
    assert list(explanation.beliefs.values()) == golden(case["beliefs"])
    assert {rule.name: rule.activation for rule in explanation.rules} == golden(case["activation"])


def test_the_papers_worked_example():
    (case,) = GOLDEN["matching"]
    matches = MODEL.explain([case["input"]] * 18).groups[0].features[0].matches
    assert [match.grade for match in matches] == ["PI", "VL"]
    assert [match.share for match in matches] == golden(case["beliefs"][1:3])


@pytest.mark.parametrize("group", MODEL.groups, ids=lambda group: group.name)
def test_condensing_a_group(group):
    alone = RuleBase((group,), (Rule("always", {}, (0, 1)),))
    for case in GOLDEN[group.name]:
        assert alone.explain(case["input"]).groups[0].output == golden(case["output"])


@pytest.mark.parametrize("case", GOLDEN["rule_base"])
def test_the_rules(case):
    groups = tuple(
        replace(group, features=(Feature(group.name, tuple(grades)),), weight=weight)
        for group, grades, weight in zip(
            MODEL.groups,
            PAPER["rule_base"]["reference_values"],
            case["attribute_weights"],
            strict=True,
        )
    )
    assert_verdict(RuleBase(groups, MODEL.rules).explain(case["input"]), case)


@pytest.mark.parametrize("case", GOLDEN["end_to_end"])
def test_end_to_end(case):
    explanation = MODEL.explain(case["input"])
    assert_verdict(explanation, case)
    assert [group.output for group in explanation.groups] == golden(case["fused"])
    assert MODEL.predict([case["input"]]) == [case["prediction"]]


@pytest.mark.parametrize("part", ["data_tr", "data_te"])
def test_the_table(shared_data, part):
    rows, labels = uav_table(shared_data, part)
    expected = PAPER["table_checks"][part]
    assert np.flatnonzero(MODEL.predict(rows) != labels).tolist() == expected["error_rows"]
    assert np.mean((MODEL.beliefs(rows)[:, 1] - labels) ** 2) == golden(expected["mse"])
