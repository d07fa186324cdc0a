"""Independent pieces of work on every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Use as many threads as Polars does, which POLARS_MAX_THREADS sets."""
    threads = min(pl.thread_pool_size(), len(pieces))
    if threads < 2:
        return list(map(work, pieces))
    # Threads of the libraries' own would fight ours. OpenMP keeps a limit for each thread.
    libraries = ThreadpoolController()
    openmp = libraries.select(user_api="openmp")
    with (
        libraries.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(threads, initializer=lambda: openmp.limit(limits=1)) as pool,
    ):
        return list(pool.map(work, pieces))
