"""Keeping the cores busy. Kernels release the GIL, so plain threads are enough."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(ThreadPoolExecutor):
    """The calling thread and `threads - 1` more."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads, "skyshrike")
        self._helpers = threads - 1

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Results in the order of the tasks. One future a thread costs less than one a task."""
        waiting, results = iter(enumerate(tasks)), {}

        def work() -> None:
            for number, task in waiting:
                results[number] = task()

        helpers = [self.submit(work) for _ in range(min(self._helpers, len(tasks) - 1))]
        work()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(tasks))]


def read_ahead(items: Iterable[T], depth: int) -> Generator[T]:
    """Make items in another thread, with at most `depth` of them waiting.

    The thread is a daemon, since nothing can interrupt it while it waits on a silent pipe.
    """
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put((item,))
                if abandoned.is_set():
                    return
            ready.put(None)
        except BaseException as error:  # raised again in the consumer
            ready.put(error)

    threading.Thread(target=produce, name="skyshrike-reader", daemon=True).start()
    try:
        while (message := ready.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            yield message[0]
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            ready.get_nowait()
