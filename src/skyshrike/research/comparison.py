"""Several contenders on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any

import polars as pl

from skyshrike.research.contenders import Contender, failure_text
from skyshrike.research.design import Design
from skyshrike.research.evaluation import class_figures
from skyshrike.research.intervals import Headlines, flattened, mean_headlines
from skyshrike.research.splits import Split
from skyshrike.research.text import TITLES, aligned, percent, span
from skyshrike.research.trials import Trial, run_trial


@dataclass
class Comparison:
    """A contender has results only once it has finished every split, so all are comparable."""

    design: Design
    contenders: Sequence[Contender]
    results: dict[str, list[Trial]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    _finished_trials: int = 0
    _stage: str = ""

    def run(self) -> Iterator[str]:
        """Yield each contender's name as it finishes or fails."""
        for number, contender in enumerate(self.contenders):
            self._finished_trials = number * len(self.design.splits)
            try:
                trials = [self._trial(contender, split) for split in self.design.splits]
                self.results[contender.name] = trials
            except (Exception, SystemExit) as error:  # a user's classifier may do anything
                self.failures[contender.name] = failure_text(error)
            yield contender.name

    def progress(self) -> tuple[float, float, str]:
        return self._finished_trials, len(self.contenders) * len(self.design.splits), self._stage

    def to_dict(self) -> dict[str, Any]:
        methods = {
            name: {
                **flattened(self._headlines(trials)),
                **_median_times(trials),
                "runs": [_run(trial) for trial in trials],
            }
            for name, trials in self.results.items()
        }
        return self.design.to_dict() | {"methods": methods, "failures": self.failures}

    def lines(self) -> list[str]:
        """The most accurate first."""
        figures = {name: self._headlines(trials) for name, trials in self.results.items()}
        shown = [key for key, estimate in next(iter(figures.values())).items() if estimate]
        rows = [["method", *(TITLES[key] for key in shown), "fit s", "predict s"]]
        for name in sorted(figures, key=lambda name: -_mean_accuracy(self.results[name])):
            estimates = [figures[name][key] for key in shown]
            fit_s, predict_s = _median_times(self.results[name]).values()
            values = [percent(one.value if one else None) for one in estimates]
            rows.append([name, *values, f"{fit_s:.2f}", f"{predict_s:.3f}"])
            rows.append(
                ["  95% interval", *(span(one) if one else "" for one in estimates), "", ""]
            )
        failures = [[name, f"failed: {reason}"] for name, reason in self.failures.items()]
        return [*self.design.lines(), "", *aligned(rows), *aligned(failures, left=2)]

    def predictions(self) -> pl.DataFrame:
        """A row for each seed and test row, and a column for each contender."""
        return pl.concat(
            pl.DataFrame(
                {
                    "seed": split.seed,
                    "row": split.test - self.design.first_test_row,
                    "label": self.design.data.labels[split.test],
                    **{name: trials[at].predictions for name, trials in self.results.items()},
                }
            )
            for at, split in enumerate(self.design.splits)
        )

    def _trial(self, contender: Contender, split: Split) -> Trial:
        self._stage = f"{contender.name}, seed {split.seed}"
        trial = run_trial(contender, self.design.data, split)
        self._finished_trials += 1
        return trial

    def _headlines(self, trials: Sequence[Trial]) -> Headlines:
        confusions = [trial.confusion for trial in trials]
        return mean_headlines(confusions, self.design.overlap_correction)


def _mean_accuracy(trials: Sequence[Trial]) -> float:
    return fmean(trial.confusion.accuracy for trial in trials)


def _median_times(trials: Sequence[Trial]) -> dict[str, float]:
    """Not the mean: the first fit may also compile."""
    return {
        "fit_s": median(trial.fit_s for trial in trials),
        "predict_s": median(trial.predict_s for trial in trials),
    }


def _run(trial: Trial) -> dict[str, Any]:
    return {
        "seed": trial.split.seed,
        **trial.figures,
        "classes": class_figures(trial.confusion),
        "confusion": trial.confusion.counts.tolist(),
    }
