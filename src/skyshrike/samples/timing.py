"""When senders send, and random draws that scenarios share."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from skyshrike.samples.packets import Message

T = TypeVar("T")

# Kernel ticks at 1000, 250 and 100 Hz, the Windows timer, and a screen's refresh.
TIMER_GRAINS_S = (0.001, 0.004, 0.01, 1 / 64, 1 / 60)


def pick(options: Sequence[T], rng: Generator) -> T:
    return options[int(rng.integers(len(options)))]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return low * (high / low) ** rng.random()


def ticks(per_s: float, seconds: float, rng: Generator, jitter: float = 0.02) -> list[float]:
    """A steady clock. Each tick is late by `jitter` of a period, on average."""
    due = np.arange(rng.random(), per_s * seconds)
    return sorted(((due + rng.exponential(jitter, len(due))) / per_s).tolist())


def app_ticks(per_s: float, seconds: float, rng: Generator) -> list[float]:
    """An application's timer: steady, or a loop that sleeps and so drifts; fine or coarse."""
    due_s = np.arange(rng.random(), per_s * seconds) / per_s
    late_s = rng.exponential(log_uniform(0.0001, 0.003, rng), len(due_s))
    times_s = due_s + (late_s.cumsum() if rng.random() < 0.4 else late_s)
    if rng.random() < 0.4:
        grain_s = pick([grain_s for grain_s in TIMER_GRAINS_S if grain_s <= 1 / per_s], rng)
        times_s = np.ceil(times_s / grain_s) * grain_s + rng.exponential(0.0002, len(due_s))
    return sorted(times_s[times_s < seconds].tolist())


def arrivals(per_s: float, seconds: float, rng: Generator) -> list[float]:
    """Events that follow no clock (a Poisson process)."""
    return sorted(rng.uniform(0, seconds, rng.poisson(per_s * seconds)).tolist())


def in_spells(times_s: list[float], spell_s: float, rng: Generator) -> list[float]:
    """Keep the times in alternating spells of activity and rest, as of speech or of a mouse."""
    kept, active, until_s = [], False, 0.0
    for time_s in times_s:
        while until_s <= time_s:
            active, until_s = not active, until_s + rng.exponential(spell_s)
        if active:
            kept.append(time_s)
    return kept


def noise(times_s: Iterable[float], size: int, rng: Generator, spread: float = 0) -> list[Message]:
    """Encrypted messages, whose lengths stray from `size` by up to the share `spread`."""
    return [
        (time_s, rng.bytes(round(size * rng.uniform(1 - spread, 1 + spread)))) for time_s in times_s
    ]
