"""What every kind of file is read into: named columns, a part at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import polars as pl

from skyshrike.errors import InputError
from skyshrike.tables.layouts import UNKNOWN, Layout
from skyshrike.words import counted

MOST_COLUMNS = 10_000
MOST_CELLS = 250_000_000  # of a table that is held whole
PART_CELLS = 500_000


class Part(NamedTuple):
    """Some rows, and where each stands in its file."""

    cells: pl.DataFrame
    places: pl.Series  # named "line" in a text file, and "row" in any other

    @classmethod
    def of_rows(cls, cells: pl.DataFrame, first: int = 0) -> Self:
        return cls(cells, pl.int_range(first, first + len(cells), eager=True).alias("row"))

    def where(self, is_kept: pl.Series) -> "Part":
        return Part(self.cells.filter(is_kept), self.places.filter(is_kept))

    def place(self, row: int) -> str:
        return f"{self.places.name} {self.places[row]}"


class Remarks:
    """What the reader skipped or doubts, with repeats counted."""

    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._firsts: dict[tuple[str, str], str] = {}

    def add(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def count(self, sentence: str, noun: str, places: pl.Series) -> None:
        """`sentence` has {} where the number and `noun` go."""
        if len(places):
            self._counts[sentence, noun] += len(places)
            self._firsts.setdefault((sentence, noun), f"{places.name} {places[0]}")

    def __iter__(self) -> Iterator[str]:
        for (sentence, noun), count in self._counts.items():
            place = ("first at " if count > 1 else "") + self._firsts[sentence, noun]
            yield f"{sentence.format(counted(count, noun))} ({place})"
        yield from self._sentences


@dataclass(frozen=True)
class Grid:
    """The parts' columns are in the order of `names`, which may be blank or repeat."""

    names: list[str]
    parts: Iterator[Part]
    layout: Layout = UNKNOWN
    remarks: Remarks = field(default_factory=Remarks)
    may_have_decimal_commas: bool = False

    def __post_init__(self) -> None:
        check_width(len(self.names))


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{columns:,} columns is past the limit of {MOST_COLUMNS:,}; keep fewer")


def check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"it is past the limit of {MOST_CELLS:,} cells; use a sample of its rows")
