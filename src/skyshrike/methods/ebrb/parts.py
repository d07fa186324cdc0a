"""The parts of a rule base. Each refuses values that inference could not use."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from skyshrike.errors import InputError
from skyshrike.methods.arrays import check_distinct
from skyshrike.methods.ebrb.reasoning import MOST_CERTAIN_SOURCES

LEAST_WEIGHT = 1e-6
MOST_GRADES = 32
MOST_FEATURES_IN_GROUP = MOST_CERTAIN_SOURCES


@dataclass(frozen=True)
class Feature:
    """A column, and the value at which it fully matches each grade of its group."""

    name: str
    references: tuple[float, ...]
    weight: float = 1.0

    def __post_init__(self) -> None:
        steps = [after - before for before, after in pairwise(self.references)]
        if not all(map(math.isfinite, steps)):
            raise InputError(f"references must be finite numbers, not {list(self.references)}")
        if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
            raise InputError(
                f"references {list(self.references)} tie or turn back; "
                "make them rise or fall throughout"
            )
        check_range("weight", self.weight, LEAST_WEIGHT, 1)


@dataclass(frozen=True)
class Group:
    """Features condensed into one grade. `weight` is the exponent on the match to that grade."""

    name: str
    grades: tuple[str, ...]
    features: tuple[Feature, ...]
    weight: float = 1.0

    def __post_init__(self) -> None:
        check_range("the number of grades", len(self.grades), 2, MOST_GRADES)
        check_range("the number of features", len(self.features), 1, MOST_FEATURES_IN_GROUP)
        check_range("weight", self.weight, LEAST_WEIGHT, 1)
        check_distinct("grade", self.grades)
        for feature in self.features:
            if len(feature.references) != len(self.grades):
                raise InputError(
                    f"feature {feature.name!r} needs one reference for each of the "
                    f"{len(self.grades)} grades, not {len(feature.references)}"
                )


@dataclass(frozen=True)
class Rule:
    """When each group named has the grade named, believe in each class this much."""

    name: str
    when: Mapping[str, str]
    beliefs: tuple[float, ...]
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not (math.isclose(sum(self.beliefs), 1, abs_tol=1e-6) and min(self.beliefs) >= 0):
            raise InputError(f"beliefs must be shares that sum to 1, not {list(self.beliefs)}")
        check_range("weight", self.weight, LEAST_WEIGHT, 1)


def check_range(what: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{what} must be from {least:g} to {most:g}, not {value}")
