"""Labelled rows, as an experiment needs them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Integers
from skyshrike.research.attack_types import attack_types
from skyshrike.research.splits import Split
from skyshrike.tables import Table

FEWEST_SAMPLED = 4  # rows of a class
FEW_CLASSES = 50  # a sample may have one row of each, and KDD names 40 types


@dataclass(frozen=True)
class Dataset:
    features: pl.DataFrame
    labels: np.ndarray  # text
    types: np.ndarray | None = None  # finer labels, which a method may learn from

    @classmethod
    def of(cls, table: Table, path: Path) -> Self:
        if table.labels is None:
            raise InputError(
                f"{path}: no column of labels was found; add one, or name it with --label"
            )
        return cls(table.features, table.labels.to_numpy().astype(str))

    @classmethod
    def to_learn(cls, table: Table, path: Path) -> Self:
        """With the finest labels that the file has, such as KDD's 22 types behind its families."""
        return replace(cls.of(table, path), types=attack_types(table))

    def check_learnable(self) -> None:
        classes = np.unique(self.labels).tolist()
        if len(classes) < 2:
            raise InputError(f"every row is {classes[0]!r}; give rows of at least two classes")
        if len(classes) > max(len(self) / 2, FEW_CLASSES):
            raise InputError(
                f"{len(self):,} rows have {len(classes):,} different labels, so those are no"
                " classes; name another column with --label"
            )
        if not self.features.width:
            raise InputError("no feature is left to learn from; supply more columns")

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Integers) -> Self:
        types = None if self.types is None else self.types[rows]
        return type(self)(self.features[rows], self.labels[rows], types)

    @cached_property
    def twins(self) -> Integers:
        """A number for each row, shared by the rows with the same features."""
        return group_numbers(self.features)

    @property
    def ceiling(self) -> float:
        """The accuracy of memorising the table: twins can be given only one class."""
        rows = pl.DataFrame({"twins": self.twins, "label": self.labels})
        commonest = rows.group_by("twins", "label").len().group_by("twins").agg(pl.max("len"))
        return int(commonest["len"].sum()) / len(self)

    def seen(self, split: Split) -> int:
        """How many test rows have a twin among the training rows."""
        return int(np.isin(self.twins[split.test], self.twins[split.train]).sum())

    def distinct(self) -> Self:
        """Without the rows that repeat an earlier one, label and all."""
        pairs = pl.DataFrame({"twins": self.twins, "label": self.labels})
        return self[np.unique(group_numbers(pairs))]

    def sample(self, rows: int, seed: int = 0) -> Self:
        """About so many rows, with each class's share kept and no class lost."""
        random = np.random.default_rng(seed)
        chosen = []
        for name in np.unique(self.labels):
            members = random.permutation(np.flatnonzero(self.labels == name))
            chosen.append(members[: max(round(len(members) * rows / len(self)), FEWEST_SAMPLED)])
        return self[np.sort(np.concatenate(chosen))]

    def tested_on(self, test: Self, seeds: Iterable[int]) -> tuple[Self, list[Split]]:
        """Both tables as one, and the split between them for each seed."""
        both = type(self)(
            pl.concat([self.features, test.features.select(self.features.columns)]),
            np.concatenate([self.labels, test.labels]),
            None if self.types is None else np.concatenate([self.types, test.labels]),
        )
        train, held = np.split(np.arange(len(both)), [len(self)])
        return both, [Split(train, held, seed) for seed in seeds]


def group_numbers(frame: pl.DataFrame) -> Integers:
    """For each row, the position of the first row that equals it."""
    _, firsts, groups = np.unique(
        frame.hash_rows().to_numpy(), return_index=True, return_inverse=True
    )
    return firsts[groups]
