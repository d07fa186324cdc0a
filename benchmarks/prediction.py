"""Print each method's speed beside LightGBM's: SKYSHRIKE_DATA=... python -m benchmarks.prediction

Every model learns KDDTrain+ as normal or attack, so that LightGBM has exactly 100 trees, and then
predicts it from a Polars frame. Name methods as arguments to time only those.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier

from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.schema import draw_schema
from skyshrike.tables import read_table

ROUNDS = 7

Predict = Callable[[pl.DataFrame], np.ndarray]


def plain_lightgbm(features: pl.DataFrame, labels: np.ndarray) -> Predict:
    """Its defaults, behind the same conversion of a frame to numbers."""
    schema = draw_schema(features, np.unique(labels))
    trees = LGBMClassifier(n_estimators=100, verbosity=-1).fit(schema.rows(features), labels)
    return lambda table: np.asarray(trees.booster_.predict(schema.rows(table)))


def timed(predict: Predict, features: pl.DataFrame) -> tuple[float, float]:
    """Seconds on the clock, and of the processor."""
    clock, processor = perf_counter(), process_time()
    predict(features)
    return perf_counter() - clock, process_time() - processor


def main() -> None:
    folder = os.environ.get("SKYSHRIKE_DATA")
    if not folder:
        sys.exit("set SKYSHRIKE_DATA to the folder that holds tables/nsl-kdd")
    table = read_table(Path(folder, "tables/nsl-kdd/KDDTrain+.txt.gz"), task="binary")
    features, labels = table.features, np.asarray(table.labels)

    models = {"LightGBM": plain_lightgbm(features, labels)}
    for name in sys.argv[1:] or [name for name in METHODS if name != "boosted"]:
        models[name] = METHODS[name].estimator_class()().fit(features, labels).model_.beliefs

    # Taking turns spreads any other load on the machine evenly.
    rounds = [[timed(predict, features) for predict in models.values()] for _ in range(ROUNDS)]
    best = np.min(rounds, axis=0) / len(features)
    print(f"{len(features):,} rows, {pl.thread_pool_size()} threads, best of {ROUNDS}")
    print(f"{'':10}{'rows/s':>12}{'x LightGBM':>12}{'CPU ns/row':>12}")
    for name, (clock, processor) in zip(models, best, strict=True):
        print(f"{name:10}{1 / clock:12,.0f}{best[0, 0] / clock:12.1f}{processor * 1e9:12,.0f}")


if __name__ == "__main__":
    main()
