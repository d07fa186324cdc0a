"""DRL-BWO as an estimator."""

from collections.abc import Sequence

import numpy as np

from skyshrike.methods.drl_bwo.predictor import ReinforcedNet
from skyshrike.methods.drl_bwo.settings import DEFAULT, PAPER, Settings
from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.search import check_search


class DRLBWOClassifier(Estimator):
    """Stacked RBMs with a residual signal under a softmax, tuned by black widow optimisation.

    After Praveena et al. (2022). docs/drl-bwo.md lists the settings.
    """

    method = "drl-bwo"
    presets = {"default": DEFAULT, "paper": PAPER}

    def __init__(
        self,
        *,
        preset: str = "default",
        optimiser: str | None = None,
        budget: int | None = None,
        population: int | None = None,
        head_start: float | None = None,
        trial_epochs: int | None = None,
        trial_rows: int | None = None,
        widest: int | None = None,
        tune_depth: bool | None = None,
        widths: Sequence[int] | None = None,
        reinforce: bool | None = None,
        logged: bool | None = None,
        steps: int | None = None,
        pretraining_epochs: int | None = None,
        pretraining_rate: float | None = None,
        momentum: float | None = None,
        epochs: int | None = None,
        least_steps: int | None = None,
        patience: int | None = None,
        batch: int | None = None,
        learning_rate: float | None = None,
        anneal: bool | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.preset = preset
        self.optimiser = optimiser
        self.budget = budget
        self.population = population
        self.head_start = head_start
        self.trial_epochs = trial_epochs
        self.trial_rows = trial_rows
        self.widest = widest
        self.tune_depth = tune_depth
        self.widths = widths
        self.reinforce = reinforce
        self.logged = logged
        self.steps = steps
        self.pretraining_epochs = pretraining_epochs
        self.pretraining_rate = pretraining_rate
        self.momentum = momentum
        self.epochs = epochs
        self.least_steps = least_steps
        self.patience = patience
        self.batch = batch
        self.learning_rate = learning_rate
        self.anneal = anneal
        self.random_state = random_state

    def _learn(self, lesson: Lesson, settings: Settings) -> ReinforcedNet:
        from skyshrike.methods.drl_bwo.training import learn  # only training needs JAX

        check_search(settings.optimiser, settings.budget)
        return learn(lesson, settings)
