"""A classifier that the user trained on a table from `features`, as a detector."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from operator import attrgetter

import numpy as np
import polars as pl

from skyshrike.detectors.base import Account, Finder, Finding, Row, View
from skyshrike.detectors.intrusion.bundles import Bundle, bundles
from skyshrike.detectors.intrusion.episodes import Episode, Episodes, Example
from skyshrike.detectors.intrusion.wording import describe
from skyshrike.errors import InputError
from skyshrike.incident import Severity
from skyshrike.methods.model import Model
from skyshrike.site import Site
from skyshrike.views.addresses import Addresses
from skyshrike.views.learnable import Learnable, nearest_view
from skyshrike.words import listed

KIND = "intrusion"
RELIABILITY = 0.8
ORDERS = 8  # of an explanation: enough for its leading causes, and a scan may need thousands
FIRST_VERSION = 1  # of the features, for a model that does not say
# An unanswered connection ends ten minutes after a refused one, later than an event would wait.
REMINDER_TICKS = 300


def features_version(columns: list[str]) -> int | None:
    """That of the view which has all of these columns, if one does."""
    table = nearest_view(columns)
    return table.version if set(columns) <= set(table.names) else None


def finders(model: Model, name: str, site: Site) -> list[Finder]:
    """Raises InputError for a model that a scan cannot run."""
    table = nearest_view(model.schema.names)
    if foreign := [column for column in model.schema.names if column not in table.names]:
        raise InputError(
            f"it reads {listed(foreign, 3)}, which a capture cannot supply;"
            " train it on a table from `skyshrike features --labels`"
        )
    if (version := model.card.features_version or FIRST_VERSION) != table.version:
        raise InputError(
            f"it was trained on version {version} of the {table.name} features, and this is"
            f" version {table.version}; make the table again with `skyshrike features`, and train"
        )
    if not model.predictor.normal_classes(model.schema):
        raise InputError(
            f"none of its classes {listed(list(map(str, model.schema.classes)))} is normal, so it"
            " would flag everything; train it with ordinary traffic too, labelled normal"
        )
    return [Intrusion(model, name, site, table, view) for view in table.in_scan]


class Intrusion:
    """Flags the rows that `predict` would not call normal."""

    lack = None

    def __init__(self, model: Model, name: str, site: Site, table: Learnable, view: View) -> None:
        self.name, self.view, self.needs = name, view, table.needs
        self.columns = tuple(model.schema.names)
        self._model, self._site, self._table = model, site, table
        self._labels = pl.Series(list(map(str, model.schema.classes)))
        normal = model.predictor.normal_classes(model.schema)
        self._is_normal = np.isin(range(len(self._labels)), normal)
        self._episodes = Episodes()

    @property
    def evictions(self) -> int:
        """Of parties whose episodes it has forgotten."""
        return self._episodes.evictions

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        if self.view == "flows":  # a null is what a log cannot supply; the summary says so
            rows = rows.drop_nulls(self.columns)
        flagged = self._flagged(rows)
        if flagged.is_empty():
            return
        by_belief = flagged.sort("surest")
        for _, of_tick in groupby(bundles(flagged), key=attrgetter("tick")):
            examples = {one: self._example(rows, by_belief, one.surest) for one in of_tick}
            for episode, periods in self._gathered(examples).items():
                yield from self._findings_of(episode, periods.values(), flagged)
                episode.is_reported = True
                del episode.names[1:]

    def _gathered(self, examples: dict[Bundle, Example]) -> dict[Episode, dict[int, list[Bundle]]]:
        """Each episode's new bundles, by period."""
        episodes: list[Episode] = []
        for _, period in groupby(examples.items(), key=lambda item: item[0].period):
            episodes += self._episodes.add(period)
        gathered: dict[Episode, dict[int, list[Bundle]]] = {}
        for bundle, episode in zip(examples, episodes, strict=True):
            gathered.setdefault(episode.survivor, {}).setdefault(bundle.period, []).append(bundle)
        return gathered

    def _flagged(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In the order in which they became known."""
        beliefs = self._model.beliefs(rows)
        labels = beliefs.argmax(axis=1)
        places = np.flatnonzero(~self._is_normal[labels])
        flagged = self._table.outline(rows).with_columns(rows["tick"], rows["input"])[places]
        flagged = flagged.with_columns(
            place=places,
            label=self._labels.gather(labels[places]),
            belief=1 - beliefs[places][:, self._is_normal].sum(axis=1),
            proof=self._model.predictor.proofs(self._model.schema.rows(rows[places])),
            is_ignored=self._are_ignored(flagged),
        )
        return flagged.sort("tick", "start", "source", "target", maintain_order=True).with_columns(
            first=pl.int_range(pl.len()),
            surest=pl.col("belief").rank("ordinal", descending=True) - 1,
        )

    def _are_ignored(self, flagged: pl.DataFrame) -> pl.Series:
        """Before rows are gathered, or a party that is left out could hide another."""
        sources, targets = Addresses(flagged["source"]), Addresses(flagged["target"])
        are_ignored = pl.repeat(False, len(flagged), eager=True)
        for kind, source, target in self._site.exemptions:
            if kind in (None, KIND):
                is_from = True if source is None else sources.of(source)
                are_ignored |= is_from & (True if target is None else targets.of(target))
        return are_ignored

    def _example(self, rows: pl.DataFrame, by_belief: pl.DataFrame, rank: int) -> Example:
        found = by_belief.row(rank, named=True)
        row = rows.row(found["place"], named=True)
        return Example(
            order=(-found["belief"], found["tick"], found["start"]),
            row=row,
            parties=(found["source"], found["target"]),
            verdict=cache(
                partial(self._model.explain, [row[name] for name in self.columns], ORDERS)
            ),
        )

    def _findings_of(
        self, episode: Episode, periods: Iterable[list[Bundle]], flagged: pl.DataFrame
    ) -> Iterator[Finding]:
        evidence, account = describe(episode, self.name, self._table)
        for period in periods:
            first = flagged.row(min(bundle.first for bundle in period), named=True)
            finding = partial(
                Finding, kind=KIND, input=first["input"], reliability=RELIABILITY, evidence=evidence
            )
            opening = _opening(account, first, episode)
            waits = (0, REMINDER_TICKS) if self.view == "flows" else (0,)
            for wait in waits:
                yield finding(first["tick"] + wait, first["start"], first["end"], account=opening)
            start, end = min(one.start for one in period), max(one.end for one in period)
            # The nanosecond keeps it behind the opening.
            yield finding(first["tick"], start + 1, end, account=account)


def _opening(account: Account, first: Row, episode: Episode) -> Account:
    """It gives the incident its id, which must differ by class and not change as rows come."""
    parties = (account.source, account.target) if episode.is_ignored else (None, None)
    first_row = first["label"], first["source"], first["target"]
    return replace(
        account,
        subject=account.subject if episode.is_reported else first_row,
        aliases=(account.subject, *account.aliases),
        source=parties[0],
        target=parties[1],
        severity=Severity.INFO,
        support=0,
    )
