"""Print the methods' headline results as Markdown: SKYSHRIKE_DATA=... python -m benchmarks.methods

Each finished fit is kept in the --work folder, so a run can be resumed, or shared among several
processes. Empty the folder when a method changes.
"""

import argparse
import fcntl
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean, median

from skyshrike.errors import InputError
from skyshrike.files import replacing
from skyshrike.methods.catalogue import METHODS
from skyshrike.research import sources
from skyshrike.research.contenders import Facts, ours
from skyshrike.research.dataset import Dataset
from skyshrike.research.inspections import features_kept, rule_quality
from skyshrike.research.sources import Source
from skyshrike.research.splits import Split, folds, hold_out
from skyshrike.research.text import as_printed, percent
from skyshrike.research.trials import run_trial

BASELINE = "boosted"
TRANSFER = "kddtest"
INSPECTIONS = {"mfsosae": features_kept, "dbn-rules": rule_quality}


@dataclass(frozen=True)
class Rows:
    source: Source
    task: str
    test: Source | None = None
    is_distinct: bool = False


@dataclass(frozen=True)
class Protocol:
    """A seed's figure is the mean over its `parts`: the folds, or the repeated splits."""

    title: str
    rows: Rows
    parts: int = 1
    training_share: float | None = 0.7  # None for folds


@dataclass(frozen=True)
class Fit:
    method: str
    protocol: Protocol
    seed: int
    part: int

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "-", f"{self.protocol.title} {self.method} {self.seed} {self.part}")


def bebop(share: float) -> Protocol:
    title = f"Bebop, {share:.0%} for training, mean of 50 splits"
    return Protocol(title, Rows(sources.BEBOP, "binary"), 50, share)


def own_split(train: Source, test: Source) -> Protocol:
    return Protocol(f"{train.title}, its own split", Rows(train, "binary", test))


def random_split(source: Source, classes: int, is_distinct: bool = False) -> Protocol:
    title = f"{source.title}{' without duplicates' * is_distinct}, {classes} classes, 70/30"
    task = "binary" if classes == 2 else "category"
    return Protocol(title, Rows(source, task, is_distinct=is_distinct))


TEN_FOLDS = Protocol(
    "KDDTrain+, 5 classes, ten folds", Rows(sources.KDD_TRAIN, "category"), 10, None
)
KDD_TEST = Protocol(
    "KDDTrain+ to KDDTest+, 2 classes", Rows(sources.KDD_TRAIN, "binary", sources.KDD_TEST)
)
TARGETS = [
    ("ebrb", bebop(0.1), 0.9960),
    ("ebrb", bebop(0.3), 0.9982),
    ("ebrb", bebop(0.5), 0.9994),
    ("ebrb", bebop(0.7), 0.9995),
    ("ebrb", own_split(sources.SPARK, sources.SPARK_TEST), 0.995),
    ("ebrb", own_split(sources.DBPOWER, sources.DBPOWER_TEST), 0.995),
    ("drl-bwo", TEN_FOLDS, 0.995),
    ("mfsosae", random_split(sources.UNSW, 10), 0.87),
    ("mfsosae", random_split(sources.UNSW, 2), 0.965),
    ("flbs", random_split(sources.KDD99, 2), 0.99125),
    ("flbs", random_split(sources.KDD99, 2, is_distinct=True), None),
    ("flbs", random_split(sources.KDD_TRAIN, 2), 0.99155),
    ("dbn-rules", random_split(sources.KDD99, 5), 0.995),
    ("dbn-rules", random_split(sources.KDD99, 5, is_distinct=True), 0.995),
]

Medians = Callable[[str, Protocol], Facts]


@lru_cache(maxsize=1)
def load(folder: Path, rows: Rows) -> tuple[Dataset, Split | None]:
    """With its own split, if it has one."""
    data = rows.source.load(folder, rows.task)
    if rows.test:
        both, [split] = data.tested_on(rows.test.load(folder, rows.task), [0])
        return both, split
    return data.distinct() if rows.is_distinct else data, None


def measure(fit: Fit, folder: Path) -> Facts:
    protocol = fit.protocol
    data, own = load(folder, protocol.rows)
    if own:
        split = Split(own.train, own.test, fit.seed)
    elif protocol.training_share is None:
        split = folds(data.labels, protocol.parts, fit.seed)[fit.part]
    else:
        seed = fit.seed * protocol.parts + fit.part
        split = hold_out(data.labels, seed, 1 - protocol.training_share)
    trial = run_trial(ours(fit.method, inspect=INSPECTIONS.get(fit.method)), data, split)
    return trial.figures | {"seen": data.seen(split) / len(split.test)}


