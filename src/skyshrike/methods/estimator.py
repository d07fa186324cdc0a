"""What the scikit-learn estimators share. A method adds its settings and how it learns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from skyshrike.errors import InputError, check_known
from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.attribution import Verdict
from skyshrike.methods.model import Card, Model
from skyshrike.methods.model_file import save_model
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.progress import Progress
from skyshrike.methods.schema import Schema, as_frame, draw_schema, typical_rows


@dataclass(frozen=True)
class Lesson:
    """What a method learns from."""

    rows: Floats
    labels: Integers  # positions in `schema.classes`; each occurs at least once
    schema: Schema
    random: np.random.Generator  # the source of every draw
    progress: Progress


class Estimator(ClassifierMixin, BaseEstimator, ABC):
    """A setting that is left as None takes its value from the preset.

    Attributes
    ----------
    model_ : the fitted `Model`, which is what `save` writes and `load_model` returns.
    """

    method: ClassVar[str]
    presets: ClassVar[Mapping[str, Any]]  # frozen dataclasses, under "default" and "paper"

    preset: str
    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _learn(self, lesson: Lesson, settings: Any) -> Predictor: ...

    def fit(self, X: Any, y: Any, progress: Progress | None = None) -> Self:
        settings, seed = self._settings(), _seed(self.random_state)
        table = self._checked(X, reset=True)
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_consistent_length(table, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels hold only 1 class; supply rows of at least two")

        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        frame = as_frame(table, list(getattr(self, "feature_names_in_", numbered)))
        schema = draw_schema(frame, self.classes_.tolist())
        rows = schema.rows(frame)
        lesson = Lesson(rows, labels, schema, np.random.default_rng(seed), progress or Progress())
        card = Card(self.method, settings={"preset": self.preset, **asdict(settings)}, seed=seed)
        typical = typical_rows(rows, labels, schema)
        self.model_ = Model(card, schema, self._learn(lesson, settings), typical)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.beliefs(self._checked(X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def explain(self, row: Any) -> Verdict:
        """The causes of the verdict on one row: a sequence of values, or a frame of one row."""
        check_is_fitted(self)
        return self.model_.explain(row)

    def save(self, path: Path | str) -> None:
        """Write a model file, which `skyshrike.load_model` opens without scikit-learn."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def _settings(self) -> Any:
        check_known("preset", self.preset, self.presets)
        given = self.get_params(deep=False)
        del given["preset"], given["random_state"]
        chosen = {name: value for name, value in given.items() if value is not None}
        return replace(self.presets[self.preset], **chosen)

    def _checked(self, X: Any, reset: bool) -> Any:
        """Frames keep their types, and are matched by name where the model knows names."""
        if not hasattr(X, "columns"):
            array = X if hasattr(X, "shape") else np.array(X, object)
            return validate_data(self, array, reset=reset, dtype=None, ensure_all_finite=False)
        if reset or not hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X if reset else X.to_numpy()
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
