"""The arguments that several commands take, and opening the files that they name."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from skyshrike.errors import InputError
from skyshrike.files import replacing

STANDARD_OUTPUT = Path("-")
CLOSED_PIPE = 128 + getattr(signal, "SIGPIPE", 13)  # as a shell reports it

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT", help="Captures, folders of them, or - for a pipe."),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")
]


def limit_threads(threads: int | None) -> None:
    """Call it before Polars is imported, which sizes its pool once."""
    if threads:
        os.environ["POLARS_MAX_THREADS"] = str(min(threads, os.cpu_count() or 1))


def protect(inputs: Iterable[str | Path | None], *outputs: Path | None) -> None:
    """Refuse to write over an input, or to write one file twice."""
    taken = {os.path.realpath(name) for name in inputs if name}
    for path in outputs:
        if path and path != STANDARD_OUTPUT and (path.is_file() or not path.exists()):
            if os.path.realpath(path) in taken:
                raise InputError(f"{path}: this run also uses that file; write to another")
            taken.add(os.path.realpath(path))


@contextmanager
def output(path: Path | None, mode: str = "w") -> Iterator[IO[Any]]:
    """Standard output, or a file that appears only once it is whole."""
    try:
        if path is None or path == STANDARD_OUTPUT:
            yield sys.stdout.buffer if "b" in mode else sys.stdout
            sys.stdout.flush()
        else:
            encoding = None if "b" in mode else "utf-8"
            with replacing(path) as scratch, scratch.open(mode, encoding=encoding) as file:
                yield file
    except BrokenPipeError:
        raise typer.Exit(CLOSED_PIPE) from None
