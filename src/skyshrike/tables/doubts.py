"""Warnings about a table that was read without fault, but may mislead."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from skyshrike.methods.labels import is_normal
from skyshrike.tables.layouts import Layout
from skyshrike.words import listed

SAMPLED_ROWS = 1000  # of each class
FEWEST_ROWS = 10  # of a class that is judged
LEAST_RECALL = 0.99


def swapped_names(path: Path, rows: int, layout: Layout) -> Iterator[str]:
    for part, other in (("train", "test"), ("test", "train")):
        if part in path.name.lower() and rows == layout.swapped.get(part):
            yield (
                f"it is named for {part}ing, but {layout.name}'s {other}ing set has these {rows:,}"
                f" rows and its {part}ing set {layout.swapped[other]:,}; many copies swap the names"
            )


def numbers_as_text(columns: pl.DataFrame) -> Iterator[str]:
    """Columns such as "12 ms" or "5%", or of numbers with many words among them."""
    for texts in columns.select(pl.col(pl.String)):
        is_like = texts.str.contains(r"^\W{0,2}\d[\d.,]*\s?\D{0,6}$")
        if is_like.sum() > texts.count() / 2:
            words = texts.filter(texts.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            yield (
                f"column {texts.name!r} is not read as numbers, since it holds"
                f" {listed(words.unique(maintain_order=True).to_list(), most=2)};"
                " if it is a measure, leave only numbers in it"
            )


def giveaways(features: pl.DataFrame, labels: pl.Series) -> Iterator[str]:
    """Columns that alone tell the classes apart, or the normal rows from the rest."""
    names = labels.unique().sort().to_list()
    classes = labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    sides = np.array([is_normal(name) for name in names], np.int64)[classes]
    found: set[str] = set()
    for truth in [classes, sides] if len(names) > 2 else [classes]:
        rows = _sample(truth)
        if len(np.unique(truth[rows])) > 1:
            found |= {
                one.name for one in features[rows] if _recall(one, truth[rows]) >= LEAST_RECALL
            }
    if ordered := [name for name in features.columns if name in found]:
        yield (
            f"{'each of' if len(ordered) > 1 else 'column'} {listed(ordered)} alone gives the label"
            " away; remove any column that does so only because of how the table was made"
        )


def _sample(truth: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0)
    members = (np.flatnonzero(truth == label) for label in np.unique(truth))
    chosen = [random.permutation(one)[:SAMPLED_ROWS] for one in members if len(one) >= FEWEST_ROWS]
    return np.concatenate([np.empty(0, np.int64), *chosen])


def _recall(column: pl.Series, truth: np.ndarray) -> float:
    """Mean recall on the odd rows, each given the class of the even rows nearest in value."""
    ranks = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    seen, groups = np.unique(ranks[::2], return_inverse=True)
    votes = np.zeros((len(seen), truth.max() + 1))
    np.add.at(votes, (groups, truth[::2]), 1)
    nearest = np.searchsorted((seen[:-1] + seen[1:]) / 2, ranks[1::2])
    is_right = votes.argmax(axis=1)[nearest] == truth[1::2]
    return float(np.mean([is_right[truth[1::2] == label].mean() for label in np.unique(truth)]))
