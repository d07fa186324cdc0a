"""An alarm decides whether a row is normal, and trees name what it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.fused.alarm import Alarm
from skyshrike.methods.fused.forest import Forest
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema
from skyshrike.words import counted

SOURCE_NAMES = "likeness to known attacks", "strangeness", "distance from the usual"
FAINTEST_NAMED = 0.1  # odds; most traffic lies below, and is spared the naming trees
LEAST_SHARE = 1e-300
RAREST_SHOWN = 1e6
LISTED_FEATURES = 10
TELLING_ODDS = 10_000  # in sum; the budget lets one normal row in a hundred reach odds of 1


@dataclass(frozen=True)
class FusedBelief(Predictor):
    classes: int
    normal: tuple[int, ...]  # positions among the classes
    unknown: int | None  # the position that takes alarms like no known attack
    alarm: Alarm | None  # None where the table had too few normal rows
    namer: Forest | None  # None where an alarm has only one name

    def beliefs(self, rows: Floats) -> Floats:
        if self.alarm is None:
            assert self.namer is not None
            return self.namer.shares(rows)
        odds = self.alarm.odds(rows)[:, None]
        shares = self._shares(rows, odds[:, 0])
        harmless, harmful = shares * self._is_normal, shares * ~self._is_normal
        if self.unknown is not None:
            harmful[:, self.unknown] += harmless.sum(axis=1)
        # The side that wins gives its whole belief to its likeliest class. Sharing it out could
        # put the other side first, and so move the threshold.
        beliefs = _scaled(harmless, odds <= 1) + odds * _scaled(harmful, odds > 1)
        return beliefs / beliefs.sum(axis=1, keepdims=True)

    def proofs(self, rows: Floats) -> Floats:
        """A row that is only strange may be one of the budget's false alarms, and counts less."""
        proofs = super().proofs(rows)
        if self.alarm:
            strange = np.flatnonzero(self.alarm.sources.known.scores(rows)[:, 0] < 0)
            proofs[strange] = np.minimum(self.alarm.odds(rows[strange]) / TELLING_ODDS, 1)
        return proofs

    def normal_classes(self, schema: Schema) -> list[int]:
        return list(self.normal)

    def promise(self) -> str:
        if self.alarm is None:
            lack = "too few normal rows" if self.normal else "no normal class"
            return f"with {lack} it has only trees, and will not notice new attack types"
        alarm = self.alarm
        promise = f"it raised false alarms on {alarm.false_alarm_rate:.2%} of held-out normal rows"
        if alarm.held_out_recall is None:
            return promise
        types = counted(alarm.held_out_types, "attack type")
        return f"{promise}, and caught {alarm.held_out_recall:.0%} of {types} when not taught them"

    def describe(self, schema: Schema) -> list[str]:
        lines = [f"In training, {self.promise()}."]
        if self.alarm:
            sources, weights = self.alarm.sources, self.alarm.weights / self.alarm.weights.sum()
            sizes = (
                counted(len(sources.known.ends), "tree"),
                counted(len(sources.wary.ends), "tree"),
                f"the nearest of {counted(len(sources.neighbours.references), 'normal row')}",
            )
            lines += ["The sources of an alarm, and their weights:"]
            lines += map("  {:5.1%}  {}: {}".format, weights, SOURCE_NAMES, sizes)
            lines += ["The first one's splits:", *_most_asked(sources.known, schema)]
        if self.namer:
            lines += [f"{counted(len(self.namer.ends), 'tree')} name the class. Their splits:"]
            lines += _most_asked(self.namer, schema)
        return lines

    def trace(self, row: Floats, schema: Schema) -> list[str]:
        if self.alarm is None:
            return []
        shares = map(_how_often, self.alarm.rarities(row[np.newaxis])[:, 0])
        lines = [*map("Normal rows with as much {}: {}".format, SOURCE_NAMES, shares)]
        beliefs = self.beliefs(row[np.newaxis])[0]
        if beliefs.argmax() == self.unknown:
            beliefs[[*self.normal, self.unknown]] = -1
            nearest = schema.classes[beliefs.argmax()]
            lines.append(f"It is like no known attack; the likeliest is {nearest}.")
        return lines

    def check(self, schema: Schema) -> None:
        named = {*self.normal, self.unknown or 0}
        if self.classes != len(schema.classes) or not named <= set(range(self.classes)):
            raise ValueError("it concludes other classes")
        if self.alarm:
            self.alarm.check(len(schema.columns))
        if self.namer:
            self.namer.check(len(schema.columns), self.classes)

    @cached_property
    def _is_normal(self) -> np.ndarray:
        return np.isin(np.arange(self.classes), self.normal)

    def _shares(self, rows: Floats, odds: Floats) -> Floats:
        shares = np.full((len(rows), self.classes), LEAST_SHARE)
        if self.namer:
            named = np.flatnonzero((odds > FAINTEST_NAMED) | (len(self.normal) > 1))
            shares[named] += self.namer.shares(rows[named])
        return shares


def _scaled(shares: Floats, is_winner: np.ndarray) -> Floats:
    whole = np.where(is_winner[:, 0], shares.max(axis=1), shares.sum(axis=1))
    return shares / whole[:, None]


def _how_often(rarity: float) -> str:
    if rarity < np.log(10):
        return "over 1 in 10"
    if rarity > np.log(RAREST_SHOWN):
        return f"under 1 in {RAREST_SHOWN:,.0f}"
    return f"about 1 in {float(f'{np.exp(rarity):.1g}'):,.0f}"


def _most_asked(trees: Forest, schema: Schema) -> list[str]:
    splits = np.bincount(trees.columns, minlength=len(schema.columns))
    most = [at for at in np.argsort(-splits, kind="stable")[:LISTED_FEATURES] if splits[at]]
    return [f"  {splits[at] / splits.sum():5.1%}  {schema.names[at]}" for at in most]
