"""MFSOSAE-ID as an estimator."""

from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.mfsosae.predictor import Autoencoder
from skyshrike.methods.mfsosae.settings import DEFAULT, PAPER, Settings
from skyshrike.methods.search import check_search


class MFSOSAEClassifier(Estimator):
    """A stacked autoencoder, tuned by fireflies, on the features that moths select.

    After Mohamed et al. (2022). Training needs the `nets` extra. docs/mfsosae.md gives each
    setting's meaning, and its value in both presets.
    """

    method = "mfsosae"
    presets = {"default": DEFAULT, "paper": PAPER}

    def _learn(self, lesson: Lesson, settings: Settings) -> Autoencoder:
        from skyshrike.methods.mfsosae.training import learn  # only training needs JAX

        check_search(settings.selector, settings.selection_budget)
        check_search(settings.optimiser, settings.budget)
        return learn(lesson, settings)