def finish(fits: Sequence[Fit], folder: Path, work: Path) -> None:
    """First the fits that no other process holds; then wait for the rest, or take them over."""
    for mode in (fcntl.LOCK_EX | fcntl.LOCK_NB, fcntl.LOCK_EX):
        for number, fit in enumerate(fits, 1):
            result = work / f"{fit.name}.json"
            with result.with_suffix(".lock").open("w") as lock:
                try:
                    fcntl.flock(lock, mode)
                except BlockingIOError:
                    continue
                if not result.exists():
                    print(f"{number}/{len(fits)} {fit.name}", file=sys.stderr)
                    with replacing(result) as scratch:
                        scratch.write_text(json.dumps(measure(fit, folder)))


def medians(method: str, protocol: Protocol, seeds: int, work: Path) -> Facts:
    def read(seed: int, part: int) -> Facts:
        return json.loads((work / f"{Fit(method, protocol, seed, part).name}.json").read_text())

    runs = [[read(seed, part) for part in range(protocol.parts)] for seed in range(seeds)]
    return {key: median(fmean(one[key] for one in parts) for parts in runs) for key in runs[0][0]}


def target_table(targets: Sequence[tuple], figures: Medians) -> Iterator[list[str]]:
    yield [
        *("Method", "Data and protocol", "Target", "Accuracy", "Macro F1"),
        *("Detected / false alarms", "Fit", "LightGBM", "Its macro F1"),
        *("Its detected / false alarms", "Its fit", "Test rows also in training"),
    ]
    for method, protocol, target in targets:
        own, baseline = figures(method, protocol), figures(BASELINE, protocol)
        verdict = "" if target is None or own["accuracy"] >= target else " (missed)"
        goal = as_printed(target) + verdict
        seen = percent(own["seen"], 1)
        yield [f"`{method}`", protocol.title, goal, *cells(own), *cells(baseline), seen]


def transfer_table(methods: Sequence[str], figures: Medians) -> Iterator[list[str]]:
    yield ["Method", "Accuracy", "Macro F1", "Detected / false alarms", "Fit"]
    for method in methods:
        yield [f"`{method}`", *cells(figures(method, KDD_TEST))]


def selection_table(protocols: Sequence[Protocol], figures: Medians) -> Iterator[list[str]]:
    yield ["Data and protocol", "Features kept"]
    for protocol in protocols:
        kept = "{features_kept:g} of {features_offered:g}".format(**figures("mfsosae", protocol))
        yield [protocol.title, kept]


def rule_table(protocols: Sequence[Protocol], figures: Medians) -> Iterator[list[str]]:
    titles = {
        "accuracy": "Accuracy",
        "fidelity": "Fidelity",
        "network_accuracy": "Network's accuracy",
        "same_size_tree_accuracy": "Plain tree of the same size: accuracy",
        "same_size_tree_fidelity": "Its fidelity, if fitted to the network",
    }
    yield ["Data and protocol", "Rules", *titles.values()]
    for protocol in protocols:
        own = figures("dbn-rules", protocol)
        yield [protocol.title, f"{own['rules']:g}", *(percent(own[key], 3) for key in titles)]


def cells(figures: Facts) -> list[str]:
    alarms = f"{percent(figures['detection_rate'])} / {percent(figures['false_alarm_rate'])}"
    accuracy, macro_f1 = percent(figures["accuracy"], 3), percent(figures["macro_f1"])
    return [accuracy, macro_f1, alarms, f"{figures['fit_s']:.1f} s"]


def show(title: str, table: Iterator[list[str]]) -> None:
    header, *rows = table
    if rows:
        print(f"\n### {title}\n")
        for row in (header, ["---"] * len(header), *rows):
            print(f"| {' | '.join(row)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=[*METHODS, TRANSFER], help="repeatable")
    parser.add_argument("--work", type=Path, default=Path("build/methods"), metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if not (folder := os.environ.get("SKYSHRIKE_DATA")):
        sys.exit("set SKYSHRIKE_DATA to the folder that holds tables/")

    chosen = options.only or list(METHODS)
    targets = [target for target in TARGETS if target[0] in chosen]
    transferred = [name for name in METHODS if {name, TRANSFER} & {*chosen} or name == BASELINE]
    pairs = [(name, protocol) for method, protocol, _ in targets for name in (method, BASELINE)]
    pairs += [(method, KDD_TEST) for method in transferred]
    fits = [
        Fit(method, protocol, seed, part)
        for method, protocol in pairs
        for seed in range(options.seeds)
        for part in range(protocol.parts)
    ]
    options.work.mkdir(parents=True, exist_ok=True)
    try:
        finish(fits, Path(folder), options.work)
    except InputError as error:
        sys.exit(str(error))

    def protocols(name: str) -> list[Protocol]:
        return [protocol for method, protocol, _ in targets if method == name]

    figures = partial(medians, seeds=options.seeds, work=options.work)
    print(f"Plain accuracy on held-out rows; default settings; median of {options.seeds} seeds.")
    show("Against the targets", target_table(targets, figures))
    show("Features that `mfsosae` keeps", selection_table(protocols("mfsosae"), figures))
    show("The rules of `dbn-rules`", rule_table(protocols("dbn-rules"), figures))
    show(KDD_TEST.title, transfer_table(transferred, figures))


if __name__ == "__main__":
    main()
