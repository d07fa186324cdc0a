"""From what the user named to the files behind it."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from io import DEFAULT_BUFFER_SIZE, BufferedReader
from pathlib import Path
from typing import NamedTuple, TypeAlias

from skyshrike.capture.folders import File, files_in, matching
from skyshrike.capture.pipes import STANDARD_INPUT, Pipe, open_raw
from skyshrike.capture.urls import is_url, shown
from skyshrike.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Origin: TypeAlias = Pipe | str | None  # the pipe or URL behind a name that is no file's


class Input(NamedTuple):
    name: str
    size_bytes: int | None  # None for a pipe, which can be read only once
    named: bool  # by the user, as opposed to found in a folder or by a pattern
    pipe: Pipe | None = None  # through which to read it, once its start has been looked at
    url: str | None = None  # as given, with the secrets that `name` leaves out
    first_time: int | None = None  # of a capture, once its start has been looked at

    @property
    def origin(self) -> Origin:
        return self.pipe or self.url

    def __repr__(self) -> str:
        return f"Input({self.name!r})"


def open_input(
    name: str, origin: Origin = None, buffer_bytes: int = DEFAULT_BUFFER_SIZE
) -> BufferedReader:
    if isinstance(origin, str):
        from skyshrike.capture.remote import RemoteFile

        return BufferedReader(RemoteFile(origin), buffer_bytes)
    return BufferedReader(origin or open_raw(name), buffer_bytes)


def position_in(file: BufferedReader) -> int:
    """0 for a pipe."""
    try:
        return file.tell()
    except OSError:
        return 0


def is_pattern(name: str) -> bool:
    """A file's own name may hold a wildcard's characters."""
    return glob.has_magic(name) and not os.path.lexists(name)


def find_inputs(paths: PathLike | Iterable[PathLike]) -> list[Input]:
    """Each file once, with folders searched to any depth and their hidden files left out."""
    found: dict[str, Input] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        place = os.fspath(given).removeprefix("file://")
        name = shown(place) if is_url(place) else place
        try:
            for identity, entry in _inputs_at(place):
                if entry.named or identity not in found:
                    found[identity] = entry
        except FileNotFoundError:
            raise InputError(f"{name}: no such file or folder; check the path") from None
        except OSError as error:
            raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    if not found:
        raise InputError("no input was given; name a capture, a log, a folder, or - for a pipe")
    return list(found.values())


def _inputs_at(name: str) -> Iterator[tuple[str, Input]]:
    """Each with a name that is the same however the file was reached."""
    if name == STANDARD_INPUT:
        yield name, Input(name, None, named=True, pipe=Pipe(name))
        return
    if is_url(name) or is_pattern(name):
        if not (matches := list(_at_url(name) if is_url(name) else _found(matching(name)))):
            raise InputError(f"{shown(name)}: no file matches; check the path")
        yield from matches
        return
    status = os.stat(name)  # noqa: PTH116, since Path takes "" for the current folder
    if stat.S_ISDIR(status.st_mode):
        if not (files := list(files_in(folder := Path(name)))):
            raise InputError(f"{folder}: the folder holds no files; name one that holds captures")
        yield from _found(files)
    else:
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        pipe = Pipe(name) if size is None else None
        yield os.path.realpath(name), Input(name, size, named=True, pipe=pipe)


def _at_url(url: str) -> Iterator[tuple[str, Input]]:
    from skyshrike.capture.remote import files_at

    for file, size, is_named in files_at(url):
        yield file, Input(shown(file), size, is_named, url=file)


def _found(files: Iterable[File]) -> Iterator[tuple[str, Input]]:
    return ((file.real_name, Input(file.name, file.size_bytes, named=False)) for file in files)
