"""LightGBM as an estimator that takes the same tables as the others."""

from dataclasses import dataclass
from typing import Annotated

import lightgbm
import numpy as np
from msgspec import Meta

from skyshrike.methods.boosted.predictor import BoostedTrees
from skyshrike.methods.boosted.text import END_OF_TREES
from skyshrike.methods.estimator import Estimator, Lesson

ROWS_PER_LEAF = 20  # LightGBM's own least, which a small table cannot afford


@dataclass(frozen=True)
class Settings:
    rounds: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    leaves: Annotated[int, Meta(ge=2, le=131_072)] = 31
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.1
    # LightGBM's default of 0 lets a rare class's leaves grow without bound, and training diverge.
    l2: Annotated[float, Meta(ge=0, le=1e9)] = 1.0


class BoostedClassifier(Estimator):
    """Gradient-boosted trees. `preset="paper"` is LightGBM with its own defaults."""

    method = "boosted"
    presets = {"default": Settings(), "paper": Settings(l2=0.0)}

    def __init__(
        self,
        *,
        preset: str = "default",
        rounds: int | None = None,
        leaves: int | None = None,
        learning_rate: float | None = None,
        l2: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.preset = preset
        self.rounds = rounds
        self.leaves = leaves
        self.learning_rate = learning_rate
        self.l2 = l2
        self.random_state = random_state

    def _learn(self, lesson: Lesson, settings: Settings) -> BoostedTrees:
        def report(state: lightgbm.callback.CallbackEnv) -> None:
            lesson.progress.report("boosting", (state.iteration + 1) / settings.rounds)
            if lesson.progress.is_stopping:
                raise lightgbm.EarlyStopException(state.iteration, [])

        classes = len(lesson.schema.classes)
        options = {
            "objective": "binary" if classes == 2 else "multiclass",
            "num_class": 1 if classes == 2 else classes,
            "num_leaves": settings.leaves,
            "learning_rate": settings.learning_rate,
            "lambda_l2": settings.l2,
            "min_data_in_leaf": min(max(len(lesson.rows) // 20, 1), ROWS_PER_LEAF),
            "seed": int(lesson.random.integers(2**31)),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        categorical = [at for at, column in enumerate(lesson.schema.columns) if column.categories]
        rows = lightgbm.Dataset(lesson.rows, lesson.labels, categorical_feature=categorical)
        booster = lightgbm.train(options, rows, settings.rounds, callbacks=[report])
        # The options that follow the trees say nothing about prediction, and vary by machine.
        text = booster.model_to_string().partition(END_OF_TREES)[0].encode()
        return BoostedTrees(np.frombuffer(text, np.uint8), len(lesson.schema.columns), classes)
