"""What is usual for hosts in one role, and how a window compares with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from skyshrike.methods.arrays import Floats, Integers, check_distinct, check_within
from skyshrike.methods.baseline.history import SITE, History
from skyshrike.methods.baseline.measures import Measures
from skyshrike.methods.baseline.mix import MixCoder
from skyshrike.methods.baseline.ranges import Ranges, exceeds, fit_ranges, regular_hosts
from skyshrike.methods.nets.layers import check_layers

Trainer = Callable[[Floats, Measures], MixCoder]


class Comparison(NamedTuple):
    """A row for each window."""

    usual: Floats
    thresholds: Floats
    is_strange: np.ndarray  # its mix
    excess: Floats  # the largest count as a multiple of its threshold; above 1 is unusual


@dataclass(frozen=True)
class Profile:
    history: History
    ranges: Ranges
    coder: MixCoder | None  # none until there is enough traffic
    left_out: tuple[str, ...]  # hosts with a burst that was not learned

    def compare(self, places: Integers, counts: Floats, measures: Measures) -> Comparison:
        """`places` are the hosts' rows in `ranges`."""
        usual, is_strange = self.ranges.usual[places], np.zeros(len(counts), bool)
        if self.coder:
            is_strange = self.coder.errors(measures.mixes(counts)) > self.coder.threshold
        thresholds = measures.thresholds(usual, is_strange)
        return Comparison(usual, thresholds, is_strange, (counts / thresholds).max(axis=1))

    def check(self, measures: Measures) -> None:
        history, ranges = self.history, self.ranges
        history.peaks.table(measures.names)
        history.sample.table(measures.names)
        check_distinct("host", ranges.hosts)
        if ranges.usual.shape != (len(ranges.hosts), len(measures.names)):
            raise ValueError("each host has a range for each measure")
        check_within(history.period_s, least=1)
        check_within(ranges.usual, history.peaks.counts, history.sample.counts, least=0, most=2**63)
        if coder := self.coder:
            check_layers(len(measures.ratios), coder.encoders + coder.decoders)
            check_within(coder.centre, coder.code_range, coder.threshold)
            coder.repair(measures.mixes(np.ones((1, len(measures.names))))[0])


def fit_profile(
    history: History, measures: Measures, is_member: Callable[[str], bool], train: Trainer | None
) -> Profile:
    """Only members of the site get ranges of their own. Without `train`, it is still learning."""
    ranges = fit_ranges(history, measures, is_member)
    if train is None:
        return Profile(history, ranges, None, ())
    peaks, sample = history.peaks.table(measures.names), history.sample.table(measures.names)
    bursts = peaks.filter(exceeds(peaks, ranges, measures), pl.col("host") != SITE)

    # Forged sources come and go, and an attack is in its host's bursts.
    calm = sample.join(bursts, on=["host", "period"], how="anti", maintain_order="left")
    habits = calm.filter(pl.col("host").is_in(regular_hosts(peaks).implode()))
    windows = next(rows for rows in (habits, calm, sample) if len(rows))
    coder = train(windows.select(measures.names).to_numpy(), measures)
    return Profile(history, ranges, coder, tuple(bursts["host"].unique().sort()))


def as_belief(excess: Floats) -> Floats:
    """A half at the threshold."""
    return excess / (1 + excess)
