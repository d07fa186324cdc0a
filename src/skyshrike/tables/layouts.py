"""The published tables, and how to recognise them. layouts.toml lists their columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files

import msgspec

from skyshrike.methods.schema import name_key

LEAST_SHARE = 0.75  # of a layout's columns, for a header to be taken for it
# What pandas, Polars, R, Excel and people call the columns of a table that had no header.
_NUMBERED = re.compile(r"(?:column|col|field|feature|[cfvx])?[ _]?(\d{1,3})", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    name: str | None
    columns: tuple[str, ...] = ()  # in the published order, without the labels
    endings: tuple[tuple[str, ...], ...] = ()  # what may follow them in a file with no header
    texts: tuple[str, ...] = ()  # its other columns are numbers
    addresses: tuple[str, ...] = ()  # besides those that any table would lose
    aliases: dict[str, str] = field(default_factory=dict)  # other names of columns
    families: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of attack names
    blank_is_normal: bool = False
    positive: str = "attack"  # what is not normal
    swapped: dict[str, int] = field(default_factory=dict)  # rows of a file under the wrong name

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = {name: name for name in self.columns} | self.aliases
        return {name_key(spelling): name for spelling, name in names.items()}

    def spelling(self, name: str) -> str:
        """A column's published name."""
        return self._spellings.get(name_key(name), name.strip())

    def names_of(self, width: int) -> list[str]:
        """The names for a file with no header; none if it cannot be so wide."""
        choices = [[*self.columns, *ending] for ending in ((), *self.endings) if self.endings]
        return next((names for names in choices if len(names) == width), [])


UNKNOWN = Layout(None)
UAV = Layout("UAV Wi-Fi", positive="drone")
PUBLISHED = msgspec.toml.decode(
    files(__package__).joinpath("layouts.toml").read_bytes(), type=dict[str, list[Layout]]
)["layout"]


def layout_named(names: Sequence[str]) -> Layout:
    """The layout that a header belongs to."""

    def share(layout: Layout) -> float:
        return len(set(map(layout.spelling, names)) & set(layout.columns)) / len(layout.columns)

    best = max(PUBLISHED, key=share)
    return best if share(best) >= LEAST_SHARE else UNKNOWN


def layout_numbered(names: Sequence[str], is_number: Sequence[bool]) -> Layout | None:
    """The layout under a header that only numbers its columns, with those names as aliases."""
    matches = map(_NUMBERED.fullmatch, names)
    places = {int(match[1]): at for at, match in enumerate(matches) if match}
    numbers = range(0 if 0 in places else 1, max(places, default=0) + 1)
    if len(places) <= LEAST_SHARE * len(numbers) or len(is_number) < len(names):
        return None
    layout = _layout_shaped([one not in places or is_number[places[one]] for one in numbers])
    if layout is None:
        return None
    published = zip(numbers, layout.names_of(len(numbers)), strict=True)
    aliases = {names[places[one]]: name for one, name in published if one in places}
    return replace(layout, aliases=layout.aliases | aliases)


def layout_unheaded(is_number: Sequence[bool]) -> tuple[Layout, list[str]] | None:
    """The layout of a row with no header above it, and its names. It may start with an index."""
    readings = [
        (layout, index + layout.names_of(len(is_number) - len(index)))
        for index in ([], [""])
        if all(is_number[: len(index)]) and (layout := _layout_shaped(is_number[len(index) :]))
    ]

    def misplaced_texts(reading: tuple[Layout, list[str]]) -> int:
        layout, names = reading
        texts = {name for name, one in zip(names, is_number, strict=True) if not one}
        return len(texts.intersection(layout.columns).difference(layout.texts))

    return min(readings, key=misplaced_texts, default=None)  # KDD with an index is like UNSW-NB15


def _layout_shaped(is_number: Sequence[bool]) -> Layout | None:
    """The layout whose rows are so wide, and have their text and most numbers in those places."""
    for layout in PUBLISHED:
        if layout.names_of(len(is_number)):
            texts = {name for name, one in zip(layout.columns, is_number, strict=False) if not one}
            if texts >= set(layout.texts) and len(texts) < len(layout.columns) / 4:
                return layout
    return None
