"""MFSOSAE-ID as an estimator."""

from collections.abc import Sequence

import numpy as np

from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.mfsosae.predictor import Autoencoder
from skyshrike.methods.mfsosae.settings import DEFAULT, PAPER, Settings
from skyshrike.methods.search import check_search


class MFSOSAEClassifier(Estimator):
    """A stacked autoencoder, tuned by fireflies, on the features that moths select.

    After Mohamed et al. (2022). docs/mfsosae.md lists the settings.
    """

    method = "mfsosae"
    presets = {"default": DEFAULT, "paper": PAPER}

    def __init__(
        self,
        *,
        preset: str = "default",
        selector: str | None = None,
        selection_budget: int | None = None,
        kept_share: float | None = None,
        warm_start: bool | None = None,
        optimiser: str | None = None,
        budget: int | None = None,
        population: int | None = None,
        head_start: float | None = None,
        trial_epochs: int | None = None,
        trial_rows: int | None = None,
        widest: int | None = None,
        tune_batch: bool | None = None,
        widths: Sequence[int] | None = None,
        logged: bool | None = None,
        steps: int | None = None,
        pretraining_epochs: int | None = None,
        epochs: int | None = None,
        least_steps: int | None = None,
        patience: int | None = None,
        batch: int | None = None,
        learning_rate: float | None = None,
        anneal: bool | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.preset = preset
        self.selector = selector
        self.selection_budget = selection_budget
        self.kept_share = kept_share
        self.warm_start = warm_start
        self.optimiser = optimiser
        self.budget = budget
        self.population = population
        self.head_start = head_start
        self.trial_epochs = trial_epochs
        self.trial_rows = trial_rows
        self.widest = widest
        self.tune_batch = tune_batch
        self.widths = widths
        self.logged = logged
        self.steps = steps
        self.pretraining_epochs = pretraining_epochs
        self.epochs = epochs
        self.least_steps = least_steps
        self.patience = patience
        self.batch = batch
        self.learning_rate = learning_rate
        self.anneal = anneal
        self.random_state = random_state

    def _learn(self, lesson: Lesson, settings: Settings) -> Autoencoder:
        from skyshrike.methods.mfsosae.training import learn  # only training needs JAX

        check_search(settings.selector, settings.selection_budget)
        check_search(settings.optimiser, settings.budget)
        return learn(lesson, settings)
