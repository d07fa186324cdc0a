"""Shi and Feng: draws of 18,000 and 10,000 rows from KDD99, five classes."""

from collections.abc import Iterator

from skyshrike.research.contenders import ours
from skyshrike.research.inspections import rule_quality
from skyshrike.research.papers.bench import Bench, Paper, section
from skyshrike.research.papers.findings import Finding, Note
from skyshrike.research.sources import KDD99
from skyshrike.research.splits import draw, hold_out

DRAWS = 50
DISTINCT_SPLITS = 3
QUICK = {"pretraining_epochs": 2, "epochs": 20}
QUICK_THINNING = 10

COUNTS = {  # to train and to test
    "normal": (7000, 4000),
    "DoS": (7670, 4180),
    "Probe": (2600, 1400),
    "R2L": (700, 400),
    "U2R": (30, 20),
}


def reproduce(bench: Bench) -> Iterator[Finding]:
    yield Note("The paper gives no usable figure; it says that the rules trail their network.")
    data = KDD99.load(bench.folder, "category")
    thinning = bench.either(1, QUICK_THINNING)
    counts = {name: (train // thinning, test // thinning) for name, (train, test) in COUNTS.items()}
    splits = [draw(data.labels, counts, seed) for seed in range(bench.either(DRAWS, 1))]
    form = bench.forms("dbn-rules", QUICK, rule_quality)
    boosted, default = ours("boosted", "LightGBM"), form("rules, our default")
    paper = form("rules, paper's form", preset="paper")

    yield section("KDD99 10%, five classes, disjoint draws", data, splits)
    for contender in (boosted, paper, default, form("rules, two hidden layers", hidden_layers=2)):
        yield bench.row(contender, data, splits)

    data = bench.scaled(data.distinct())
    splits = [hold_out(data.labels, seed) for seed in range(bench.either(DISTINCT_SPLITS, 1))]
    yield section("KDD99 10% without duplicates, stratified 70/30 splits", data, splits)
    for contender in (boosted, paper, default):
        yield bench.row(contender, data, splits)


PAPER = Paper("Shi and Feng (2023), doi:10.1155/2023/3965245", "6 minutes", reproduce)
