"""The one training loop: shuffled batches, compiled runs of steps, and early stopping."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from skyshrike.methods.nets.backend import jax
from skyshrike.methods.progress import Progress

RUN_STEPS = 32  # between two returns to Python
LEAST_STEPS = 8

State = TypeVar("State")


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch: int
    rate: float
    patience: int = 0  # epochs without a better validation loss; 0 never stops early
    is_annealed: bool = False  # the rate falls to zero along half a cosine
    least_steps: int = LEAST_STEPS  # in an epoch, which therefore repeats a small table
    room: int = 0  # hidden layers are padded to this width; a search gives its widest


def train(
    step: Callable[..., State],
    state: State,
    tables: Sequence[np.ndarray],
    plan: Plan,
    *,
    random: np.random.Generator,
    progress: Progress,
    stage: str,
    judge: Callable[[State], float] | None = None,
) -> State:
    """Repeat `state = step(state, rate, *batch)`, where a batch holds rows of each of `tables`.

    Gives the state that `judge` finds least after an epoch, or else the last, in NumPy's arrays.
    `step` is compiled once for each shape of state and batch, whatever the number of rows.
    """
    steps = max(-(-len(tables[0]) // plan.batch), plan.least_steps)
    best, least, waited = None, np.inf, 0
    for epoch in range(plan.epochs):
        for first, picks in _runs(len(tables[0]), steps, plan.batch, random):
            shares = (epoch + (first + np.arange(RUN_STEPS)) / steps) / plan.epochs
            batches = [table.take(picks, axis=0) for table in tables]
            jax.block_until_ready(state)  # or batches would queue up without bound
            state = _run(step, state, min(steps - first, RUN_STEPS), _rates(plan, shares), batches)
            progress.report(stage, float(shares[0]))
            if progress.is_stopping:
                break
        if judge is not None:
            reached = jax.device_get(state)
            waited += 1
            if (loss := judge(reached)) < least:
                best, least, waited = reached, loss, 0
        if progress.is_stopping or 0 < plan.patience <= waited:
            break
    return jax.device_get(state) if best is None else best


def _runs(
    rows: int, steps: int, batch: int, random: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """Each run's first step, and its rows as [step, place]. The last batch wraps round."""
    runs = -(-steps // RUN_STEPS)
    order = np.resize(random.permutation(rows), (runs, RUN_STEPS, batch))
    return zip(range(0, steps, RUN_STEPS), order, strict=True)


def _rates(plan: Plan, shares: np.ndarray) -> np.ndarray:
    factors = (1 + np.cos(np.pi * shares)) / 2 if plan.is_annealed else np.ones_like(shares)
    return (plan.rate * factors).astype(np.float32)


@partial(jax.jit, static_argnums=0)
def _run(step: Callable[..., State], state: State, count: int, rates: Any, batches: Any) -> State:
    def advance(at: Any, state: State) -> State:
        return step(state, rates[at], *(table[at] for table in batches))

    return jax.lax.fori_loop(0, count, advance, state)  # a scan whose length is not compiled in
