"""Print EBRB's figures: SKYSHRIKE_DATA=... python -m benchmarks.ebrb"""

import os
import sys
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import repeat

import numpy as np

from skyshrike.methods import EBRBClassifier
from skyshrike.methods.ebrb.reasoning import fuse
from tests.methods.published import GOLDEN, published_model, uav_table

SEEDS = range(10)
FUSIONS = 10_000


def report_published(rows: np.ndarray, labels: np.ndarray) -> None:
    model, cases = published_model(), GOLDEN["end_to_end"]
    beliefs = model.beliefs([case["input"] for case in cases])
    difference = np.abs(beliefs - [case["beliefs"] for case in cases]).max()
    print(f"golden vectors, end to end: largest difference {difference:.1e}")
    print(f"published model: {np.sum(model.predict(rows) != labels)} errors in {len(rows):,}")
    seconds = min(repeat(lambda: model.beliefs(rows), number=1))
    print(f"inference: {len(rows) / seconds / 1e6:.1f} million rows/s")


def report_trained(data: Path, number: int) -> None:
    training = uav_table(data, "data_tr", number)
    rows, labels = uav_table(data, "data_te", number)
    EBRBClassifier(generations=1).fit(*training)  # compiles or loads the kernels
    errors, seconds = [], []
    for seed in SEEDS:
        start = perf_counter()
        model = EBRBClassifier(random_state=seed).fit(*training)
        seconds.append(perf_counter() - start)
        errors.append(int(np.sum(model.predict(rows) != labels)))
    print(
        f"table {number}, trained on data_tr: median {1 - median(errors) / len(rows):.3%} "
        f"on data_te; errors in {len(rows):,} by seed {errors}; warm fit {median(seconds):.2f} s"
    )


def report_fusion() -> None:
    seconds = min(repeat(lambda: fuse([0.9, 0.8, 0.6], [0.7, 0.9, 0.3]), number=FUSIONS))
    print(f"fusing three sources: {seconds / FUSIONS * 1e6:.1f} microseconds")


def main() -> None:
    folder = os.environ.get("SKYSHRIKE_DATA")
    if not folder:
        sys.exit("set SKYSHRIKE_DATA to the folder that holds tables/uav-wifi")
    report_published(*uav_table(Path(folder), "data_te"))
    for number in (4, 3, 5):
        report_trained(Path(folder), number)
    report_fusion()


if __name__ == "__main__":
    main()
