"""The files in a folder or under a pattern, by name. Hidden ones are left out.

With `pathlib`, listing a small capture takes as long as decoding it.
"""

import glob
import logging
import os
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

ANY_DEPTH = "**"

log = logging.getLogger(__name__)


class File(NamedTuple):
    name: str
    real_name: str  # the same however the file was reached
    size_bytes: int


def files_in(folder: Path) -> Iterator[File]:
    """What cannot be looked into is given as a file, so that reading it names the cause."""
    real_folder, name = os.path.realpath(folder), str(folder)
    inside, real_inside = len(name.removesuffix(os.sep)), real_folder.removesuffix(os.sep)
    for entry, is_closed in _entries(name):
        path = entry.path.removeprefix(f".{os.sep}")
        try:
            if entry.is_symlink():
                yield from _linked(Path(path), real_folder)
            elif is_closed or entry.is_file():
                yield File(path, real_inside + entry.path[inside:], entry.stat().st_size)
        except OSError:
            yield File(path, path, 0)


def matching(pattern: str) -> Iterator[File]:
    for match in map(Path, sorted(set(_matches(pattern)))):
        yield from files_in(match) if match.is_dir() else _if_file(match)


def _matches(pattern: str) -> Iterator[str]:
    """Under `**`, `glob` would go round two looping links for ever."""
    parts = Path(pattern).parts
    if ANY_DEPTH not in parts:
        yield from glob.iglob(pattern)  # noqa: PTH207
        return
    at = parts.index(ANY_DEPTH)
    rest = parts[at + 1 :]
    for top in filter(os.path.isdir, glob.iglob(str(Path(*parts[:at])))):  # noqa: PTH207
        for folder in _folders(top):
            found = _matches(str(Path(glob.escape(folder), *(rest or ["*"]))))
            yield from found if rest else filter(os.path.isfile, found)


def _folders(top: str) -> Iterator[str]:
    """It and all below, linked ones too, each once."""
    waiting, seen = [top], set()
    while waiting:
        folder = waiting.pop()
        try:
            status = os.stat(folder)  # noqa: PTH116
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                waiting += filter(os.path.isdir, (entry.path for entry in _listed(folder)))
                yield folder
        except OSError as error:
            log.warning(f"warning: {folder}: cannot be read: {error.strerror}")


def _entries(folder: str) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """All that is below, at any depth, and whether it is a folder that cannot be listed."""
    waiting = _listed(folder)
    while waiting:
        entry, is_closed = waiting.pop(), False
        try:
            if entry.is_dir(follow_symlinks=False):
                waiting += _listed(entry.path)
        except OSError:
            is_closed = True
        yield entry, is_closed


def _listed(folder: str) -> list[os.DirEntry[str]]:
    visible = (entry for entry in os.scandir(folder) if not entry.name.startswith("."))
    return sorted(visible, key=attrgetter("name"), reverse=True)


def _linked(link: Path, real_folder: str) -> Iterator[File]:
    if link.is_dir() and not link.resolve().is_relative_to(real_folder):
        _warn_once(f"warning: {link}: a link to a folder is not followed; name it to have it read")
    return _if_file(link)


@lru_cache(maxsize=1024)
def _warn_once(text: str) -> None:
    """A followed folder is listed every few seconds."""
    log.warning(text)


def _if_file(path: Path) -> Iterator[File]:
    if path.is_file():
        yield File(str(path), os.path.realpath(path), path.stat().st_size)
