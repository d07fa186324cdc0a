"""Print EBRB's figures, with fits in CPU time: SKYSHRIKE_DATA=... python -m benchmarks.ebrb"""

import os
import sys
from pathlib import Path
from statistics import median
from time import process_time
from timeit import repeat

import numpy as np
import polars as pl
from sklearn.model_selection import ShuffleSplit, cross_val_score

from skyshrike.methods import EBRBClassifier
from skyshrike.methods.ebrb.reasoning import fuse
from tests.methods.published import GOLDEN, PAPER, published_model, uav_table

SEEDS = range(10)
SHARES = (0.1, 0.3, 0.5, 0.7)
SPLITS = 50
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
    EBRBClassifier(budget=1).fit(*training)  # compiles or loads the kernels
    errors, seconds = [], []
    for seed in SEEDS:
        start = process_time()
        model = EBRBClassifier(random_state=seed).fit(*training)
        seconds.append(process_time() - start)
        errors.append(int(np.sum(model.predict(rows) != labels)))
    print(
        f"table {number}, trained on data_tr: median {1 - median(errors) / len(rows):.3%} "
        f"on data_te; errors in {len(rows):,} by seed {errors}; warm fit {median(seconds):.2f} s"
    )


def report_shares(data: Path, preset: str) -> None:
    """The paper's protocol: random splits of table 4's data_tr."""
    rows, labels = uav_table(data, "data_tr")
    table = pl.DataFrame(rows, PAPER["feature_names"], orient="row")
    for share in SHARES:
        splits = ShuffleSplit(SPLITS, train_size=share, random_state=0)
        scores = cross_val_score(EBRBClassifier(preset=preset), table, labels, cv=splits)
        print(f"{preset}, trained on {share:.0%}: {scores.mean():.3%}, mean of {SPLITS} splits")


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
    for preset in EBRBClassifier.presets:
        report_shares(Path(folder), preset)
    report_fusion()


if __name__ == "__main__":
    main()
