"""Clusters and their models for a person, in named features and original units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.encoding import LARGEST, Encoding
from skyshrike.methods.flbs.naive_bayes import NaiveBayes
from skyshrike.methods.schema import Column, Schema
from skyshrike.words import counted

MOST_LISTED = 3
LEAST_LOG_ODDS = 0.1
MOST_ODDS = 1000
LEAST_INPUT = 1e-6


@dataclass(frozen=True)
class Wording:
    schema: Schema
    encoding: Encoding
    centres: Floats
    counts: Integers
    models: NaiveBayes

    def portrait(self, cluster: int) -> list[str]:
        """Who lives in a cluster, where it lies, and what tells its two main classes apart."""
        lines = [f"Cluster {cluster + 1}: {self._members(cluster)}{self._place(cluster)}"]
        present = _largest(self.counts[cluster], above=0)
        if len(present) > 1:
            one, other = present[:2]
            odds = self._log_odds(cluster, self.models.means[cluster, [one, other]], one, other)
            lines += [
                f"  {self._column(feature).name}: {self._contrast(cluster, feature, one, other)}"
                for feature in _largest(odds[:, 0] - odds[:, 1], above=LEAST_LOG_ODDS)
            ]
        return lines

    def opinion(self, cluster: int, say: str, row: Floats, inputs: np.ndarray) -> list[str]:
        """What a cluster's model makes of one row, and the features that weigh most either way."""
        beliefs = self.models.posteriors(inputs, np.array([[cluster]]))[0, 0]
        first, second = np.argsort(-beliefs, kind="stable")[:2].tolist()
        verdict = self.schema.classes[first]
        lines = [
            f"Cluster {cluster + 1} ({say}) says {verdict}, at {beliefs[first]:.1%}",
            f"  It holds {self._members(cluster)}{self._place(cluster)}",
        ]
        odds = self._log_odds(cluster, inputs, first, second)[:, 0]
        for feature in _largest(np.abs(odds), above=LEAST_LOG_ODDS):
            column, value = self._column(feature), row[self._columns[feature]]
            favoured = self.schema.classes[first if odds[feature] > 0 else second]
            lines.append(
                f"  {column.name} = {column.text(value)}: {_times(abs(odds[feature]))} for "
                f"{favoured} ({self._contrast(cluster, feature, first, second)})"
            )
        return lines

    def _log_odds(self, cluster: int, inputs: np.ndarray, one: int, other: int) -> Floats:
        """Give [feature, row]."""
        terms = self.models.log_likelihoods(inputs, cluster)
        return self.models.weights[cluster, :, np.newaxis] * (terms[:, one] - terms[:, other])

    def _members(self, cluster: int) -> str:
        counts = self.counts[cluster]
        present = _largest(counts, above=0)
        parts = [f"{counts[at]:,} {self.schema.classes[at]}" for at in present]
        if len(present) == 1:
            parts = [f"all {self.schema.classes[present[0]]}"]
        elif others := counts.sum() - counts[present].sum():
            parts.append(f"{others:,} other")
        return f"{counted(counts.sum(), 'row')} ({', '.join(parts)})"

    def _place(self, cluster: int) -> str:
        """The features in which a cluster lies furthest from the table's mean."""
        centre = self.centres[cluster]
        gaps = centre - np.average(self.centres, axis=0, weights=self.counts.sum(axis=1))
        gaps[: len(self.encoding.scaled)] = np.abs(gaps[: len(self.encoding.scaled)])
        marks = []
        for place in _largest(gaps, above=LEAST_INPUT):
            feature = self._feature(place)
            marks.append(f"{self._column(feature).name} {self._value(place, centre[place])}")
        return f"; near {', '.join(marks)}" if marks else ""

    def _contrast(self, cluster: int, feature: int, one: int, other: int) -> str:
        """What each of two classes usually has."""
        means, place = self.models.means[cluster], feature
        if (block := feature - len(self.encoding.scaled)) >= 0:
            start, end = self.encoding.block_starts[block : block + 2]
            place = start + np.abs(means[one] - means[other])[start:end].argmax()
        return ", ".join(
            f"{self.schema.classes[label]} has {self._value(place, means[label, place])}"
            for label in (one, other)
        )

    def _value(self, place: int, mean: float) -> str:
        """An input's mean, in original units."""
        encoding, feature = self.encoding, self._feature(place)
        column = self._column(feature)
        if (block := feature - len(encoding.scaled)) >= 0:
            return f"{mean:.0%} {column.text(place - encoding.block_starts[block])}"
        value = float(encoding.shift[place])
        if encoding.scale[place] and mean > LEAST_INPUT:
            value += min(float(mean), 1) / float(encoding.scale[place])
        if encoding.is_logged[place]:
            value = math.copysign(math.expm1(min(abs(value), math.log(LARGEST))), value)
        text = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
        return text if column.categories is None else f"code {text}"

    def _feature(self, place: int) -> int:
        starts = self.encoding.block_starts
        block = int(np.searchsorted(starts, place, "right")) - 1
        return place if block < 0 else int(starts[0]) + block

    def _column(self, feature: int) -> Column:
        return self.schema.columns[self._columns[feature]]

    @cached_property
    def _columns(self) -> list[int]:
        return [*self.encoding.scaled.tolist(), *self.encoding.one_hot.tolist()]


def _largest(values: np.ndarray, above: float) -> list[int]:
    order = np.argsort(-values, kind="stable")[:MOST_LISTED].tolist()
    return [at for at in order if values[at] > above]


def _times(log_odds: float) -> str:
    if log_odds > math.log(MOST_ODDS):
        return f"over {MOST_ODDS:,} to 1"
    return f"{math.exp(log_odds):,.1f} to 1"
