"""Whatever can be fitted and scored: our methods, plain classifiers, and the user's own."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from skyshrike.errors import InputError, check_known
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.encoding import Encoding, fit_encoding
from skyshrike.methods.estimator import Estimator
from skyshrike.methods.schema import draw_schema
from skyshrike.research.dataset import Dataset

Facts = dict[str, float]
Inspection = Callable[[Any, Dataset, Dataset], Facts]  # of a fitted model, training and test rows
Encoder = Callable[..., Encoding]

# Logarithms keep small byte counts apart beside huge ones; and some classifiers refuse negatives.
LOGGED_RANGE = partial(fit_encoding, scaling="range", categories="one-hot", logged=True)


@dataclass(frozen=True)
class Contender:
    name: str
    build: Callable[[int], Any]  # from a seed to something that fits and predicts frames
    inspect: Inspection | None = None


class Encoded:
    """Lets a classifier of finite numbers take any table. The encoding sees training rows only."""

    def __init__(self, classifier: Any, encoder: Encoder | None = LOGGED_RANGE) -> None:
        self.classifier = classifier
        self.encoder = encoder

    def fit(self, features: pl.DataFrame, labels: np.ndarray) -> Self:
        self.schema = draw_schema(features, ())
        self.encoding = self.encoder and self.encoder(self.schema.rows(features), self.schema)
        self.classifier.fit(self._inputs(features), labels)
        return self

    def predict(self, features: pl.DataFrame) -> np.ndarray:
        return self.classifier.predict(self._inputs(features))

    def _inputs(self, features: pl.DataFrame) -> np.ndarray:
        rows = self.schema.rows(features)
        return self.encoding(rows).astype(np.float64) if self.encoding else rows


def ours(
    method: str, name: str = "", inspect: Inspection | None = None, **settings: Any
) -> Contender:
    check_known("method", method, METHODS)

    def build(seed: int) -> Estimator:
        return METHODS[method].estimator_class()(random_state=seed, **settings)

    return Contender(name or method, build, inspect)


def plain(name: str, classifier: Any, encoder: Encoder | None, **settings: Any) -> Contender:
    """A scikit-learn classifier. With no encoder, it gets the numbers as they are."""

    def build(seed: int) -> Encoded:
        return Encoded(_seeded(clone(classifier).set_params(**settings), seed), encoder)

    return Contender(name, build)


def named(name: str) -> Contender:
    """One of our methods, or `module:Class`, which may lie in the current folder."""
    if ":" not in name:
        return ours(name.lower())
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that a stray file shadows no library
    try:
        make = resolve_name(name)
        example = make()
    except Exception as error:
        raise InputError(
            f"{name}: {failure_text(error)}; name a module:Class that needs no arguments"
        ) from error
    if not (hasattr(example, "fit") and hasattr(example, "predict")):
        raise InputError(f"{name}: it cannot fit and predict; name a classifier")

    def build(seed: int) -> Any:
        classifier = _seeded(make(), seed)
        return classifier if isinstance(classifier, Estimator) else Encoded(classifier)

    return Contender(name, build)


def teach(model: Any, data: Dataset, **options: Any) -> None:
    """Fit `model`. One that takes the types of attack is told them too."""
    if has_fit_parameter(model, "types"):
        options["types"] = data.types
    with warnings.catch_warnings():  # `check_learnable` has judged that
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(data.features, data.labels, **options)


def failure_text(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0]
    return line if isinstance(error, InputError) else f"{type(error).__name__}: {line}"


def _seeded(classifier: Any, seed: int) -> Any:
    if hasattr(classifier, "get_params"):
        seeds = [name for name in classifier.get_params() if name.endswith("random_state")]
        classifier.set_params(**dict.fromkeys(seeds, seed))
    return classifier
