"""What the papers' protocols run on: the data, the scale, and the count of fits done."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from skyshrike.research.contenders import Contender, Inspection, ours
from skyshrike.research.dataset import Dataset
from skyshrike.research.papers.findings import Finding, Row, Section, averaged
from skyshrike.research.splits import Split
from skyshrike.research.trials import Trial, run_trial

QUICK_ROWS = 600
QUICK_NET: dict[str, Any] = {
    "budget": 2,
    "population": 2,
    "trial_epochs": 1,
    "widest": 16,
    "widths": (16,),
    "pretraining_epochs": 1,
    "epochs": 20,
    "learning_rate": 0.01,
}

T = TypeVar("T")


@dataclass
class Bench:
    folder: Path
    is_quick: bool
    progress: tuple[float, float | None, str] = (0, None, "")  # of the row at hand

    def either(self, full: T, quick: T) -> T:
        return quick if self.is_quick else full

    def scaled(self, data: Dataset) -> Dataset:
        return data.sample(QUICK_ROWS) if self.is_quick else data

    def forms(
        self, method: str, quick: Mapping[str, Any], inspect: Inspection | None = None
    ) -> Callable[..., Contender]:
        """Makes a contender from a name and settings, on top of `quick` in the quick form."""

        def form(name: str, **settings: Any) -> Contender:
            return ours(method, name, inspect, **{**self.either({}, quick), **settings})

        return form

    def trials(self, contender: Contender, data: Dataset, splits: Sequence[Split]) -> list[Trial]:
        trials = []
        for done, split in enumerate(splits):
            self.progress = done, len(splits), contender.name
            trials.append(run_trial(contender, data, split))
        return trials

    def row(
        self, contender: Contender, data: Dataset, splits: Sequence[Split], **published: float
    ) -> Row:
        return averaged(contender.name, self.trials(contender, data, splits), **published)


@dataclass(frozen=True)
class Paper:
    citation: str
    duration: str  # of the full form, on two cores
    reproduce: Callable[[Bench], Iterator[Finding]]


def section(title: str, data: Dataset, splits: Sequence[Split]) -> Section:
    """Its caveats are measured from the splits, so none can be forgotten."""
    return Section(
        title,
        test_rows_in_training=fmean(data.seen(split) / len(split.test) for split in splits),
        scores_training_rows=any(np.isin(split.test, split.train).any() for split in splits),
    )
