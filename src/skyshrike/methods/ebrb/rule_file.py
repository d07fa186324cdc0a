"""Expert rules in TOML: one top-level table for each detector, deciding no or yes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from skyshrike.errors import InputError, within
from skyshrike.methods.ebrb.parts import Feature, Group, Rule, check_range
from skyshrike.methods.ebrb.rule_base import NO_YES, RuleBase
from skyshrike.settings import Table, convert, read_table, read_toml


class _FeatureTable(Table):
    references: tuple[float, ...]
    weight: float = 1.0


class _GroupTable(Table):
    grades: tuple[str, ...]
    features: dict[str, Any]
    weight: float = 1.0


class _RuleTable(Table):
    name: str
    when: dict[str, str]
    belief: float
    weight: float = 1.0


class _DetectorTable(Table):
    otherwise: float = 0.0
    inputs: dict[str, Any] = msgspec.field(default_factory=dict)
    groups: dict[str, Any] = msgspec.field(default_factory=dict)
    rules: list[dict[str, Any]] = msgspec.field(default_factory=list)


def read_rules(path: Path) -> dict[str, RuleBase]:
    """Read each detector's rule base. A mistake's message says where it is and what is wrong."""
    detectors = {}
    for name, table in read_toml(path).items():
        with within(f"{path}: detector {name!r}"):
            detectors[name] = _read_detector(table)
    if not detectors:
        raise InputError(f"{path}: holds no rules; add a table for each detector")
    return detectors


def format_rules(detectors: Mapping[str, RuleBase]) -> str:
    """Rule bases, tuned ones included, as text that `read_rules` reads."""
    tables = {name: _detector_table(rule_base) for name, rule_base in detectors.items()}
    return msgspec.toml.encode(tables).decode()


def _read_detector(table: object) -> RuleBase:
    detector = read_table(table, _DetectorTable)
    if not detector.rules:
        raise InputError("has no rules; add a table with a name, when and belief to its rules")
    inputs = [_read_input(*item) for item in detector.inputs.items()]
    groups = [_read_group(*item) for item in detector.groups.items()]
    return RuleBase(
        groups=(*inputs, *groups),
        rules=tuple(_read_rule(*item) for item in enumerate(detector.rules, start=1)),
        otherwise=_no_yes("otherwise", detector.otherwise),
    )


def _read_input(name: str, table: object) -> Group:
    with within(f"input {name!r}"):
        references = convert(table, dict[str, float])
        return Group(name, tuple(references), (Feature(name, tuple(references.values())),))


def _read_group(name: str, table: object) -> Group:
    with within(f"group {name!r}"):
        group = read_table(table, _GroupTable)
        features = tuple(_read_feature(*item) for item in group.features.items())
        return Group(name, group.grades, features, group.weight)


def _read_feature(name: str, table: object) -> Feature:
    with within(f"feature {name!r}"):
        feature = read_table(table, _FeatureTable)
        return Feature(name, feature.references, feature.weight)


def _read_rule(number: int, table: dict[str, Any]) -> Rule:
    name = table.get("name")
    with within(f"rule {name!r}" if name and isinstance(name, str) else f"rule {number}"):
        rule = read_table(table, _RuleTable)
        if not rule.name.strip():
            raise InputError("its name is empty; say what the rule recognises")
        if not rule.when:
            raise InputError("when is empty; name an input, or set the detector's otherwise")
        return Rule(rule.name, rule.when, _no_yes("belief", rule.belief), rule.weight)


def _no_yes(key: str, belief: float) -> tuple[float, float]:
    check_range(key, belief, 0, 1)
    return 1 - belief, belief


def _detector_table(rule_base: RuleBase) -> _DetectorTable:
    if rule_base.classes != NO_YES or rule_base.otherwise is None:
        raise InputError("a rule file holds no/yes rules with an otherwise; save this as a model")
    table = _DetectorTable(otherwise=rule_base.otherwise[1])
    for group in rule_base.groups:
        features = {
            feature.name: _FeatureTable(feature.references, feature.weight)
            for feature in group.features
        }
        table.groups[group.name] = _GroupTable(group.grades, features, group.weight)
    for rule in rule_base.rules:
        written = _RuleTable(rule.name, dict(rule.when), rule.beliefs[1], rule.weight)
        table.rules.append(msgspec.to_builtins(written))
    return table
