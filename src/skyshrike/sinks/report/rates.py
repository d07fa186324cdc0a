"""A station's history as packets per second, in even steps."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from skyshrike.times import NS_PER_S
from skyshrike.views.traffic import History

MOST_STEPS = 120


class Rates(NamedTuple):
    edges_s: np.ndarray  # since 1970; one more than there are steps
    sent: np.ndarray
    received: np.ndarray

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.edges_s[1] - self.edges_s[0])


def rates(history: History, start: datetime, end: datetime) -> Rates:
    """Steps are whole slices, so that no packet is split or counted twice."""
    start_ns, end_ns = (round(time.timestamp() * NS_PER_S) for time in (start, end))
    step_ns = history.slice_ns
    while step_ns * MOST_STEPS < end_ns - start_ns:
        step_ns *= 2
    first, last = start_ns // step_ns, end_ns // step_ns
    steps = history.starts_ns // step_ns - first
    is_inside = (steps >= 0) & (steps <= last - first)
    step_s = step_ns / NS_PER_S
    sent, received = (
        np.bincount(steps[is_inside], counts[is_inside], last - first + 1) / step_s
        for counts in (history.sent, history.received)
    )
    return Rates(np.arange(first, last + 2) * step_s, sent, received)
