"""The learners. Each has a light half that infers, and an estimator that trains it.

Estimators are imported on first use, because scikit-learn takes longer to load than a small scan.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skyshrike.methods.ebrb.classifier import EBRBClassifier

__all__ = ["EBRBClassifier"]

_ESTIMATOR_MODULES = {"EBRBClassifier": ".ebrb.classifier"}


def __getattr__(name: str) -> type:
    if name not in _ESTIMATOR_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ESTIMATOR_MODULES[name], __name__), name)
