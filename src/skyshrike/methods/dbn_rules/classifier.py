"""The `dbn-rules` estimator: train a network, then keep the rules that imitate it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skyshrike.methods.dbn_rules.extraction import Limits, extract
from skyshrike.methods.dbn_rules.predictor import RuleList
from skyshrike.methods.dbn_rules.settings import PAPER, Settings
from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.search import check_search


class DBNRulesClassifier(Estimator):
    """Rules extracted from a deep belief network.

    After Shi and Feng (2023). Training needs the `nets` extra. docs/dbn-rules.md gives each
    setting's meaning, and its value in both presets.

    The rules are the model: `predict` uses them and `save` writes them, without the network.

    Attributes
    ----------
    n_rules_ : how many rules there are.
    network_ : the network that they imitate.
    extraction_ : the input and output trees that they were chained from.
    """

    method = "dbn-rules"
    presets = {"default": Settings(), "paper": PAPER}

    def network_predict(self, X: Any) -> np.ndarray:
        """The network's classes. Fidelity is the share of rows on which `predict` agrees."""
        check_is_fitted(self)
        rows = self.model_.schema.rows(self._checked(X, reset=False))
        return self.classes_[self.network_.answers(rows).beliefs.argmax(axis=1)]

    def _learn(self, lesson: Lesson, settings: Settings) -> RuleList:
        from skyshrike.methods.dbn_rules.training import train_network  # only training needs JAX

        check_search(settings.optimiser, settings.budget)
        self.network_ = train_network(lesson, settings)
        coder = self.network_.coder if settings.read_codes else None
        self.extraction_ = extract(
            coder(lesson.rows).astype(np.float64) if coder else lesson.rows,
            coder.columns if coder else lesson.schema.columns,
            self.network_.answers(lesson.rows, settings.class_means),
            Limits(settings.max_rules, settings.depth, settings.leaf_rows),
            lesson.progress,
            on_true_summaries=settings.true_means,
        )
        self.n_rules_ = len(self.extraction_.rules.support)
        return replace(self.extraction_.rules, coder=coder)
