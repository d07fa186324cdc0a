"""A baseline as a model: a profile of the hosts that open flows, and one of those that get them."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from skyshrike.methods.arrays import Floats, check_within
from skyshrike.methods.baseline.heard import length_s
from skyshrike.methods.baseline.history import MOST_HOSTS
from skyshrike.methods.baseline.measures import Measures
from skyshrike.methods.baseline.profile import Profile, as_belief
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Column, Schema
from skyshrike.times import duration_text
from skyshrike.words import counted

ROLES = "source", "target"
LEARNING_S = 180
MOST_LISTED = 10


@dataclass(frozen=True)
class Baseline(Predictor):
    measures: Measures
    heard: Floats  # [stretch of traffic, (start, end)], in seconds since 1970
    profiles: dict[str, Profile]  # by role

    @property
    def schema(self) -> Schema:
        columns = Column("role", ROLES), *map(Column, self.measures.names)
        return Schema(columns, ("anomaly", "normal"))

    @property
    def seconds(self) -> float:
        return length_s(self.heard)

    @property
    def missing_s(self) -> float:
        return max(LEARNING_S - self.seconds, 0)

    @property
    def state(self) -> str:
        """How much traffic it has had, and how much it still needs."""
        if self.missing_s:
            had_s = int(self.seconds)
            return (
                f"still learning: it has {had_s} s of traffic and needs {LEARNING_S - had_s} s more"
            )
        return f"learned from {duration_text(timedelta(seconds=self.seconds))} of traffic"

    def hosts(self) -> set[str]:
        """Those with a range of their own."""
        return {host for one in self.profiles.values() for host in one.ranges.hosts[1:]}

    @property
    def is_full(self) -> bool:
        """Whether it has forgotten hosts, or would forget one more."""
        return any(len(one.history.peaks.hosts) > MOST_HOSTS for one in self.profiles.values())

    def left_out(self) -> str | None:
        hosts = sorted({host for one in self.profiles.values() for host in one.left_out})
        if not hosts:
            return None
        return f"left out bursts that did not recur, and may be attacks, at {_some(hosts)}"

    def beliefs(self, rows: Floats) -> Floats:
        """Of windows whose hosts were never seen. One that is still learning believes nothing."""
        anomaly = np.full(len(rows), 0.5)
        for position, role in enumerate(() if self.missing_s else ROLES):
            picks = np.flatnonzero(rows[:, 0] == position)
            counts = np.nan_to_num(rows[picks, 1:]).clip(min=0)
            found = self.profiles[role].compare(np.zeros_like(picks), counts, self.measures)
            anomaly[picks] = as_belief(found.excess)
        return np.column_stack([anomaly, 1 - anomaly])

    def describe(self, schema: Schema) -> list[str]:
        lines = [f"A baseline, {self.state}."]
        if self.missing_s:
            return lines
        measures = self.measures
        slack = ", ".join(f"{name} {amount:,.0f}" for name, amount in measures.slack.items())
        lines += [
            f"A count in a minute is unusual above {measures.margin:g} x (usual + slack), or above "
            f"{measures.strange_margin:g} x where the autoencoder finds the traffic's mix strange.",
            f"Slack: {slack}.",
        ]
        if left_out := self.left_out():
            lines.append(f"It {left_out}.")
        for role in ROLES:
            ranges = self.profiles[role].ranges
            cells = [[f"Usual highest, as a {role}", *measures.names]] + [
                [host or "any other host", *(f"{count:,.0f}" for count in usual)]
                for host, usual in zip(ranges.hosts, ranges.usual, strict=True)
            ]
            lines += ["", *_aligned(cells)]
        return lines

    def check(self, schema: Schema) -> None:
        measures = self.measures
        if schema != self.schema:
            raise ValueError("the measures do not fit the schema")
        check_within(*measures.slack.values(), measures.margin, measures.strange_margin, least=1)
        check_within(np.diff(self.heard), least=0, most=2**53)
        for profile in map(self.profiles.__getitem__, ROLES):
            profile.check(measures)


def _some(hosts: list[str]) -> str:
    rest = len(hosts) - MOST_LISTED
    return ", ".join(hosts[:MOST_LISTED]) + (f" and {counted(rest, 'other')}" if rest > 0 else "")


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in cells
    ]
