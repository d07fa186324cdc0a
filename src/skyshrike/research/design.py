"""Which rows a comparison trains and tests on, and what a reader should know about that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from skyshrike.errors import check_known, within
from skyshrike.methods.schema import draw_schema, name_key
from skyshrike.research.dataset import Dataset, group_numbers
from skyshrike.research.splits import Split, hold_out
from skyshrike.tables import Table, read_like
from skyshrike.words import counted, listed

UNSW_TRAINING_ROWS, UNSW_TESTING_ROWS = 175_341, 82_332  # as its authors describe them


@dataclass(frozen=True)
class Design:
    data: Dataset
    splits: Sequence[Split]
    protocol: str
    notes: Sequence[str]
    first_test_row: int = 0  # where a separate test table starts in `data`

    @property
    def overlap_correction(self) -> float:
        if self.first_test_row:
            return 0
        return fmean(len(split.test) / len(split.train) for split in self.splits)

    def warnings(self) -> Iterator[str]:
        yield from self.notes
        untrained, untested = set(), set()
        for split in self.splits:
            train, test = (
                set(self.data.labels[rows].tolist()) for rows in (split.train, split.test)
            )
            untrained |= test - train
            untested |= train - test
        if untrained:
            yield f"no training row is {listed(sorted(untrained))}; such test rows count as wrong"
        if untested:
            yield f"a split has no test row of {listed(sorted(untested))}"

    def to_dict(self) -> dict[str, Any]:
        splits = [
            {
                "seed": split.seed,
                "train_rows": len(split.train),
                "test_rows": len(split.test),
                "test_rows_in_training": self.data.seen(split),
            }
            for split in self.splits
        ]
        return {"protocol": self.protocol, "splits": splits, "warnings": list(self.warnings())}

    def lines(self) -> list[str]:
        train = _range([len(split.train) for split in self.splits])
        test = _range([len(split.test) for split in self.splits])
        seen = _range([self.data.seen(split) for split in self.splits])
        return [
            f"Mean of {counted(len(self.splits), 'seed')}; {self.protocol}.",
            f"Training rows: {train}. Test rows: {test}, of which {seen} also stand in training.",
        ]

    def sides(self) -> pl.DataFrame:
        """A row for each seed and row of the tables."""
        return pl.concat(
            pl.DataFrame({"seed": split.seed, "row": rows, "side": side})
            for split in self.splits
            for side, rows in (("train", split.train), ("test", split.test - self.first_test_row))
        )


def split_table(path: Path, table: Table, seeds: Sequence[int], group: str | None) -> Design:
    """A `group` column says which rows belong together, and so is not a feature."""
    data = Dataset.to_learn(table, path)
    with within(path):
        if group is None:
            groups, together = data.twins, "duplicate rows"
        else:
            column = _column(table, group)
            groups, together = group_numbers(column.to_frame()), f"rows of one {column.name!r}"
            data = replace(data, features=data.features.drop(column.name, strict=False))
        data.check_learnable()
        splits = [hold_out(data.labels, seed, groups=groups) for seed in seeds]
    return Design(data, splits, f"stratified 70/30 splits, {together} on one side", table.notes)


def pair_tables(path: Path, table: Table, test_path: Path, seeds: Sequence[int]) -> Design:
    train = Dataset.to_learn(table, path)
    with within(path):
        train.check_learnable()
    schema = draw_schema(train.features, np.unique(train.labels).tolist())
    other = read_like(schema, test_path, label=table.label, task=table.task)
    test = Dataset.of(other, test_path)
    data, splits = train.tested_on(test, seeds)
    notes = list(dict.fromkeys([*table.notes, *other.notes]))
    if (len(train), len(test)) == (UNSW_TESTING_ROWS, UNSW_TRAINING_ROWS):
        notes.append(
            f"UNSW-NB15's files look swapped, as in many copies: its authors train on the "
            f"{UNSW_TRAINING_ROWS:,} rows and test on the {UNSW_TESTING_ROWS:,}; exchange them"
        )
    protocol = f"trained on {path.name} and tested on {test_path.name}"
    return Design(data, splits, protocol, notes, first_test_row=len(train))


def _column(table: Table, name: str) -> pl.Series:
    columns = [*table.features, *table.set_aside]
    by_key = {name_key(series.name): series for series in columns}
    check_known("--group column", name_key(name), by_key)
    return by_key[name_key(name)]


def _range(counts: Sequence[int]) -> str:
    least, most = min(counts), max(counts)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
