"""The model and the table of Xie et al. (2022), for the tests and the benchmark."""

import json
from pathlib import Path

import h5py

from skyshrike.methods.ebrb.parts import Feature, Group, Rule
from skyshrike.methods.ebrb.rule_base import RuleBase

FIXTURES = Path(__file__).parent / "fixtures"
PAPER = json.loads((FIXTURES / "ebrb-published.json").read_text())
GOLDEN = PAPER["golden"]


def published_model():
    groups = tuple(
        Group(
            group["name"],
            tuple(group["grade_labels"]),
            tuple(
                Feature(feature["name"], tuple(feature["reference_values"]), feature["weight"])
                for feature in group["indicators"]
            ),
        )
        for group in PAPER["groups"]
    )
    rules = tuple(
        Rule(
            str(rule["rule"]),
            dict(zip(PAPER["rule_base"]["inputs"], rule["antecedent"], strict=True)),
            tuple(rule["beliefs"]),
            rule["weight"],
        )
        for rule in PAPER["rule_base"]["rules"]
    )
    return RuleBase(groups, rules, classes=(0, 1))


def uav_table(data, part, number=4):
    """Return the rows and labels of `part`: data_tr or data_te."""
    with h5py.File(data / "tables" / "uav-wifi" / f"pub_dataset{number}.mat") as file:
        table = file[part][()].T
    return table[:, :-1], table[:, -1].astype(int)
