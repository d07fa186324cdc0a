"""What a reproduction yields: sections, rows of figures beside published ones, and notes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from textwrap import wrap
from typing import Any

from skyshrike.research.contenders import Facts
from skyshrike.research.metrics import Confusion
from skyshrike.research.text import NOTHING, as_printed, percent
from skyshrike.research.trials import Trial

WIDTH = 100
NAME_WIDTH = 40
COLUMNS = {
    "runs": 5,
    "accuracy": 10,
    "published": 11,
    "macro F1": 10,
    "detected": 10,
    "false alarms": 14,
}
TABULATED = ("accuracy", "macro_f1", "detection_rate", "false_alarm_rate")
# Given only beside a published figure.
ON_REQUEST: dict[str, Callable[[Confusion], float]] = {
    "one_vs_rest_accuracy": lambda confusion: confusion.one_vs_rest_accuracy,
    "macro_precision": lambda confusion: confusion.macro(confusion.precision),
    "macro_recall": lambda confusion: confusion.macro(confusion.recall),
    "macro_jaccard": lambda confusion: confusion.macro(confusion.jaccard),
    "drone_precision": lambda confusion: confusion.precision[confusion.classes.index("drone")],
    "drone_f1": lambda confusion: confusion.f1[confusion.classes.index("drone")],
}
SHARES = ("accuracy", "fidelity", "precision", "recall", "f1", "jaccard")  # as names end
SPELLINGS = {
    "one vs rest": "one-vs-rest",
    "f1": "F1",
    "jaccard": "Jaccard",
    "us per row": "µs a row",
}


@dataclass(frozen=True)
class Section:
    title: str
    test_rows_in_training: float  # as a share
    scores_training_rows: bool

    def lines(self) -> list[str]:
        if self.scores_training_rows:
            caveat = ["SCORES TRAINING ROWS: these figures say nothing of new traffic."]
        elif self.test_rows_in_training:
            share = percent(self.test_rows_in_training)
            caveat = [f"DUPLICATES CROSS: {share} of the test rows also stand in training."]
        else:
            caveat = []
        return ["", self.title, *caveat, _line("", COLUMNS)]


@dataclass(frozen=True)
class Row:
    name: str
    runs: int  # 0 where the published figures are only quoted
    ours: Facts  # means
    published: Facts

    def lines(self) -> list[str]:
        cells = [
            str(self.runs or NOTHING),
            percent(self.ours.get("accuracy"), 3),
            as_printed(self.published.get("accuracy")),
            *(percent(self.ours.get(key)) for key in TABULATED[1:]),
        ]
        others = [key for key in self.ours if key not in {*TABULATED, "fit_s", "predict_s"}]
        others += [key for key in self.published if key != "accuracy" and key not in others]
        return [_line(self.name, cells), *_indented("; ".join(map(self._remark, others)))]

    def _remark(self, key: str) -> str:
        name = key.replace("_", " ")
        for plain, proper in SPELLINGS.items():
            name = name.replace(plain, proper)
        text = percent if key.endswith(SHARES) else "{:.3g}".format
        ours = f" {text(self.ours[key])}" if key in self.ours else ""
        published = f" (published {text(self.published[key])})" if key in self.published else ""
        return name + ours + published


@dataclass(frozen=True)
class Note:
    text: str

    def lines(self) -> list[str]:
        return wrap(self.text, WIDTH)


Finding = Section | Row | Note


def averaged(name: str, trials: Sequence[Trial], **figures: float | None) -> Row:
    """`figures` are the published ones."""
    published = {key: figure for key, figure in figures.items() if figure is not None}
    requested = [key for key in published if key in ON_REQUEST]
    each = [
        trial.figures | {key: ON_REQUEST[key](trial.confusion) for key in requested}
        for trial in trials
    ]
    ours = {key: fmean(run[key] for run in each if key in run) for key in each[0]}
    return Row(name, len(trials), ours, published)


def quoted(name: str, **published: float) -> Row:
    return Row(f"{name} (not rerun)", 0, {}, published)


def as_document(findings: Iterable[Finding]) -> dict[str, Any]:
    """Each row under its section, and the notes together."""
    sections: list[dict[str, Any]] = []
    notes = []
    for finding in findings:
        match finding:
            case Section():
                sections.append(asdict(finding) | {"rows": []})
            case Row():
                sections[-1]["rows"].append(asdict(finding))
            case Note():
                notes.append(finding.text)
    return {"sections": sections, "notes": notes}


def _line(name: str, cells: Iterable[str]) -> str:
    return name.ljust(NAME_WIDTH) + "".join(map(str.rjust, cells, COLUMNS.values()))


def _indented(text: str) -> list[str]:
    return wrap(text, WIDTH, initial_indent="    ", subsequent_indent="    ")
