"""What goes to standard error: notices, warnings and progress."""

import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from skyshrike.sinks.plain import printable

PATIENCE_S = 1  # shorter work shows no bar


def say(message: str) -> None:
    sys.stderr.write(f"skyshrike: {printable(message)}\n")  # in one piece, whatever the thread
    sys.stderr.flush()


class _Forgiving(io.FileIO):
    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data) or len(data)
        return len(data)


def open_standard_streams() -> None:
    """Messages that nobody can read must not cost the results, nor change the exit status."""
    nowhere = Path(os.devnull)  # for one that was closed before the start
    sys.stdout, sys.stderr = (one or nowhere.open("w") for one in (sys.stdout, sys.stderr))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    file = io.BufferedWriter(_Forgiving(os.dup(sys.stderr.fileno()), "w"))
    sys.stderr = io.TextIOWrapper(
        file, sys.stderr.encoding, "backslashreplace", line_buffering=True
    )


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_library_notices() -> None:
    log = logging.getLogger("skyshrike")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO)


@contextmanager
def progress(
    measure: Callable[[], tuple[float, float | None, str]], results: IO[Any] | None = None
) -> Iterator[None]:
    """Show a bar on a terminal, unless `results` are flowing onto it.

    `measure` gives the work done, its total if known, and a note.
    """
    if not sys.stderr.isatty() or (results and results.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    class Polled(Progress):
        def get_renderables(self) -> Iterator[Any]:
            for task in self.tasks:
                if (task.elapsed or 0) >= PATIENCE_S:
                    done, total, note = measure()
                    self.update(task.id, completed=done, total=total, description=note)
                    yield from super().get_renderables()

    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}"
    console = Console(stderr=True, soft_wrap=True)
    with Polled(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        console.show_cursor()  # a signal ends the command with no chance to bring it back
        bar.add_task("", total=None)
        yield
