"""The published tables, and how to recognise them. layouts.toml lists their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files

import msgspec

from skyshrike.methods.schema import name_key

LEAST_SHARE = 0.75  # of a layout's columns, for a header to be taken for it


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


def layout_shaped(is_number: Sequence[bool]) -> Layout | None:
    """The layout whose rows are so wide, and have their text and most numbers in those places."""
    for layout in PUBLISHED:
        if layout.names_of(len(is_number)):
            texts = {name for name, one in zip(layout.columns, is_number, strict=False) if not one}
            if texts >= set(layout.texts) and len(texts) < len(layout.columns) / 4:
                return layout
    return None
