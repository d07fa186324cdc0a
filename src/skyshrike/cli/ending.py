"""Ending a live run in good order, so that its receivers and files hear every incident closed."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from functools import partial
from pathlib import Path
from typing import Self, TextIO

import typer

from skyshrike.cli.messages import say
from skyshrike.cli.signals import handled_by, leave, stop_signals
from skyshrike.errors import InputError
from skyshrike.files import STANDARD_OUTPUT, naming
from skyshrike.sinks.growing import Growing
from skyshrike.words import counted

ECHO_S = 1  # `timeout` and `sudo` may pass one signal on twice
PARTING_S = 5  # that a reader gets, after a signal, to take what waits for it
CATCH_UP_S, POLL_S = 0.5, 0.1


class Ending:
    """A signal or a failed output calls `stop`. The failure is raised when the block is left."""

    def __init__(self, stop: Callable[[], None]) -> None:
        self.failure: OSError | None = None
        self._stop = stop
        self._asked_s: float | None = None
        self._signal: int = signal.SIGTERM
        self._outputs: list[Growing] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._messages = Growing(sys.stderr, "standard error", partial(suppress, OSError))
        self._stack.enter_context(redirect_stderr(self._messages))
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with self._stack:
            late = [one for one in self._outputs if not self._is_read(one, PARTING_S)]
            for one in late:
                say(f"{one.place}: nobody reads it, so its last records are lost")
            if not self._is_read(self._messages, ECHO_S) or late:
                leave(self._signal)
        if kind in (None, typer.Exit):  # a loss outranks `--fail-on`
            self._raise_losses()

    def take_signals(self) -> None:
        """Until then there is nothing to close, so a signal need not wait for the compiler."""
        self._stack.enter_context(handled_by(self._ask, *stop_signals()))

    @contextmanager
    def writing(self, place: object) -> Iterator[None]:
        """Guards a block or, as a decorator, a function."""
        try:
            with naming(place):
                yield
        except OSError as error:
            self.failure = self.failure or error
            self._stop()

    def growing(self, path: Path | None) -> TextIO:
        """Standard output, or a file to add to."""
        file: TextIO
        if path is None or path == STANDARD_OUTPUT:
            file, place = sys.stdout, "standard output"
        else:
            file, place = self._stack.enter_context(path.open("a", encoding="utf-8")), str(path)
        self._outputs.append(Growing(file, place, partial(self.writing, place)))
        return self._outputs[-1]

    def catch_up(self) -> None:
        """So that, on a terminal, the closing account comes after the last incident."""
        for backlog in filter(None, (one.backlog for one in self._outputs)):
            backlog.wait(CATCH_UP_S)

    @property
    def dropped_lines(self) -> int:
        return sum(one.backlog.dropped_lines for one in self._outputs if one.backlog)

    def _raise_losses(self) -> None:
        if self.failure:
            raise self.failure
        for one in self._outputs:
            if one.backlog and one.backlog.dropped_lines:
                lost = counted(one.backlog.dropped_lines, "line")
                raise InputError(f"{one.place}: {lost} dropped while nobody read it; name a file")

    def _is_read(self, output: Growing, patience_s: float) -> bool:
        """A reader such as `less` is waited for, until a signal comes."""
        output.flush()
        began_s = time.monotonic()
        while output.backlog and not output.backlog.wait(POLL_S):
            if self._asked_s and time.monotonic() - max(self._asked_s, began_s) > patience_s:
                return False
        return True

    def _ask(self, number: int, _: object) -> None:
        if self._asked_s is None:
            self._asked_s, self._signal = time.monotonic(), number
            self._stop()
        elif time.monotonic() - self._asked_s > ECHO_S:
            leave(number)
