"""What to measure of a fitted model besides its verdicts."""

from timeit import timeit
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from skyshrike.research.contenders import LOGGED_RANGE, Facts
from skyshrike.research.dataset import Dataset


def score_errors(model: Any, _: Dataset, test: Dataset) -> Facts:
    """Of two classes: how far the belief in one lies from the truth."""
    errors = model.predict_proba(test.features)[:, 0] - (test.labels == model.classes_[0])
    squared = float(np.mean(errors**2))
    return {"mse": squared, "rmse": squared**0.5, "mae": float(np.abs(errors).mean())}


def features_kept(model: Any, train: Dataset, _: Dataset) -> Facts:
    kept = model.model_.predictor.encoding.columns
    return {"features_kept": len(kept), "features_offered": train.features.width}


def rule_quality(model: Any, train: Dataset, test: Dataset) -> Facts:
    """The rules beside their network, and beside plain trees that took no such detour."""
    schema, settings = model.model_.schema, model.model_.card.settings
    rows = schema.rows(train.features)
    encoding = LOGGED_RANGE(rows, schema)
    inputs, test_inputs = encoding(rows), encoding(schema.rows(test.features))
    taught, answers = model.network_predict(train.features), model.network_predict(test.features)

    def tree(labels: np.ndarray, **limit: int) -> np.ndarray:
        grown = DecisionTreeClassifier(criterion="entropy", random_state=0, **limit)
        return grown.fit(inputs, labels).predict(test_inputs)

    def microseconds_a_row(predict: Any) -> float:
        return 1e6 * timeit(lambda: predict(test.features), number=1) / len(test)

    same_size = {"max_leaf_nodes": max(model.n_rules_, 2)}
    return {
        "rules": model.n_rules_,
        "fidelity": _agreement(model.predict(test.features), answers),
        "network_accuracy": _agreement(answers, test.labels),
        "same_size_tree_accuracy": _agreement(tree(train.labels, **same_size), test.labels),
        "same_size_tree_fidelity": _agreement(tree(taught, **same_size), answers),
        "same_depth_tree_fidelity": _agreement(tree(taught, max_depth=settings["depth"]), answers),
        "rules_us_per_row": microseconds_a_row(model.predict),
        "network_us_per_row": microseconds_a_row(model.network_predict),
    }


def _agreement(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.mean(one == other))
