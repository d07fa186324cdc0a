"""A belief rule base, ready to judge rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from skyshrike.errors import InputError, check_known, within
from skyshrike.methods.arrays import Floats, Label, as_floats, as_rows, check_distinct
from skyshrike.methods.ebrb.explanation import (
    Explanation,
    FeatureReading,
    FiredRule,
    GroupReading,
    MatchedReference,
)
from skyshrike.methods.ebrb.inference import (
    ANY_GRADE,
    TILE_ROWS,
    Layout,
    Parameters,
    Tile,
    infer,
    new_tile,
    starts,
)
from skyshrike.methods.ebrb.parts import Feature, Group, Rule, check_range

MOST_GROUPS = 64
MOST_RULES = 4096
NO_YES = ("no", "yes")
OTHERWISE = "otherwise"
ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class RuleBase:
    """Groups of features, and rules over the groups' grades.

    `otherwise` is believed as far as the rules leave activation over. Without it, a rule that
    barely fires decides alone, and a row that fires none gets NaN. A missing (NaN) feature has
    no weight, and a wholly missing group fires no rule that names it.

    `features` names the columns of a row; by default, those of the groups in order.

    >>> ports = Group("ports", ("few", "many"), (Feature("ports", (8, 20)),))
    >>> scan = Rule("many ports", {"ports": "many"}, beliefs=(0.1, 0.9))
    >>> rule_base = RuleBase((ports,), (scan,), otherwise=(1.0, 0.0))
    >>> print(rule_base.explain([17]))
    belief: no 21.4%, yes 78.6%
     75% many ports -> no 10.0%, yes 90.0%
     25% otherwise -> no 100.0%, yes 0.0%
    ports is many (grade 1.75 of 2)
      ports = 17 votes few (8) 25.0%, many (20) 75.0%; weight 1
    """

    groups: tuple[Group, ...]
    rules: tuple[Rule, ...]
    classes: tuple[Label, ...] = NO_YES
    otherwise: tuple[float, ...] | None = None
    features: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_range("the number of inputs and groups", len(self.groups), 1, MOST_GROUPS)
        check_range("the number of rules", len(self.rules), 1, MOST_RULES)
        check_distinct("input or group", (group.name for group in self.groups))
        check_distinct("rule", [OTHERWISE, *(rule.name for rule in self.rules)])
        check_distinct("class", self.classes)
        check_distinct("feature", self.features)
        used = tuple(dict.fromkeys(feature.name for feature in self._grouped_features))
        object.__setattr__(self, "features", self.features or used)
        for name in used:
            check_known("feature", name, self.features)
        self._check_rules()

    def beliefs(self, rows: Any) -> Floats:
        """Give each row's belief in each class. A data frame's columns are matched by name."""
        return self._infer(as_rows(rows, self.features))[0]

    def predict(self, rows: Any) -> np.ndarray:
        """Give each row's most believed class; the later on a tie, so that 0.5 means yes."""
        beliefs = self.beliefs(rows)
        if (undecided := np.isnan(beliefs[:, 0])).any():
            raise InputError(f"row {undecided.argmax()} fires no rule; supply its missing values")
        return np.array(self.classes)[::-1][beliefs[:, ::-1].argmax(axis=1)]

    def activations(self, rows: Any) -> Floats:
        """Give each rule's share of each row's verdict; `otherwise` has the rest."""
        rows = as_rows(rows, self.features)
        batches = np.split(rows, range(TILE_ROWS, len(rows), TILE_ROWS))
        return np.vstack(
            [self._infer(batch)[1].activations[:-1, : len(batch)].T for batch in batches]
        )

    def explain(self, row: Any) -> Explanation:
        """Trace the verdict on one row: a sequence of values, or a data frame of one row."""
        rows = as_rows(row if hasattr(row, "columns") else np.atleast_2d(row), self.features)
        if len(rows) != 1:
            raise InputError(f"explain takes one row, not {len(rows)}")
        beliefs, tile = self._infer(rows)
        fired = sorted(self._fired_rules(tile), key=lambda rule: -rule.activation)
        readings = self._readings(dict(zip(self.features, rows[0].tolist(), strict=True)), tile)
        return Explanation(self._by_class(beliefs[0].tolist()), tuple(fired), tuple(readings))

    def with_parameters(self, parameters: Parameters) -> Self:
        """Copy the rule base with other weights and beliefs."""
        feature_weights = np.split(parameters.feature_weights, self.layout.feature_starts[1:-1])
        groups = tuple(
            replace(group, features=_reweighted(group.features, weights), weight=float(weight))
            for group, weights, weight in zip(
                self.groups, feature_weights, parameters.group_weights, strict=True
            )
        )
        rules = tuple(
            replace(rule, beliefs=tuple(beliefs.tolist()), weight=float(weight))
            for rule, beliefs, weight in zip(
                self.rules, parameters.rule_beliefs, parameters.rule_weights, strict=True
            )
        )
        return replace(self, groups=groups, rules=rules)

    def parameters(self) -> Parameters:
        """Gather the weights and beliefs into new arrays."""
        return Parameters(
            feature_weights=as_floats([feature.weight for feature in self._grouped_features]),
            group_weights=as_floats([group.weight for group in self.groups]),
            rule_weights=as_floats([rule.weight for rule in self.rules]),
            rule_beliefs=as_floats([rule.beliefs for rule in self.rules]),
        )

    @cached_property
    def layout(self) -> Layout:
        features = self._grouped_features
        grades = [(group.name, grade) for group in self.groups for grade in group.grades]
        indices = {grade: index for index, grade in enumerate(grades)}
        conditions = [
            [
                indices[group.name, rule.when[group.name]] if group.name in rule.when else ANY_GRADE
                for group in self.groups
            ]
            for rule in self.rules
        ]
        return Layout(
            columns=np.array([self.features.index(feature.name) for feature in features]),
            references=as_floats([value for feature in features for value in feature.references]),
            reference_starts=starts([len(feature.references) for feature in features]),
            feature_starts=starts([len(group.features) for group in self.groups]),
            grade_starts=starts([len(group.grades) for group in self.groups]),
            conditions=np.array(conditions),
            otherwise=as_floats(self.otherwise or ()),
        )

    @cached_property
    def _parameters(self) -> Parameters:
        return self.parameters()

    @property
    def _grouped_features(self) -> list[Feature]:
        return [feature for group in self.groups for feature in group.features]

    @property
    def conclusions(self) -> list[Rule]:
        """The rules, and `otherwise` as a last rule, in the order of a tile's activations."""
        return (
            [*self.rules, Rule(OTHERWISE, {}, self.otherwise)] if self.otherwise else [*self.rules]
        )

    def _check_rules(self) -> None:
        grades = {group.name: group.grades for group in self.groups}
        for rule in self.conclusions:
            with within(f"rule {rule.name!r}"):
                if len(rule.beliefs) != len(self.classes):
                    raise InputError(f"give one belief for each of the {len(self.classes)} classes")
                for name, grade in rule.when.items():
                    check_known("input", name, grades)
                    with within(f"input {name!r}"):
                        check_known("grade", grade, grades[name])

    def _infer(self, rows: Floats) -> tuple[Floats, Tile]:
        beliefs = np.empty((len(rows), len(self.classes)))
        tile = new_tile(self.layout, len(self.classes), len(rows))
        infer(self.layout, self._parameters, rows, tile, beliefs)
        return beliefs, tile

    def _by_class(self, beliefs: Sequence[float]) -> dict[Label, float]:
        return dict(zip(self.classes, beliefs, strict=True))

    def _fired_rules(self, tile: Tile) -> Iterator[FiredRule]:
        activations = tile.activations[:, 0].tolist()
        for rule, activation in zip(self.conclusions, activations, strict=False):
            if activation > ROUNDING_ERROR:
                yield FiredRule(rule.name, activation, self._by_class(rule.beliefs))

    def _readings(self, values: dict[str, float], tile: Tile) -> Iterator[GroupReading]:
        shares = iter(tile.matches[:, 0].tolist())
        for group, output in zip(self.groups, tile.outputs[:, 0].tolist(), strict=True):
            features = []
            for feature in group.features:
                matches = map(MatchedReference, group.grades, feature.references, shares)
                matched = tuple(match for match in matches if match.share > 0)
                features.append(
                    FeatureReading(feature.name, values[feature.name], feature.weight, matched)
                )
            yield GroupReading(group.name, output + 1, group.grades, tuple(features))


def _reweighted(features: tuple[Feature, ...], weights: Floats) -> tuple[Feature, ...]:
    pairs = zip(features, weights.tolist(), strict=True)
    return tuple(replace(feature, weight=weight) for feature, weight in pairs)
