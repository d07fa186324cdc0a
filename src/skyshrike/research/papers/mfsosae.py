"""Mohamed et al.: ten classes of UNSW-NB15."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from skyshrike.methods.encoding import fit_encoding
from skyshrike.research.contenders import ours, plain
from skyshrike.research.inspections import features_kept
from skyshrike.research.papers.bench import QUICK_NET, Bench, Paper, section
from skyshrike.research.papers.findings import Finding, Note, averaged, quoted
from skyshrike.research.sources import UNSW
from skyshrike.research.splits import Split, hold_out
from skyshrike.research.text import percent

RUNS = 4
QUICK = QUICK_NET | {"selection_budget": 20, "tune_batch": False}
ENCODER = partial(fit_encoding, scaling="standard", categories="one-hot")

PUBLISHED = {  # the last and best of its runs
    "accuracy": 0.986,
    "one_vs_rest_accuracy": 0.9972,
    "macro_precision": 0.8792,
    "macro_recall": 0.9309,
    "macro_f1": 0.8998,
    "macro_jaccard": 0.8460,
}
# With the published accuracy, which the paper sets beside its own one-vs-rest, and precision.
BASELINES = {
    "logistic regression": (LogisticRegression(max_iter=1000), 0.8962, 0.8785),
    "k-NN": (KNeighborsClassifier(), 0.9184, 0.8197),
    "multilayer perceptron": (MLPClassifier(early_stopping=True), 0.9352, 0.8457),
}
QUOTED = {"LSTM-RNN": (0.9751, 0.8456), "ELM": (0.9417, 0.8157), "kernel ELM": (0.9231, 0.8637)}
ABLATIONS: dict[str, dict[str, Any]] = {
    "without selection": {"selection_budget": 0},
    "without tuning": {"budget": 0},
    "selection by moth-flame": {"selector": "moth-flame"},
}


def reproduce(bench: Bench) -> Iterator[Finding]:
    whole = UNSW.load(bench.folder, "category")
    yield Note(
        f"Identical rows carry different classes, which caps any classifier at "
        f"{percent(whole.ceiling)} plain accuracy on these {len(whole):,} rows, even one that "
        f"memorises them. The paper's 99.72% is one-vs-rest, and amounts to 98.6% plain."
    )
    data = bench.scaled(whole)
    splits = [hold_out(data.labels, seed) for seed in range(bench.either(RUNS, 1))]
    form = bench.forms("mfsosae", QUICK, features_kept)
    paper = form("MFSOSAE, paper's form", preset="paper")
    default, boosted = form("MFSOSAE, our default"), ours("boosted", "LightGBM")

    yield section("UNSW-NB15, ten classes, stratified 70/30 splits", data, splits)
    yield bench.row(boosted, data, splits)
    for name, (classifier, *figures) in BASELINES.items():
        yield bench.row(plain(name, classifier, ENCODER), data, splits, **_cited(*figures))
    for name, pair in QUOTED.items():
        yield quoted(name, **_cited(*pair))
    yield bench.row(default, data, splits, **PUBLISHED)
    trials = bench.trials(paper, data, splits)
    yield averaged(paper.name, trials, **PUBLISHED)

    yield section("Ablations of the paper's form, on the first split", data, splits[:1])
    yield averaged("every step", trials[:1])
    for name, settings in ABLATIONS.items():
        yield bench.row(form(name, preset="paper", **settings), data, splits[:1])

    apart = [hold_out(data.labels, split.seed, groups=data.twins) for split in splits]
    yield section("70/30 splits with duplicate rows on one side", data, apart)
    for contender in (boosted, default):
        yield bench.row(contender, data, apart)

    everything = [Split(np.arange(len(data)), np.arange(len(data)), seed=0)]
    yield section("Trained and scored on all rows, as the paper probably was", data, everything)
    yield bench.row(paper, data, everything, **PUBLISHED)


def _cited(accuracy: float, precision: float) -> dict[str, float]:
    return {"one_vs_rest_accuracy": accuracy, "macro_precision": precision}


PAPER = Paper("Mohamed et al. (2022), doi:10.32604/cmc.2022.031887", "90 minutes", reproduce)
