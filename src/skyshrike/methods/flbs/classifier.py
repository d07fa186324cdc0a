"""FLBS (Gohil and Dwivedi 2019, doi:10.1007/s11771-019-4233-1) as an estimator."""

from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.flbs.predictor import LionBayes
from skyshrike.methods.flbs.settings import PAPER, Settings
from skyshrike.methods.flbs.training import Training
from skyshrike.methods.search import check_search


class FLBSClassifier(Estimator):
    """Fuzzy clusters, each with a naive Bayes model that the lion algorithm tunes.

    Parameters
    ----------
    clusters : how many at most.
    clustering : "fuzzy" c-means or "k-means".
    splitting : grow the clusters by halving those in which classes mix, not all at once.
    fuzzifier : above 1; the larger, the more evenly a row belongs to its clusters.
    nearest : how many clusters share a row's verdict, by membership. With 0 every cluster
        votes, and a final naive Bayes model weighs the votes.
    logged : take logarithms of numbers before scaling them.
    categories : "one-hot" for categorical likelihoods, or "codes" to treat them as numbers.
    pooled : share a cluster's variances among its classes, and smooth its estimates.
    tuning : search feature "weights" and priors, or the "moments": means and variances.
    optimiser, budget : the search, and its evaluations for each model; 0 turns it off.
        One generation of the lion is 17.
    """

    method = "flbs"
    presets = {"default": Settings(), "paper": PAPER}

    def _learn(self, lesson: Lesson, settings: Settings) -> LionBayes:
        check_search(settings.optimiser, settings.budget)
        return Training(
            lesson.rows, lesson.labels, lesson.schema, settings, lesson.random, lesson.progress
        ).run()
