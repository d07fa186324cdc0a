"""Work spread over threads gives what one thread would."""

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_info

from skyshrike.methods.threads import in_parallel
from tests.methods.tables import flows, quick


def test_beliefs_are_the_same_on_any_number_of_threads(monkeypatch):
    model, table = quick("drl-bwo").fit(*flows()).model_, flows(20_000, seed=1)[0]
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 1)
    alone = model.beliefs(table)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 3)
    assert np.array_equal(model.beliefs(table), alone)


def test_a_failure_reaches_the_caller_and_the_libraries_keep_their_threads(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    before = threadpool_info()
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda divisor: 1 / divisor, [1, 0, 2])
    assert threadpool_info() == before
