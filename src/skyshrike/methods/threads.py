"""Independent pieces of work on every core."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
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
    libraries = _libraries(len(sys.modules))
    openmp = libraries.select(user_api="openmp")
    with (
        libraries.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(threads, initializer=lambda: openmp.limit(limits=1)) as pool,
    ):
        return list(pool.map(work, pieces))


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them takes as long as predicting 6,000 rows, and only an import brings a new one."""
    return ThreadpoolController()
