"""Xie et al.: the small Bebop table, at four training shares."""

from collections.abc import Iterator
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skyshrike.research.contenders import ours, plain
from skyshrike.research.inspections import score_errors
from skyshrike.research.papers.bench import Bench, Paper, section
from skyshrike.research.papers.findings import Finding, Note, quoted
from skyshrike.research.sources import BEBOP, BEBOP_TEST
from skyshrike.research.splits import hold_out

REPETITIONS = 50
QUICK = {"budget": 46}

# Every tuple has an entry for each share.
SHARES = (0.1, 0.3, 0.5, 0.7)
PUBLISHED = {
    "accuracy": (0.9960, 0.9982, 0.9994, 0.9995),
    "drone_precision": (0.9964, 0.9981, 0.9990, 0.9990),
    "drone_f1": (0.9955, 0.9981, 0.9994, 0.9995),
}
ERRORS_AT_LAST_SHARE = {"mse": 4.3075e-4, "rmse": 1.7937e-2, "mae": 2.5019e-3}
# The name, the library's form, the printed settings and the published accuracy.
BASELINES: list[tuple[str, Any, dict[str, tuple[Any, ...]], tuple[float, ...]]] = [
    (
        "k-NN",
        KNeighborsClassifier(),
        {"n_neighbors": (68, 158, 80, 50)},
        (0.8985, 0.9234, 0.9510, 0.9875),
    ),
    (
        "logistic regression",
        LogisticRegression(max_iter=10_000),
        {"C": (0.0071, 0.00101, 0.00052, 0.00051)},
        (0.9540, 0.9677, 0.9755, 0.9843),
    ),
    (
        "naive Bayes",
        GaussianNB(),
        {"var_smoothing": (0.033, 0.06, 0.057, 0.008)},
        (0.9603, 0.9530, 0.9529, 0.9781),
    ),
    (
        "polynomial SVM",
        SVC(kernel="poly"),
        {"C": (0.056, 0.025, 0.025, 0.025)},
        (0.9059, 0.9261, 0.9360, 0.9373),
    ),
    (
        "decision tree",
        DecisionTreeClassifier(),
        {"min_samples_leaf": (53, 158, 262, 360)},
        (0.9605, 0.9257, 0.9554, 0.9614),
    ),
    (
        "random forest",
        RandomForestClassifier(),
        {
            "n_estimators": (8, 70, 70, 70),
            "min_samples_leaf": (34, 99, 166, 225),
            "max_features": (None,) * 4,
        },
        (0.9822, 0.9879, 0.9887, 0.9781),
    ),
]


def reproduce(bench: Bench) -> Iterator[Finding]:
    data = BEBOP.load(bench.folder, "binary")
    form = bench.forms("ebrb", QUICK, score_errors)
    paper = form("EBRB, paper's form", preset="paper")
    default, boosted = form("EBRB, our default"), ours("boosted", "LightGBM")
    for at, share in enumerate(SHARES):
        seeds = range(bench.either(REPETITIONS, 1))
        splits = [hold_out(data.labels, seed, 1 - share) for seed in seeds]
        yield section(f"Bebop data_tr, {share:.0%} for training", data, splits)
        published = {key: figures[at] for key, figures in PUBLISHED.items()}
        errors = ERRORS_AT_LAST_SHARE if share == SHARES[-1] else {}
        yield bench.row(paper, data, splits, **published, **errors)
        yield bench.row(default, data, splits, **published)
        yield bench.row(boosted, data, splits)
        for name, classifier, settings, accuracies in BASELINES:
            printed = {setting: values[at] for setting, values in settings.items()}
            as_printed = plain(f"{name}, as printed", classifier, None, **printed)
            yield bench.row(as_printed, data, splits, accuracy=accuracies[at])
            yield bench.row(plain(f"{name}, library's defaults", classifier, None), data, splits)
    yield quoted("back-propagation network", mse=3.8332e-3, rmse=6.0724e-2, mae=1.1061e-2)
    yield quoted("SVM", mse=9.4590e-2, rmse=3.0743e-1, mae=1.4566e-1)
    yield Note("The printed settings hobble the baselines: a 360-row leaf allows one split.")

    test = BEBOP_TEST.load(bench.folder, "binary")
    both, splits = data.tested_on(test, range(bench.either(3, 1)))
    yield section("Trained on data_tr and tested on data_te, unused in the paper", both, splits)
    for contender in (paper, default, boosted):
        yield bench.row(contender, both, splits)


PAPER = Paper(
    "Xie, He, Zhu, Yang and Mu (2022), doi:10.1016/j.heliyon.2022.e10481", "2 minutes", reproduce
)
