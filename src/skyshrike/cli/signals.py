"""Ctrl-C, SIGTERM and a hang-up end a command at once, and leave no scratch file.

A KeyboardInterrupt would not do: it waits for a kernel, is swallowed in the compiler's callbacks,
and comes out of an extension's import as another error.
"""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from skyshrike.files import remove_scratch

_leaving = threading.RLock()


def stop_signals() -> list[int]:
    """Not a hang-up that is being ignored, as under `nohup`."""
    is_heeded = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if is_heeded else [])]


def leave_on_signals() -> None:
    """Python runs handlers only between the main thread's steps, so a thread watches too."""
    for number in stop_signals():
        signal.signal(number, leave)
    bell, rope = socket.socketpair()
    rope.setblocking(False)
    signal.set_wakeup_fd(rope.detach())

    def watch() -> None:
        while rung := bell.recv(1):
            if signal.getsignal(rung[0]) is leave:
                leave(rung[0])

    threading.Thread(target=watch, name="skyshrike-signals", daemon=True).start()


def leave(number: int, _frame: object = None) -> NoReturn:
    """With the status that a shell gives to a program that the signal has killed."""
    with _leaving:
        remove_scratch()
        os._exit(128 + number)


@contextmanager
def handled_by(handler: Callable[[int, Any], object], *numbers: int) -> Iterator[None]:
    """For work that has a better answer to these signals than to leave."""
    rope = signal.set_wakeup_fd(-1)
    usual = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, one in usual.items():
            signal.signal(number, one)
        signal.set_wakeup_fd(rope)
