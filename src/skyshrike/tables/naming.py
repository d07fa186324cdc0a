"""Giving each column one name: its layout's spelling, or else the file's."""

import re
from collections.abc import Iterator

import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.schema import name_key
from skyshrike.tables.grid import Grid, Part
from skyshrike.words import listed

_PATTERN = re.compile(r"^(\*|\^.*\$)$")  # Polars takes such a name for many columns


def column_names(grid: Grid) -> list[str]:
    """A name for each column of the file. Repeats of a name are spelled as it first was."""
    firsts: dict[str, str] = {}
    names = (grid.layout.spelling(name) or f"unnamed {at}" for at, name in enumerate(grid.names))
    return [firsts.setdefault(name_key(name), _PATTERN.sub(r"(\g<0>)", name)) for name in names]


def named_parts(grid: Grid) -> Iterator[Part]:
    """At least one part. A repeated column, as CIC-IDS2017 has, is kept once."""
    names, part = column_names(grid), None
    for part in grid.parts:
        columns: dict[str, pl.Series] = {}
        for name, cells in zip(names, part.cells, strict=True):
            first = columns.setdefault(name, cells)
            if first is not cells and not first.equals(cells):
                raise InputError(f"two columns that differ are named {name!r}; rename one")
        yield part._replace(cells=pl.DataFrame(columns))
    if part is None:
        raise InputError("it has a header but no rows; name a table that holds some")


def find_columns(wanted: list[str], grid: Grid) -> list[str]:
    """What the table calls the columns that a model needs."""
    by_key = {name_key(name): name for name in column_names(grid)}
    found = {name: by_key.get(name_key(grid.layout.spelling(name)), "") for name in wanted}
    if absent := [name for name in wanted if not found[name]]:
        raise InputError(
            f"it has no column {listed(absent)}, which the model needs;"
            " give a table with the columns that it was trained on"
        )
    return list(found.values())
