"""Making a table costs as much as tracking 20,000 packets, so rows wait for company."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skyshrike.detectors.base import View
from skyshrike.pipeline.source import Sighting
from skyshrike.views.shards import join

ROWS_TO_JUDGE = 8192
STEPS_TO_JUDGE = 64
MOST_WAITING_ROWS = 65_536  # as the end of a flood ends all of its flows at once

Tabulate = Callable[[list[Any]], pl.DataFrame]
Found = tuple[View, Sized, Tabulate]  # a run of rows, and what makes a table of such runs


class Step(NamedTuple):
    found: Iterable[Found]
    now: int  # once they are all out
    is_last: bool


def found_in(
    view: View, runs: Iterable[np.ndarray], frame: Callable[..., pl.DataFrame], columns: Any
) -> Iterator[Found]:
    return ((view, rows, lambda waiting: frame(join(waiting), columns)) for rows in runs)


def gathered(steps: Iterable[Step], is_live: bool) -> Iterator[Sighting]:
    waiting: defaultdict[View, list[Sized]] = defaultdict(list)
    makers: dict[View, Tabulate] = {}
    count = now = 0

    def sighting(is_last: bool) -> Sighting:
        nonlocal count
        tables, count = {view: makers[view](runs) for view, runs in waiting.items()}, 0
        waiting.clear()
        return Sighting(tables, now, is_last)

    for number, step in enumerate(steps, start=1):
        for view, rows, tabulate in step.found:
            if count >= MOST_WAITING_ROWS:
                yield sighting(is_last=False)
            if len(rows):
                waiting[view].append(rows)
                makers[view] = tabulate
                count += len(rows)
        now = step.now
        if is_live or step.is_last or count >= ROWS_TO_JUDGE or number % STEPS_TO_JUDGE == 0:
            yield sighting(step.is_last)
