"""The fused method as a scikit-learn estimator."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from skyshrike.errors import InputError, check_known
from skyshrike.methods.arrays import Integers, Label
from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.fused.calibration import train_alarm
from skyshrike.methods.fused.learning import Learner
from skyshrike.methods.fused.predictor import FusedBelief
from skyshrike.methods.labels import is_normal
from skyshrike.methods.predictor import UNKNOWN
from skyshrike.methods.progress import Progress

FEWEST_NORMAL_ROWS = 50  # from which false alarms can be told at all


@dataclass(frozen=True)
class Settings:
    false_alarm_rate: Annotated[float, Meta(ge=0, lt=1)] | None = None
    normal: tuple[Label, ...] | None = None
    unknown: bool = False
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 100


class FusedClassifier(Estimator):
    """Boosted trees and the distance from normal rows, joined by evidential reasoning.

    With no normal class, or under 50 rows of it, it is boosted trees alone.

    Parameters
    ----------
    false_alarm_rate : the share of normal rows that may be called attacks. By default 1%; but 0.1%
        if that catches about as much, and more if more is more accurate on the known attacks.
    normal : a list of the classes that are no attack. By default normal, benign, 0 and the like.
    unknown : whether to add the class "unknown", for alarms that are like no known attack.
        Otherwise they get the likeliest attack class.
    rounds : of boosting.
    """

    method = "fused"
    presets = {"default": Settings(), "paper": Settings()}

    def fit(self, X: Any, y: Any, progress: Progress | None = None, types: Any = None) -> Self:
        """`types` names each row's attack more finely than `y` does, where that is known."""
        return self._fit(X, y, progress, partial(self._learn, types=types))

    def _answers(self, classes: np.ndarray, labels: Integers, settings: Settings) -> np.ndarray:
        names = classes.tolist()
        normal = _normal_classes(names, settings)
        if not settings.unknown or _unknown_class(names) is not None:
            return classes
        if not isinstance(names[0], str):
            raise InputError(f"the class {UNKNOWN!r} needs labels that are text; convert them")
        has_alarm = np.isin(labels, normal).sum() >= FEWEST_NORMAL_ROWS
        return np.array(sorted([*names, UNKNOWN])) if has_alarm else classes

    def _learn(self, lesson: Lesson, settings: Settings, types: Any = None) -> FusedBelief:
        classes = list(lesson.schema.classes)
        normal = _normal_classes(classes, settings)
        are_normal = np.isin(lesson.labels, normal)
        learner = Learner(lesson, are_normal, _numbered(types, lesson.labels), settings.rounds)
        if are_normal.sum() < FEWEST_NORMAL_ROWS or are_normal.all():
            if settings.false_alarm_rate is not None:
                raise InputError(
                    f"a false-alarm rate needs attacks and {FEWEST_NORMAL_ROWS} normal rows, and"
                    f" {are_normal.sum():,} of {len(are_normal):,} rows are normal; name that class"
                    " normal, add rows, or set no rate"
                )
            return FusedBelief(len(classes), normal, None, None, learner.plain_trees())
        alarm = train_alarm(learner, settings.false_alarm_rate)
        unknown = _unknown_class(classes) if settings.unknown else None
        namer = learner.namer() if len(classes) > 2 else None
        return FusedBelief(len(classes), normal, unknown, alarm, namer)


def _normal_classes(classes: list[Label], settings: Settings) -> tuple[int, ...]:
    if settings.normal is None:
        return tuple(at for at, name in enumerate(classes) if is_normal(name))
    for name in settings.normal:
        if name not in classes:
            check_known("normal class", repr(name), list(map(repr, classes)))
    return tuple(at for at, name in enumerate(classes) if name in settings.normal)


def _unknown_class(classes: list[Label]) -> int | None:
    return next((at for at, name in enumerate(classes) if str(name).casefold() == UNKNOWN), None)


def _numbered(types: Any, labels: Integers) -> Integers:
    if types is None:
        return labels
    names = np.asarray(types).astype(str)
    if names.shape != labels.shape:
        raise InputError(f"give one type for each of the {len(labels)} rows, not {names.shape}")
    return np.unique(names, return_inverse=True)[1]
