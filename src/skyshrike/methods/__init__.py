"""The learners. Each has a light half that infers, and an estimator that trains it.

Estimators are imported on first use, because scikit-learn takes longer to load than a small scan.
"""

from skyshrike.methods.catalogue import METHODS

_BY_CLASS_NAME = {method.estimator.partition(":")[2]: method for method in METHODS.values()}

__all__ = [*_BY_CLASS_NAME]


def __getattr__(name: str) -> type:
    if name not in _BY_CLASS_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _BY_CLASS_NAME[name].estimator_class()


def __dir__() -> list[str]:
    return __all__
