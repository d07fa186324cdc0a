"""Giving a model each second's rows at once, so that it does not matter where a batch ends."""

from collections.abc import Collection, Iterable, Iterator

import polars as pl

from skyshrike.detectors.base import View
from skyshrike.pipeline.source import Sighting

MOST_HELD_ROWS = 65_536  # of a view; a second with more comes in parts


def in_whole_ticks(sightings: Iterable[Sighting], views: Collection[View]) -> Iterator[Sighting]:
    """The rows of `views` wait until their tick is over, as their findings would in fusion."""
    held: dict[View, pl.DataFrame] = {}
    for given, now, is_last in sightings:
        tables = held | given
        tables |= {view: pl.concat([held[view], given[view]]) for view in held if view in given}
        held = {}
        for view in () if is_last else tables.keys() & views:
            rows = tables[view]
            is_early = rows["tick"] >= now
            if 0 < is_early.sum() <= MOST_HELD_ROWS:
                tables[view], held[view] = rows.filter(~is_early), rows.filter(is_early)
        yield Sighting(tables, now, is_last)
