"""Which rows get which label: reading a labels file, or a label for each input."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from skyshrike.capture.inputs import PathLike, find_inputs, is_pattern
from skyshrike.capture.urls import is_url
from skyshrike.detectors.wording import PROTOCOLS
from skyshrike.errors import InputError, within
from skyshrike.flowlogs.times import Times
from skyshrike.site.parties import Party, read_party
from skyshrike.tables.exclusions import words
from skyshrike.tables.grid import Part
from skyshrike.tables.naming import named_parts
from skyshrike.tables.source import open_grid
from skyshrike.words import listed

MOST_RULES = 10_000
SPELLINGS = {
    "label": r"labels?|class|kind|category|attack(_?(cat|category|type|name))?|type",
    "input": r"(input|file|capture|pcap|log)(_?(file|name|path))?|path",
    "start": r"(start|begin|first|from)(_?(time|utc))*|stime",
    "end": r"(end|stop|last|to|until)(_?(time|utc))*|ltime",
    "source": r"(source|src|attacker)(_?(ip|addr|address|mac|host))*",
    "target": r"(target|dst|dest|destination|victim)(_?(ip|addr|address|mac|host))*",
    "target_port": r"((target|dst|dest|destination|victim|d)_?)?port",
    "protocol": r"proto(col)?",
}
ANY = "*", "-", "any", "all", "many"
PROTOCOL_NUMBERS = {name.lower(): number for number, name in PROTOCOLS.items()}

Labels = PathLike | Sequence[str] | Mapping[Any, str]


class Rule(NamedTuple):
    """What it leaves out matches anything."""

    label: str
    input: str | None = None
    start: int | None = None  # in nanoseconds
    end: int | None = None
    source: tuple[Party, ...] | None = None
    target: tuple[Party, ...] | None = None
    target_port: int | None = None
    protocol: int | None = None

    @property
    def strictness(self) -> int:
        return sum(condition is not None for condition in self)


class Rules(NamedTuple):
    places: dict[Rule, str]  # each rule, and where it was given
    remarks: list[str]


def read_labels(labels: Labels, inputs: Sequence[str]) -> Rules:
    if isinstance(labels, str | os.PathLike):
        return _read_file(Path(labels))
    if isinstance(labels, Mapping):
        pairs = [(os.fspath(name), label) for name, label in labels.items()]
    elif len(labels) in (1, len(inputs)):
        pairs = list(zip(inputs, cycle(labels)))
    else:
        raise InputError(
            f"{len(labels)} labels were given for {len(inputs)} inputs; give one, or one for each"
        )
    if not all(str(label).strip() for _, label in pairs):
        raise InputError("a label is blank; give a name such as normal or flood")
    files = ((file, str(label).strip()) for name, label in pairs for file in _as_paths(name))
    return Rules({Rule(label, file): file for file, label in files}, [])


def _as_paths(name: str) -> list[str]:
    """A rule holds a path, so a pattern or a URL gives one for each of its files."""
    return [one.name for one in find_inputs(name)] if is_url(name) or is_pattern(name) else [name]


def _read_file(path: Path) -> Rules:
    places: dict[Rule, str] = {}
    with open_grid(path, "train") as grid:
        rows = 0
        for part in named_parts(grid):
            if (rows := rows + len(part.cells)) > MOST_RULES:
                raise InputError(f"past the limit of {MOST_RULES:,} rows; label by spans of time")
            columns = _columns(part.cells.columns)
            places |= {rule: f"{path}: {place}" for rule, place in _rules(part, columns)}
        remarks = list(grid.remarks)
    if unread := [name for name in part.cells.columns if name not in columns.values()]:
        remarks.append(f"left out the columns {listed(unread)}")
    return Rules(places, [f"{path}: {remark}" for remark in remarks])


def _columns(names: list[str]) -> dict[str, str]:
    """The file's name for each of the fields that it has."""
    found = {}
    for field, spellings in SPELLINGS.items():
        fitting = [name for name in names if re.fullmatch(spellings, words(name.casefold()))]
        if len(fitting := [name for name in fitting if words(name) == field] or fitting) > 1:
            raise InputError(f"any of {listed(fitting)} may be the {field}; keep one")
        if fitting:
            found[field] = fitting[0]
    # To pass over a misspelt condition would label too much.
    for name in (name for name in names if name not in found.values()):
        if near := get_close_matches(words(name), SPELLINGS.keys() - found, 1, 0.75):
            raise InputError(f"unknown column {name!r}; did you mean {near[0]!r}?")
    if "label" not in found or len(found) < 2:
        raise InputError(
            "its header must name the column 'label' and any of 'input', 'start', 'end', 'source'"
            f" and 'target', not {listed(names)}"
        )
    return found


def _rules(part: Part, columns: dict[str, str]) -> Iterator[tuple[Rule, str]]:
    cells = pl.DataFrame(
        {field: part.cells[name].cast(pl.String) for field, name in columns.items()}
    )
    cells = cells.with_columns(
        pl.when(~pl.col(field).str.to_lowercase().is_in(ANY)).then(field)
        for field in columns.keys() - {"label"}
    )
    cells = cells.with_columns(_times(part, cells[one]) for one in ("start", "end") if one in cells)
    for at, row in enumerate(cells.iter_rows(named=True)):
        with within(part.place(at)):
            yield _rule(row), part.place(at)


def _times(part: Part, cells: pl.Series) -> pl.Series:
    reader = Times(is_day_first=False)
    times = reader.read(cells).alias(cells.name)
    if len(odd := (cells.is_not_null() & (times.is_null() | reader.lacks_dates)).arg_true()):
        raise InputError(
            f"{part.place(odd[0])}: {cells[odd[0]]!r} is no date with a time;"
            " write it like 2026-05-04 10:15:00"
        )
    return times


def _rule(row: dict[str, Any]) -> Rule:
    if row["label"] is None:
        raise InputError("it has no label; give one, or remove it")
    given = {
        field: _READERS.get(field, str)(cell) for field, cell in row.items() if cell is not None
    }
    if given.get("start", 0) > given.get("end", given.get("start", 0)):
        raise InputError("it ends before it starts; correct the times")
    return Rule(**given)


def _parties(text: str) -> tuple[Party, ...]:
    return tuple(map(read_party, re.findall(r"[^\s,;]+", text) or [text]))


def _port(text: str) -> int:
    return _number(text, 0xFFFF, "port")


def _protocol(text: str) -> int:
    return PROTOCOL_NUMBERS.get(text.lower()) or _number(text, 0xFF, "protocol, such as tcp")


def _number(text: str, most: int, what: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,5})([.,]0+)?", text)) or int(match[1]) > most:
        raise InputError(f"{text!r} is no {what}; give a number from 0 to {most}")
    return int(match[1])


_READERS: dict[str, Any] = {
    "start": int,
    "end": int,
    "source": _parties,
    "target": _parties,
    "target_port": _port,
    "protocol": _protocol,
}
