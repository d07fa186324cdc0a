"""Inputs to the table of one view."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from skyshrike.errors import check_known
from skyshrike.pipeline.accounts import warn_of_problems
from skyshrike.pipeline.inputs import Paths, open_source
from skyshrike.summary import Summary
from skyshrike.views.shards import Limits

if TYPE_CHECKING:
    from skyshrike.pipeline.label_rules import Labels
    from skyshrike.pipeline.labelled import Labelled

VIEWS = "flows", "hosts", "links", "radio", "mavlink"
BATCH_PACKETS = 65_536  # fewer than in a scan, as under a flood each one ends a wide row


class Features:
    """A view's rows, in parts, so that they need never all be in memory. Iterate it once.

    There is at least one part, and each is in time order.
    """

    def __init__(
        self,
        paths: Paths,
        view: str,
        threads: int | None = None,
        limits: Limits | None = None,
        labels: "Labels | None" = None,
        scheduler: str | None = None,
    ) -> None:
        check_known("view", view, VIEWS)
        limits = limits or Limits(batch_packets=BATCH_PACKETS)
        self.labelled: Labelled | None = None
        if labels is not None:
            from skyshrike.pipeline import labelled  # it loads the table readers, and every view

            self.labelled = labelled.Labelled(paths, view, labels, threads, limits, scheduler)
        self.source = self.labelled or open_source(paths, threads, limits, scheduler=scheduler)
        self._parts = self.source.parts(view)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(_in_order, self._parts)

    @property
    def summary(self) -> Summary:
        return self.source.summary


def features(
    paths: Paths,
    view: str = "flows",
    *,
    labels: "Labels | None" = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> pl.DataFrame:
    """The view `flows`, `hosts`, `links`, `radio` or `mavlink` of the inputs, in time order.

    `labels` adds the column `label`. It is a labels file, a list with a label for each of `paths`,
    or a mapping from paths to labels.

    Raises InputError for an unusable input. Warns of one that was read only in part, and of a label
    that fits nothing.
    """
    parts = Features(paths, view, threads, labels=labels, scheduler=scheduler)
    table = _in_order(pl.concat(parts))
    warn_of_problems(parts.summary)
    for warning in parts.labelled.warnings() if parts.labelled else ():
        warnings.warn(warning, stacklevel=2)
    return table


def _in_order(table: pl.DataFrame) -> pl.DataFrame:
    """Rows that stand for one frame or message have no `start`, and come in order already."""
    if "role" in table:  # each part has its sources and then its targets, wherever it ends
        return table.sort("start", "role", maintain_order=True)
    if "start" not in table or table["start"].is_sorted():
        return table
    return table.sort("start", maintain_order=True)
