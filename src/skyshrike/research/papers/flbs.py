"""Gohil and Dwivedi: a grid of data shares, clusters and generations, on two classes."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from skyshrike.methods.encoding import fit_encoding
from skyshrike.optimisers.lion import EVALUATIONS_PER_GENERATION
from skyshrike.research.contenders import ours, plain
from skyshrike.research.dataset import Dataset
from skyshrike.research.papers.bench import QUICK_ROWS, Bench, Paper, section
from skyshrike.research.papers.findings import Finding, Note, averaged, quoted
from skyshrike.research.sources import KDD99, KDD_TRAIN, Source
from skyshrike.research.splits import hold_out
from skyshrike.research.trials import Trial

ROWS = 90_000  # what the paper's 100% appears to mean
ENCODER = partial(fit_encoding, scaling="range", categories="codes")

SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
KDD99_GRID = {  # by clusters and generations, for each share
    (2, 10): (0.8891, 0.9820, 0.9638, 0.99125, 0.8702),
    (2, 20): (0.8836, 0.5633, 0.9637, 0.9865, 0.8702),
    (3, 10): (0.4899, 0.9888, 0.9474, 0.9866, 0.6854),
    (3, 20): (0.8724, 0.9862, 0.9148, 0.9859, 0.6854),
    (4, 10): (0.9084, 0.9829, 0.7218, 0.7558, 0.9871),
    (4, 20): (0.8796, 0.9660, 0.7424, 0.7575, 0.8046),
    (5, 10): (0.8839, 0.9842, 0.7850, 0.9423, 0.99125),
    (5, 20): (0.8779, 0.9738, 0.7864, 0.9598, 0.99125),
}
KDD99_GRID_MEAN = 0.8797

HEADLINE = {KDD99: 0.99125, KDD_TRAIN: 0.99155}
BASELINES = {
    ours("flbs", "naive Bayes + fuzzy c-means", preset="paper", budget=0): (0.9862, 0.9941),
    ours("flbs", "naive Bayes + k-means", preset="paper", budget=0, clustering="k-means"): (
        0.9824,
        0.9732,
    ),
    plain("decision tree", DecisionTreeClassifier(), ENCODER): (0.9675, 0.9565),
    plain("naive Bayes", GaussianNB(), ENCODER): (0.9611, 0.9511),
}
QUOTED = {
    "network + fuzzy c-means": (0.9797, 0.9639),
    "SVM": (0.9821, 0.9821),
    "back-propagation network": (0.9742, 0.9642),
    "pruning VELM": (None, 0.9694),
    "improved ensemble": (None, 0.9580),
}
DEFAULT, BOOSTED = ours("flbs", "FLBS, our default"), ours("boosted", "LightGBM")


def reproduce(bench: Bench) -> Iterator[Finding]:
    """Either table is enough. With neither, loading the first says what is missing."""
    present = [source for source in HEADLINE if source.files(bench.folder)] or [KDD99]
    for source in present:
        whole = source.load(bench.folder, "binary")
        yield from _protocol(bench, source, whole.sample(bench.either(ROWS, QUICK_ROWS)))
        if source == KDD99:
            data = bench.scaled(whole.distinct())
            splits = [hold_out(data.labels, seed=0)]
            yield section(f"{source.title} without duplicates, 70/30", data, splits)
            for contender in (BOOSTED, ours("flbs", "FLBS, paper's form", preset="paper"), DEFAULT):
                yield bench.row(contender, data, splits)
    for source in HEADLINE.keys() - present:
        yield Note(f"Left out: {source.absence(bench.folder)}.")
    yield Note(
        "The published KDD99 figure is the best of 40 cells. Choosing the best by test rows "
        "flatters it, and ours likewise. The paper prints no grid for NSL-KDD."
    )


def _protocol(bench: Bench, source: Source, data: Dataset) -> Iterator[Finding]:
    has_grid = source == KDD99
    cells: list[Trial] = []
    for share in bench.either(SHARES, SHARES[-1:]):
        part = data.sample(round(share * len(data)))
        splits = [hold_out(part.labels, seed=0)]
        yield section(f"{source.title}, {share:.0%}: {len(part):,} rows, 70/30", part, splits)
        for clusters, generations in product(bench.either((2, 3, 4, 5), (2,)), (10, 20)):
            name = f"FLBS, {clusters} clusters, {generations} generations"
            budget = generations * EVALUATIONS_PER_GENERATION
            cell = ours("flbs", name, preset="paper", clusters=clusters, budget=budget)
            cells += bench.trials(cell, part, splits)
            accuracy = KDD99_GRID[clusters, generations][SHARES.index(share)]
            yield averaged(name, cells[-1:], accuracy=accuracy if has_grid else None)

    splits = [hold_out(data.labels, seed=0)]
    yield section(f"{source.title}: the grid, and other models at 100%", data, splits)
    yield averaged("FLBS, the grid's mean", cells, accuracy=KDD99_GRID_MEAN if has_grid else None)
    best = max(cells, key=lambda cell: cell.confusion.accuracy)
    yield averaged("FLBS, the grid's best cell", [best], accuracy=HEADLINE[source])
    yield bench.row(DEFAULT, data, splits, accuracy=HEADLINE[source])
    yield bench.row(BOOSTED, data, splits)
    column = list(HEADLINE).index(source)
    for contender, accuracies in BASELINES.items():
        yield bench.row(contender, data, splits, accuracy=accuracies[column])
    for name, figures in QUOTED.items():
        if figure := figures[column]:
            yield quoted(name, accuracy=figure)


PAPER = Paper("Gohil and Dwivedi (2019), doi:10.1007/s11771-019-4233-1", "3 minutes", reproduce)
