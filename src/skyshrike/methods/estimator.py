"""What the scikit-learn estimators share. A method adds its settings and how it learns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, make_dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from skyshrike.errors import InputError, check_known
from skyshrike.methods.arrays import Floats, Integers, Label, check_distinct
from skyshrike.methods.attribution import Verdict, yardsticks
from skyshrike.methods.model import Card, Model
from skyshrike.methods.model_file import save_model
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.progress import Progress
from skyshrike.methods.schema import Schema, as_frame, draw_schema

Seed = int | np.random.RandomState | None

_LABEL_TYPES = (*get_args(Label), np.number, np.bool_)


@dataclass(frozen=True)
class Lesson:
    """What a method learns from."""

    rows: Floats
    labels: Integers  # positions in `schema.classes`; each that the table has occurs at least once
    schema: Schema
    random: np.random.Generator  # the source of every draw
    progress: Progress


class Estimator(ClassifierMixin, BaseEstimator, ABC):
    """A scikit-learn classifier whose fitted `model_` explains itself and can be saved.

    A method names itself, gives its `presets` and writes `_learn`. Each field of the presets'
    dataclass becomes a keyword of the constructor, and must fit its annotation when `fit` runs,
    `msgspec.Meta` bounds included.

    Parameters
    ----------
    preset : "default", or "paper" for the method as published. It gives each setting that is None.
    random_state : the seed of every draw. With None, `model_.card.seed` repeats the fit.

    Attributes
    ----------
    classes_ : the classes that it may give, sorted.
    model_ : the fitted `Model`, which is what `save` writes and `load_model` returns.
    """

    method: ClassVar[str]  # its name in the catalogue
    presets: ClassVar[Mapping[str, Any]]  # frozen dataclasses of one type; "default" is one

    preset: str
    random_state: Seed

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "presets" in vars(cls) and "__init__" not in vars(cls):
            settings = get_type_hints(type(cls.presets["default"]))
            keywords = [
                ("preset", str, "default"),
                *((name, kind | None, None) for name, kind in settings.items()),
                ("random_state", Seed, 0),
            ]
            # scikit-learn reads an estimator's parameters off its constructor's signature.
            constructor = vars(make_dataclass(cls.__name__, keywords, kw_only=True))["__init__"]
            cls.__init__ = constructor  # type: ignore[method-assign]

    @abstractmethod
    def _learn(self, lesson: Lesson, settings: Any) -> Predictor: ...

    def fit(self, X: Any, y: Any, progress: Progress | None = None) -> Self:
        """Learn from a Polars or pandas frame, or an array, with a label in `y` for each row.

        Text columns are categories, and cells may be missing. Setting `progress.is_stopping` from
        another thread keeps the best model so far. Raises InputError for an unusable table, label
        or setting.
        """
        return self._fit(X, y, progress, self._learn)

    def _fit(
        self, X: Any, y: Any, progress: Progress | None, learn: Callable[[Lesson, Any], Predictor]
    ) -> Self:
        self.__dict__.pop("model_", None)  # so that a failed fit leaves no earlier model behind
        settings, seed = self._settings(), _seed(self.random_state)
        table = self._checked(X, reset=True)
        found, labels = _classes_and_labels(y, len(table))
        self.classes_ = self._answers(found, labels, settings)
        labels = self.classes_.searchsorted(found)[labels]

        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        frame = as_frame(table, list(getattr(self, "feature_names_in_", numbered)))
        schema = draw_schema(frame, self.classes_.tolist())
        rows = schema.rows(frame)
        lesson = Lesson(rows, labels, schema, np.random.default_rng(seed), progress or Progress())
        card = Card(self.method, settings={"preset": self.preset, **asdict(settings)}, seed=seed)
        predictor = learn(lesson, settings)
        self.model_ = Model(card, schema, predictor, yardsticks(predictor, schema, rows, labels))
        return self

    def _answers(self, classes: np.ndarray, labels: Integers, settings: Any) -> np.ndarray:
        """The classes that the model may give, sorted: the table's, unless a method adds one."""
        return classes

    def predict_proba(self, X: Any) -> Floats:
        """Each row's belief in each of `classes_`. A row's beliefs sum to 1."""
        check_is_fitted(self)
        return self.model_.beliefs(self._checked(X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most believed class."""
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
        check_known("preset", str(self.preset), self.presets)
        preset, given = self.presets[self.preset], self.get_params(deep=False)
        chosen = {
            name: _setting(name, given[name], kind)
            for name, kind in get_type_hints(type(preset), include_extras=True).items()
            if given.get(name) is not None
        }
        return replace(preset, **chosen)

    def _checked(self, X: Any, reset: bool) -> Any:
        """Frames keep their types, and are matched by name where the model knows names."""
        with _in_one_line():
            if not hasattr(X, "columns"):
                array = X if hasattr(X, "shape") else np.array(X, object)
                return validate_data(self, array, reset=reset, dtype=None, ensure_all_finite=False)
            check_distinct("column", X.columns)
            if reset and 0 in X.shape:
                raise InputError(f"nothing to learn from a table of shape {X.shape}")
            if reset or not hasattr(self, "feature_names_in_"):
                validate_data(self, X, reset=reset, skip_check_array=True)
                return X if reset else X.to_numpy()
            return X

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@contextmanager
def _in_one_line() -> Iterator[None]:
    """scikit-learn's refusals run to several lines, and may print the whole table."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        first, *rest = str(error).strip().splitlines()
        remedy = [line for line in rest if line.startswith("Reshape your data")]
        raise InputError(" ".join([first, *remedy])) from error


def _setting(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) is Literal:
        check_known(name, str(value), get_args(kind))
    try:
        return msgspec.convert(_plain(value), kind)
    except msgspec.ValidationError as error:
        reason = str(error).lower().replace("`", "")
        raise InputError(f"{name} must not be {value!r}: {reason}") from error


def _plain(value: Any) -> Any:
    """A grid search gives NumPy's numbers."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _classes_and_labels(y: Any, rows: int) -> tuple[np.ndarray, Integers]:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    with _in_one_line():
        given = np.asarray(y, object)  # or a NaN among texts would become the text "nan"
        y = column_or_1d(np.asarray(y), warn=True)
        if len(y) != rows:
            raise InputError(f"give one label for each of the {rows} rows, not {len(y)}")
        _check_labels(given.ravel().tolist())
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("the labels hold only 1 class; supply rows of at least two")
    return classes, labels


def _check_labels(labels: list[Any]) -> None:
    for row, label in enumerate(labels):
        if not isinstance(label, _LABEL_TYPES) or label != label:
            raise InputError(f"row {row} has the label {label}; give it a class, or drop it")
    if len({isinstance(label, str) for label in set(labels)}) > 1:
        raise InputError("the labels mix text and numbers; use one or the other")


def _seed(random_state: Seed) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {random_state!r}")
    return int(random_state)
