"""LightGBM as an estimator that takes the same tables as the others."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from skyshrike.methods.boosted.growing import grow
from skyshrike.methods.boosted.predictor import BoostedTrees
from skyshrike.methods.estimator import Estimator, Lesson


@dataclass(frozen=True)
class Settings:
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    leaves: Annotated[int, Meta(ge=2, le=131_072)] = 31
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.1
    # LightGBM's default of 0 lets a rare class's leaves grow without bound, and training diverge.
    l2: Annotated[float, Meta(ge=0, le=1e9)] = 1.0


class BoostedClassifier(Estimator):
    """LightGBM's gradient-boosted trees, the baseline. `preset="paper"` has its own defaults.

    Parameters
    ----------
    rounds : of boosting; 100.
    leaves : of a tree, at most; 31.
    learning_rate : by which each tree is scaled; 0.1.
    l2 : the penalty on a leaf's value; 1, where LightGBM has 0.
    """

    method = "boosted"
    presets = {"default": Settings(), "paper": Settings(l2=0.0)}

    def _learn(self, lesson: Lesson, settings: Settings) -> BoostedTrees:
        text = grow(
            lesson,
            "boosting",
            settings.rounds,
            num_leaves=settings.leaves,
            learning_rate=settings.learning_rate,
            lambda_l2=settings.l2,
        )
        features, classes = len(lesson.schema.columns), len(lesson.schema.classes)
        return BoostedTrees(np.frombuffer(text.encode(), np.uint8), features, classes)
