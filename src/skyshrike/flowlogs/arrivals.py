"""Finding the logs that appear in a followed folder, and telling them from copies.

Rotation renames, moves and packs logs that have been read, so a file is known by how it starts.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from skyshrike.capture.inputs import Input, PathLike, find_inputs, is_pattern
from skyshrike.errors import InputError
from skyshrike.flowlogs.files import OPENING_BYTES, head_of, is_log
from skyshrike.tables.content import is_plain


class Arrivals:
    def __init__(self, given: Iterable[PathLike], present: Iterable[Input]) -> None:
        self.places = [one for one in given if Path(one).is_dir() or is_pattern(os.fspath(one))]
        self.openings: set[int] = set()  # hashes, of files that have nothing new
        self._settled = set(present if self.places else ())  # until their sizes change
        self._waiting: set[tuple[str, int, int | None]] = set()
        for entry in (one for one in self._settled if one.size_bytes):
            with suppress(InputError, OSError):
                self.openings.add(hash(head_of(entry, OPENING_BYTES)))

    def look(self, followed: Collection[str]) -> list[Input]:
        """Those that are as they were at the last look, since a copy takes time to make."""
        files = [entry for entry in self._files() if entry.name not in followed]
        self._settled &= set(files)
        new, waiting = [], set()
        for entry in (one for one in files if one not in self._settled):
            with suppress(InputError, OSError), Path(entry.name).open("rb") as file:
                opening = hash(head_of(entry, OPENING_BYTES))
                state = entry.name, opening, None if is_plain(file) else entry.size_bytes
                if opening not in self.openings and state not in self._waiting:
                    waiting.add(state)
                    continue
                if opening not in self.openings and is_log(entry, of_flows=True):
                    new.append(entry)
                self.openings.add(opening)
                self._settled.add(entry)
        self._waiting = waiting
        return new

    def _files(self) -> Iterator[Input]:
        for place in self.places:
            with suppress(InputError):  # it may be empty, or amid a rotation
                yield from find_inputs(place)
