"""Why a rule base gave one row its verdict."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from skyshrike.methods.arrays import Label


@dataclass(frozen=True)
class MatchedReference:
    grade: str
    reference: float
    share: float


@dataclass(frozen=True)
class FeatureReading:
    """A value and the one or two references next to it; none if it is missing."""

    name: str
    value: float
    weight: float
    matches: tuple[MatchedReference, ...]

    def __str__(self) -> str:
        if not self.matches:
            return f"{self.name} is missing"
        matches = shares_text(
            (f"{match.grade} ({match.reference:.4g})", match.share) for match in self.matches
        )
        return f"{self.name} = {self.value:.4g} votes {matches}; weight {self.weight:.2g}"


@dataclass(frozen=True)
class GroupReading:
    """A group's expected grade, counting from 1, or NaN if all its features are missing."""

    name: str
    output: float
    grades: tuple[str, ...]
    features: tuple[FeatureReading, ...]

    @property
    def heading(self) -> str:
        if math.isnan(self.output):
            return f"{self.name} is missing"
        nearest = self.grades[round(self.output) - 1]
        return f"{self.name} is {nearest} (grade {self.output:.2f} of {len(self.grades)})"

    def __str__(self) -> str:
        features = () if math.isnan(self.output) else self.features
        return "\n  ".join([self.heading, *map(str, features)])


@dataclass(frozen=True)
class FiredRule:
    """A rule's share of the verdict. The activations of all fired rules sum to 1."""

    name: str
    activation: float
    beliefs: Mapping[Label, float]

    def __str__(self) -> str:
        return f"{self.activation:4.0%} {self.name} -> {shares_text(self.beliefs.items())}"


@dataclass(frozen=True)
class Explanation:
    """The verdict, the rules behind it (strongest first) and the readings behind those."""

    beliefs: Mapping[Label, float]
    rules: tuple[FiredRule, ...]
    groups: tuple[GroupReading, ...]

    def __str__(self) -> str:
        verdict = f"belief: {shares_text(self.beliefs.items())}" if self.rules else "no rule fired"
        return "\n".join([verdict, *map(str, self.rules), *map(str, self.groups)])


def shares_text(shares: Iterable[tuple[Label, float]]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in shares)
