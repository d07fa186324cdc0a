"""Praveena et al.: ten folds of KDDTrain+, five classes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skyshrike.methods.encoding import fit_encoding
from skyshrike.research.contenders import ours, plain
from skyshrike.research.papers.bench import QUICK_NET, Bench, Paper, section
from skyshrike.research.papers.findings import Finding, Note, averaged, quoted
from skyshrike.research.sources import KDD_TEST, KDD_TRAIN
from skyshrike.research.splits import folds

FOLDS = 10
SVM_THINNING = 5  # its time grows with the square of the rows
ENCODER = partial(fit_encoding, scaling="range", categories="one-hot")

PUBLISHED = {
    "accuracy": 0.9715,
    "one_vs_rest_accuracy": 0.9886,
    "macro_precision": 0.985,
    "macro_recall": 0.993,
    "macro_f1": 0.988,
}
BASELINES = {
    "decision tree": (DecisionTreeClassifier(), 0.937),
    "AdaBoost": (AdaBoostClassifier(), 0.959),
    "random forest": (RandomForestClassifier(), 0.960),
}
QUOTED = {"IDBN": 0.962, "adapted k-NN": 0.920, "DL": 0.928, "DPC-DBN": 0.950, "T-SID": 0.940}
ABLATIONS: dict[str, dict[str, Any]] = {
    "without reinforcement": {"reinforce": False},
    "without pretraining": {"pretraining_epochs": 0},
    "random search, equal budget": {"optimiser": "random"},
}


def reproduce(bench: Bench) -> Iterator[Finding]:
    data = bench.scaled(KDD_TRAIN.load(bench.folder, "category"))
    splits = folds(data.labels, bench.either(FOLDS, 2), seed=0)[: bench.either(FOLDS, 1)]
    form = bench.forms("drl-bwo", QUICK_NET)
    paper = form("DRL-BWO, paper's form", preset="paper")
    default, boosted = form("DRL-BWO, our default"), ours("boosted", "LightGBM")

    yield section("KDDTrain+, five classes, stratified folds", data, splits)
    yield bench.row(boosted, data, splits)
    for name, (classifier, accuracy) in BASELINES.items():
        yield bench.row(plain(name, classifier, ENCODER), data, splits, accuracy=accuracy)
    thinned = [replace(split, train=split.train[::SVM_THINNING]) for split in splits]
    svm = plain(f"SVM, on 1 training row in {SVM_THINNING}", SVC(), ENCODER)
    yield bench.row(svm, data, thinned, accuracy=0.963)
    for name, accuracy in QUOTED.items():
        yield quoted(name, accuracy=accuracy)
    yield bench.row(default, data, splits, **PUBLISHED)
    yield Note(
        "The paper's 0.989 is a mean one-vs-rest accuracy, which amounts to 97.15% plain. No "
        "confusion matrix yields its per-class table. Its baselines' figures cite other work."
    )

    first = splits[:1]
    yield section("Ablations of the paper's form, on the first fold", data, first)
    trials = bench.trials(paper, data, first)
    yield averaged("every step", trials)
    for name, settings in ABLATIONS.items():
        yield bench.row(form(name, preset="paper", **settings), data, first)

    if KDD_TEST.files(bench.folder):
        both, pair = data.tested_on(bench.scaled(KDD_TEST.load(bench.folder, "category")), [0])
        yield section(
            "Trained on KDDTrain+ and tested on KDDTest+, unused in the paper", both, pair
        )
        for contender in (boosted, default, paper):
            yield bench.row(contender, both, pair)
    else:
        yield Note(f"Left out: {KDD_TEST.absence(bench.folder)}.")

    # Last, because it takes longer than all the rest.
    yield section("The paper's form, searched afresh in every fold", data, splits)
    yield averaged(paper.name, trials + bench.trials(paper, data, splits[1:]), **PUBLISHED)


PAPER = Paper("Praveena et al. (2022), doi:10.32604/cmc.2022.020066", "4 hours", reproduce)
