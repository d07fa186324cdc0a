"""DRL-BWO as an estimator."""

from skyshrike.methods.drl_bwo.predictor import ReinforcedNet
from skyshrike.methods.drl_bwo.settings import DEFAULT, PAPER, Settings
from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.search import check_search


class DRLBWOClassifier(Estimator):
    """Stacked RBMs with a residual signal under a softmax, tuned by black widow optimisation.

    After Praveena et al. (2022). Training needs the `nets` extra. docs/drl-bwo.md gives each
    setting's meaning, and its value in both presets.
    """

    method = "drl-bwo"
    presets = {"default": DEFAULT, "paper": PAPER}

    def _learn(self, lesson: Lesson, settings: Settings) -> ReinforcedNet:
        from skyshrike.methods.drl_bwo.training import learn  # only training needs JAX

        check_search(settings.optimiser, settings.budget)
        return learn(lesson, settings)
