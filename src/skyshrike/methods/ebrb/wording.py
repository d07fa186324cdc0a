"""A trained rule base for a person, in the table's own names and units."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from skyshrike.methods.arrays import Floats, Label
from skyshrike.methods.ebrb.explanation import Explanation, FeatureReading, shares_text
from skyshrike.methods.ebrb.indicators import Indicator
from skyshrike.methods.ebrb.parts import Feature, Group
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.methods.schema import Column

LEAST_SHARE = 0.005  # of belief or of activation, to be shown
MOST_CATEGORIES = 12


class Source(NamedTuple):
    """Where a feature of the rule base comes from."""

    at: int
    column: Column
    indicator: Indicator | None = None


def describe(rule_base: RuleBase, sources: Mapping[str, Source]) -> list[str]:
    lines = ["Rules:"]
    for rule in rule_base.conclusions:
        beliefs = _conclusion(dict(zip(rule_base.classes, rule.beliefs, strict=True)))
        lines.append(f"  {rule.name} -> {beliefs}; weight {rule.weight:.2g}")
    for group in rule_base.groups:
        lines.append(f"{group.name}, from {group.grades[0]} to {group.grades[-1]}:")
        for feature in group.features:
            source = sources[feature.name]
            scale = _scale(feature, group, source)
            lines.append(f"  {source.column.name} (weight {feature.weight:.2g}) votes {scale}")
    return lines


def trace(explanation: Explanation, sources: Mapping[str, Source], row: Floats) -> list[str]:
    """The fired rules, and the readings behind them. A group at its lowest grade gets one line."""
    lines = ["Rules fired:" if explanation.rules else "No rule fired."]
    for rule in explanation.rules:
        if rule.activation >= LEAST_SHARE:
            lines.append(f"  {rule.activation:4.0%} {rule.name} -> {_conclusion(rule.beliefs)}")
    for group in explanation.groups:
        lines.append(group.heading)
        if len(explanation.groups) <= 2 or group.output >= 1 + LEAST_SHARE:
            for reading in group.features:
                lines.append(f"  {_reading(reading, sources[reading.name], row)}")
    return lines


def _conclusion(beliefs: Mapping[Label, float]) -> str:
    strongest = sorted(beliefs.items(), key=lambda item: -item[1])
    return shares_text(strongest[:1] + [item for item in strongest[1:] if item[1] >= LEAST_SHARE])


def _scale(feature: Feature, group: Group, source: Source) -> str:
    column, indicator = source.column, source.indicator
    if indicator is None:
        grades = zip(group.grades, feature.references, strict=True)
        return ", ".join(f"{grade} at {_reference(column, value)}" for grade, value in grades)
    votes = list(zip(indicator.votes, indicator.references, strict=True))
    if column.categories is not None:
        votes.sort(key=lambda pair: -abs(pair[0] - indicator.if_missing))
    shown = votes if column.categories is None else sorted(votes[:MOST_CATEGORIES], reverse=True)
    texts = [f"{vote:.0%} at {_reference(column, value)}" for vote, value in shown]
    if len(shown) < len(votes):
        texts.append(f"{len(votes) - len(shown)} weaker votes")
    return ", ".join([*texts, f"{indicator.if_missing:.0%} if {column.text(math.nan)}"])


def _reference(column: Column, value: float) -> str:
    """The paper's form takes categories as numbers, so a reference may fall between two."""
    if column.categories is None or value in range(len(column.categories)):
        return column.text(value)
    return f"code {value:g}"


def _reading(reading: FeatureReading, source: Source, row: Floats) -> str:
    column = source.column
    value = f"{column.name} = {column.text(row[source.at])}"
    if not reading.matches:
        return f"{value} has no vote"
    if source.indicator is not None:
        return f"{value} votes {reading.value:.0%}; weight {reading.weight:.2g}"
    matches = shares_text(
        (f"{match.grade} ({_reference(column, match.reference)})", match.share)
        for match in reading.matches
    )
    return f"{value} votes {matches}; weight {reading.weight:.2g}"
