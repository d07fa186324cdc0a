"""The arguments that several commands take, and opening the files that they name."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from skyshrike.files import STANDARD_OUTPUT, naming, replacing

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Captures, flow logs, folders, patterns or URLs of them, or - for a pipe.",
    ),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read the captures on this Dask scheduler's workers."),
]


def file_option(purpose: str) -> object:
    return typer.Option(metavar="FILE", help=purpose)


def limit_threads(threads: int | None) -> None:
    """Call it before Polars is imported, which sizes its pool once."""
    if threads:
        os.environ["POLARS_MAX_THREADS"] = str(min(threads, os.cpu_count() or 1))


@contextmanager
def output(path: Path | None, mode: str = "w") -> Iterator[IO[Any]]:
    """Standard output, or a file that appears only once it is whole."""
    if path is None or path == STANDARD_OUTPUT:
        with naming("standard output"):
            yield sys.stdout.buffer if "b" in mode else sys.stdout
            sys.stdout.flush()
    else:
        encoding = None if "b" in mode else "utf-8"
        with replacing(path) as scratch, scratch.open(mode, encoding=encoding) as file:
            yield file
