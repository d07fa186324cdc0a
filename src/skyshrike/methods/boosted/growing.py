"""The one call to LightGBM's training."""

from collections.abc import Callable
from typing import Any

from skyshrike.methods.arrays import Floats
from skyshrike.methods.boosted.backend import lightgbm
from skyshrike.methods.boosted.text import END_OF_TREES
from skyshrike.methods.estimator import Lesson

ROWS_PER_LEAF = 20  # LightGBM's own least, which a small table cannot afford


def grow(
    lesson: Lesson, stage: str | None, rounds: int, weights: Floats | None = None, **options: Any
) -> str:
    """Give LightGBM's text of the trees. `options` have LightGBM's names.

    Without a `stage`, it reports no progress and cannot be stopped.
    """
    classes = len(lesson.schema.classes)
    options |= {
        "objective": "binary" if classes == 2 else "multiclass",
        "num_class": 1 if classes == 2 else classes,
        "min_data_in_leaf": min(max(len(lesson.rows) // 20, 1), ROWS_PER_LEAF),
        "seed": int(lesson.random.integers(2**31)),
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    categorical = [at for at, column in enumerate(lesson.schema.columns) if column.categories]
    rows = lightgbm.Dataset(
        lesson.rows, lesson.labels, weight=weights, categorical_feature=categorical
    )
    callbacks = [_reporter(lesson, stage, rounds)] if stage else []
    booster = lightgbm.train(options, rows, rounds, callbacks=callbacks)
    # The options that follow the trees say nothing about prediction, and vary by machine.
    return booster.model_to_string().partition(END_OF_TREES)[0]


def _reporter(lesson: Lesson, stage: str, rounds: int) -> Callable[[Any], None]:
    def report(state: lightgbm.callback.CallbackEnv) -> None:
        lesson.progress.report(stage, (state.iteration + 1) / rounds)
        if lesson.progress.is_stopping:
            raise lightgbm.EarlyStopException(state.iteration, [])

    return report
