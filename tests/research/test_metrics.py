"""Metrics and intervals, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from skyshrike.research.intervals import headlines, mean_headlines, wilson
from skyshrike.research.metrics import Confusion, Share, tally

NAMES = np.array(["dos", "normal", "probe", "r2l", "u2r"])


@pytest.mark.parametrize("seed", range(10))
def test_figures_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, given = random.choice(NAMES[:4], 25), random.choice(NAMES[1:], 25)
    confusion = tally(truth, given)
    assert (confusion.counts == metrics.confusion_matrix(truth, given)).all()
    assert confusion.accuracy == pytest.approx(metrics.accuracy_score(truth, given))
    assert confusion.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert confusion.jaccard == pytest.approx(metrics.jaccard_score(truth, given, average=None))
    expected = metrics.precision_recall_fscore_support(truth, given, zero_division=0)
    found = confusion.precision, confusion.recall, confusion.f1, confusion.support
    assert np.array(found) == pytest.approx(np.array(expected))

    tn, fp, _, tp = metrics.multilabel_confusion_matrix(truth, given).reshape(-1, 4).T
    assert confusion.false_positive_rate == pytest.approx(fp / (fp + tn))
    assert confusion.one_vs_rest_accuracy == pytest.approx(np.mean((tp + tn) / 25))
    tn, fp, fn, tp = metrics.confusion_matrix(truth != "normal", given != "normal").ravel()
    assert confusion.detections == (tp, tp + fn)
    assert confusion.false_alarms == (fp, fp + tn)


def test_a_class_that_never_occurs_does_not_lower_macro_f1():
    assert tally(["a", "b"], ["a", "b"], known=["a", "b", "c"]).macro_f1 == 1


def test_a_rate_of_no_rows_is_unknown():
    attacks_only = tally(["dos"], ["dos"], known=["BENIGN", "dos"])
    assert (attacks_only.detections.rate, attacks_only.false_alarms.rate) == (1, None)
    assert tally(["cat"], ["dog"]).detections.rate is None


@pytest.mark.parametrize("share", [Share(0, 7), Share(81, 263), Share(319, 319)])
def test_wilson_matches_scipy(share):
    expected = stats.binomtest(*share).proportion_ci(method="wilson")
    assert wilson(share) == pytest.approx((share.rate, *expected))


def test_the_macro_f1_interval_usually_holds_the_truth():
    chances = np.array([[0.55, 0.04, 0.01], [0.05, 0.24, 0.01], [0.03, 0.01, 0.06]])
    truth = Confusion(("a", "b", "c"), chances).macro_f1
    draws = np.random.default_rng(0).multinomial(400, chances.ravel(), 40).reshape(-1, 3, 3)
    found = [headlines(Confusion(("a", "b", "c"), counts))["macro_f1"] for counts in draws]
    assert sum(one.low < truth < one.high for one in found) >= 35
    assert max(one.high - one.low for one in found) < 0.2


def test_a_faultless_run_is_not_certain():
    assert all(one.low < one.high for one in headlines(tally(NAMES, NAMES)).values())
    assert headlines(tally(NAMES[:1], NAMES[:1], NAMES))["macro_f1"].low < 0.5


def runs(*errors):
    return [Confusion(("a", "b"), np.array([[5000 - one, one], [0, 5000]])) for one in errors]


@pytest.mark.parametrize("correction", [0, 3 / 7])
def test_runs_that_differ_give_students_interval(correction):
    accuracies = [0.9, 0.88, 0.86]
    error = stats.sem(accuracies) * np.sqrt(1 + 3 * correction)
    expected = stats.t.interval(0.95, 2, loc=0.88, scale=error)
    found = mean_headlines(runs(1000, 1200, 1400), correction)["accuracy"]
    assert found == pytest.approx((0.88, *expected))


def test_runs_that_agree_are_no_surer_than_their_test_rows():
    assert mean_headlines(runs(90, 90, 90), 0)["accuracy"] == pytest.approx(
        wilson(Share(9910, 10_000))
    )
