"""From what the user named to the files behind it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from skyshrike.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
STANDARD_INPUT = "-"


class Input(NamedTuple):
    name: str
    size_bytes: int | None  # None for a pipe, which can be read only once
    named: bool  # by the user, as opposed to found in a folder


def find_inputs(paths: PathLike | Iterable[PathLike]) -> list[Input]:
    """Each file once, with folders searched to any depth and their hidden files left out."""
    found: dict[str, Input] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name, path = os.fspath(given), Path(given)
        if name == STANDARD_INPUT:
            found[name] = Input(name, None, named=True)
        elif path.is_dir():
            for file in _files_in(path):
                entry = Input(str(file), file.stat().st_size, named=False)
                found.setdefault(os.path.realpath(file), entry)
        elif path.exists():
            size = path.stat().st_size if path.is_file() else None
            found[os.path.realpath(path)] = Input(name, size, named=True)
        else:
            raise InputError(f"{name}: no such file or folder; check the path")
    if not found:
        raise InputError("no input was given; name a capture, a folder, or - for a pipe")
    return list(found.values())


def _files_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: the folder holds no files; name one that holds captures")
    return files
