"""Labelling a view's rows, to make a table to train on."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.pipeline.label_rules import Rule, Rules
from skyshrike.site.parties import Party
from skyshrike.tables.labels import NORMAL
from skyshrike.times import as_text, from_nanoseconds
from skyshrike.views.addresses import Addresses
from skyshrike.views.learnable import Learnable
from skyshrike.words import counted, listed

MOST_LISTED = 5
SLACK_NS = 1_000_000  # an incident's end is cut to the millisecond
FLOW_FIELDS = "target_port", "protocol"


class Labeller:
    """Of the rules that fit a row, the strictest gives its label, and of those the last."""

    def __init__(self, rules: Rules, view: Learnable) -> None:
        self._rules, self._view = rules, view
        self._by_parts: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for text in filter(None, (rule.input for rule in rules.places)):
            # If it is no path from here, it is the end of one. Windows's kind takes either slash.
            path = _whole(text) if os.path.lexists(text) else PureWindowsPath(text)
            self._by_parts[path.parts].add(text)
        self._found: set[str] = set()
        self._used: set[Rule] = set()
        self._unnamed: list[str] = []
        self.counts: Counter[str] = Counter()
        for rule, place in rules.places.items():
            if view.name != "flows" and any(getattr(rule, one) is not None for one in FLOW_FIELDS):
                raise InputError(f"{place}: only flows are labelled by port or protocol; clear it")

    def rules_for(self, name: str) -> tuple[Rule, ...]:
        """Those that apply to one file, the weakest first. A file's outranks its folder's."""
        parts = _whole(name).parts
        closeness = {
            text: (end, -start)
            for end in range(len(parts) + 1)
            for start in range(end)
            for text in self._by_parts.get(parts[start:end], ())
        }
        self._found.update(closeness)
        rules = [rule for rule in self._rules.places if rule.input in closeness or not rule.input]
        rules.sort(key=lambda rule: (rule.strictness, closeness.get(rule.input or "", ())))
        if not rules:
            self._unnamed.append(name)
        return tuple(rule._replace(input=None) for rule in rules)

    def labelled(self, rows: pl.DataFrame, rules: Sequence[Rule]) -> pl.DataFrame:
        chosen, matcher = np.zeros(len(rows), np.uint32), _Matcher(rows, self._view)
        for number, rule in enumerate(rules if len(rows) else (), start=1):
            if len(places := matcher.rows_of(rule)):
                chosen[places] = number
                self._used.add(rule)
        labels = pl.Series("label", [NORMAL, *(rule.label for rule in rules)]).gather(chosen)
        self.counts.update(dict(labels.value_counts().iter_rows()))
        return rows.drop(self._view.telltales).with_columns(labels)

    def warnings(self) -> Iterator[str]:
        """Once every row is labelled."""
        yield from self._rules.remarks
        if self._unnamed:
            yield f"no label was given for {listed(self._unnamed)}, so its rows are {NORMAL}"
        idle = [
            f"{place}: {reason}"
            for rule, place in self._rules.places.items()
            if (reason := self._why_idle(rule))
        ]
        yield from idle[:MOST_LISTED]
        if len(idle) > MOST_LISTED:
            yield f"and {counted(len(idle) - MOST_LISTED, 'more label')} that fit nothing"

    def _why_idle(self, rule: Rule) -> str | None:
        if rule.input and rule.input not in self._found:
            return f"{rule.input!r} is not among the inputs"
        if rule._replace(input=None) in self._used:
            return None
        span = "".join(
            f" {word} {as_text(from_nanoseconds(time))}"
            for word, time in (("from", rule.start), ("until", rule.end))
            if time is not None
        )
        hint = f"{span}; a time with no zone is UTC" if span else ""
        return f"no {self._view.noun} fits the label {rule.label!r}{hint}"


class _Matcher:
    def __init__(self, rows: pl.DataFrame, view: Learnable) -> None:
        outline = view.outline(rows)
        self._rows, self._view = rows, view.name
        self._starts, self._ends = outline["start"].to_numpy(), outline["end"].to_numpy()
        self._sources, self._targets = Addresses(outline["source"]), Addresses(outline["target"])

    def rows_of(self, rule: Rule) -> np.ndarray:
        fits = np.ones(len(self._rows), bool)
        if rule.start is not None:
            fits &= self._ends >= rule.start
        if rule.end is not None:
            fits &= self._starts < rule.end + SLACK_NS
        for name in FLOW_FIELDS:
            if (value := getattr(rule, name)) is not None:
                fits &= self._rows[name].eq_missing(value).to_numpy()
        if (rule.source or rule.target) and fits.any():
            fits &= self._is_between(rule)
        return np.flatnonzero(fits)

    def _is_between(self, rule: Rule) -> np.ndarray:
        ends = _tests((self._sources, rule.source), (self._targets, rule.target))
        if self._view == "hosts":  # a row has one of the two
            return np.any(ends, axis=0)
        # A flow holds both directions, and a link's is only a guess at which end is the drone.
        if self._view == "links" or (self._view == "flows" and len(ends) == 2):
            back = _tests((self._targets, rule.source), (self._sources, rule.target))
            return np.all(ends, axis=0) | np.all(back, axis=0)
        return np.all(ends, axis=0)


def _tests(*pairs: tuple[Addresses, tuple[Party, ...] | None]) -> list[np.ndarray]:
    return [
        np.any([addresses.of(party).to_numpy() for party in parties], axis=0)
        for addresses, parties in pairs
        if parties
    ]


def _whole(name: str) -> Path:
    return Path(os.path.normpath(Path(name).absolute()))
