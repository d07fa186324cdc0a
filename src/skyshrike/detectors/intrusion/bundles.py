"""Bundling flagged rows, so that a flood's millions never reach plain Python."""

from typing import NamedTuple

import polars as pl

from skyshrike.times import NS_PER_S

PERIOD_NS = 60 * NS_PER_S
MANY = 16  # peers of one party in a group; further ones are counted, but not named
MOST_HUBS = 64  # in a group; the rows of further ones name no party

_GROUP = "tick", "label", "is_ignored", "period"  # rows that came together, and ended together
_HUB = *_GROUP, "is_source_hub", "hub"


class Bundle(NamedTuple):
    """Flagged rows of one pair. A party is None where it is unknown, or one of many."""

    tick: int
    label: str
    is_ignored: bool
    period: int
    source: str | None
    target: str | None
    rows: int
    hub_rows: int  # of all the group's bundles that share its busier party
    proof: float
    start: int
    end: int
    first: int  # the least `first` of its rows, which numbers them as they became known
    surest: int  # the least `surest`, which numbers them by falling belief


def bundles(flagged: pl.DataFrame) -> list[Bundle]:
    """In the order in which they became known."""
    place, rows = pl.col("place"), pl.col("rows")
    singles = flagged.lazy().with_columns(
        period=pl.col("end") // PERIOD_NS, rows=pl.lit(1, pl.Int64)
    )
    # A pair's hub is its busier party: a sweep's source, or a flood's victim.
    load = {
        end: (rows.sum().over(*_GROUP, end) * pl.col(end).is_not_null())
        for end in ("source", "target")
    }
    is_source_hub = pl.col("is_source_hub")
    pairs = (
        _bundled(singles)
        .with_columns(is_source_hub=load["source"] >= load["target"])
        .with_columns(hub=pl.when(is_source_hub).then("source").otherwise("target"))
        .sort("rows", "first", descending=[True, False])
        .with_columns(
            place=pl.int_range(pl.len()).over(_HUB),
            hub_rows=rows.sum().over(_HUB),
            hub_first=pl.col("first").min().over(_HUB),
        )
        .with_columns(  # the busiest hubs, and of equals the earliest
            is_named=(pl.col("hub_first") - pl.col("hub_rows") * len(flagged))
            .rank("dense")
            .over(_GROUP)
            <= MOST_HUBS
        )
        .with_columns(
            source=pl.when("is_named", is_source_hub | (place < MANY)).then("source"),
            target=pl.when("is_named", ~is_source_hub | (place < MANY)).then("target"),
        )
    )
    found = (
        _bundled(pairs, pl.col("hub_rows").max())
        .sort("tick", "period", "first")
        .select(Bundle._fields)
    )
    return [Bundle(*row) for row in found.collect(engine="in-memory").iter_rows()]


def _bundled(parts: pl.LazyFrame, *others: pl.Expr) -> pl.LazyFrame:
    return parts.group_by(*_GROUP, "source", "target").agg(
        pl.col("rows", "proof").sum(),
        pl.col("start", "first", "surest").min(),
        pl.col("end").max(),
        *others,
    )
