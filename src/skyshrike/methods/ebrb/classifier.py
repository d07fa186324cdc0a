"""EBRB as a scikit-learn estimator."""

from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Floats
from skyshrike.methods.ebrb.drafting import GRADE_NAMES, draft
from skyshrike.methods.ebrb.explanation import Explanation
from skyshrike.methods.ebrb.parts import MOST_FEATURES_IN_GROUP
from skyshrike.methods.ebrb.rule_base import MOST_GROUPS
from skyshrike.methods.ebrb.training import tune
from skyshrike.methods.model_file import save_model

_SETTING_RANGES = {
    "n_groups": (1, MOST_GROUPS),
    "n_grades": (min(GRADE_NAMES), max(GRADE_NAMES)),
    "group_size": (1, MOST_FEATURES_IN_GROUP),
    "generations": (0, None),
    "max_samples": (1, None),
}
_NUMBERS_OR_MISSING = {"dtype": np.float64, "ensure_all_finite": False}


class EBRBClassifier(ClassifierMixin, BaseEstimator):
    """A belief rule base drafted from the training rows and tuned by P-CMA-ES.

    Each group of features is condensed to one number, so two groups cannot keep many classes
    apart, and a feature that matters only together with another may be left out.

    Parameters
    ----------
    n_groups, n_grades : there is a rule for each of the `n_grades ** n_groups` combinations.
    group_size : the most features in a group. Columns that no group takes are ignored.
    generations, step : the length of the search, and its first spread.
    max_samples : the search scores at most this many rows, drawn at random.
    random_state : seeds that draw and the search.

    Attributes
    ----------
    rule_base_ : the fitted `RuleBase`.
    seed_ : the `random_state` that repeats this fit.

    >>> model = EBRBClassifier().fit([[1.0], [2.0], [8.0], [9.0]], ["calm", "calm", "odd", "odd"])
    >>> model.predict([[0.5], [8.5]]).tolist()
    ['calm', 'odd']
    """

    def __init__(
        self,
        *,
        n_groups: int = 2,
        n_grades: int = 5,
        group_size: int = 9,
        generations: int = 100,
        step: float = 0.2,
        max_samples: int = 20_000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_groups = n_groups
        self.n_grades = n_grades
        self.group_size = group_size
        self.generations = generations
        self.step = step
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        for name, (least, most) in _SETTING_RANGES.items():
            check_scalar(getattr(self, name), name, Integral, min_val=least, max_val=most)
        rows, y = validate_data(self, X, y, **_NUMBERS_OR_MISSING)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels hold only 1 class; supply rows of at least two")
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        first = draft(
            rows,
            labels,
            features=list(getattr(self, "feature_names_in_", numbered)),
            classes=self.classes_.tolist(),
            n_groups=self.n_groups,
            n_grades=self.n_grades,
            group_size=self.group_size,
        )
        self.seed_ = _seed(self.random_state)
        sample = np.random.default_rng(self.seed_).permutation(len(rows))[: self.max_samples]
        sample.sort()  # so that a table within the limit is scored just as it came
        self.rule_base_ = tune(
            first,
            rows[sample],
            self.classes_[labels[sample]],
            generations=self.generations,
            step=self.step,
            random_state=self.seed_,
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        rows = self._rows(X)
        return self.rule_base_.beliefs(rows)

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.rule_base_.predict(rows).astype(self.classes_.dtype)

    def explain(self, row: Any) -> Explanation:
        """Trace the verdict on one row: a sequence of values, or a data frame of one row."""
        check_is_fitted(self)
        return self.rule_base_.explain(row)

    def save(self, path: Path | str) -> None:
        """Write a model file, which `load_model` opens without scikit-learn."""
        check_is_fitted(self)
        settings = self.get_params()
        del settings["random_state"]
        save_model(self.rule_base_, path, settings=settings, seed=self.seed_)

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_NUMBERS_OR_MISSING)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
