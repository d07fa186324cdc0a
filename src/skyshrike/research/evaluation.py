"""How well a trained model does on a labelled table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.labels import is_normal
from skyshrike.methods.predictor import UNKNOWN
from skyshrike.research.intervals import Headlines, flattened, headlines
from skyshrike.research.metrics import Confusion, tally
from skyshrike.research.text import TITLES, aligned, percent, span
from skyshrike.words import counted, listed

CLASS_FIGURES = ("precision", "recall", "f1", "false_positive_rate")


class Unknown(NamedTuple):
    rows: int
    accuracy_if_named: float  # with each given its likeliest attack class

    def __str__(self) -> str:
        return (
            f"{counted(self.rows, 'row')} called unknown, which counts as detected but wrong."
            f" With each given its likeliest attack, accuracy is {percent(self.accuracy_if_named)}."
        )


@dataclass(frozen=True)
class Evaluation:
    """
    >>> beliefs = np.array([[0.9, 0.1], [0.2, 0.8]])
    >>> Evaluation(np.array(["dos", "worm"]), beliefs, ("dos", "normal")).confusion.accuracy
    0.5
    """

    labels: np.ndarray  # text
    beliefs: Floats  # [row, known class]
    known: tuple[str, ...]  # the model's classes

    @cached_property
    def confusion(self) -> Confusion:
        return tally(self.labels, np.array(self.known)[self.beliefs.argmax(axis=1)], self.known)

    @cached_property
    def headlines(self) -> Headlines:
        return headlines(self.confusion)

    @cached_property
    def unknown(self) -> Unknown | None:
        """None unless the model can answer `unknown` and the table has no such class."""
        if UNKNOWN not in self.known or UNKNOWN in self.labels:
            return None
        known = np.array(self.known)
        given = known[self.beliefs.argmax(axis=1)]
        is_unknown = given == UNKNOWN
        is_attack = [name != UNKNOWN and not is_normal(name) for name in self.known]
        given[is_unknown] = known[np.where(is_attack, self.beliefs[is_unknown], -1).argmax(axis=1)]
        return Unknown(int(is_unknown.sum()), float(np.mean(given == self.labels)))

    @property
    def unseen(self) -> list[str]:
        return [name for name in self.confusion.classes if name not in self.known]

    @property
    def warnings(self) -> list[str]:
        if not self.unseen:
            return []
        rows = counted(int(np.isin(self.labels, self.unseen).sum()), "row")
        return [f"the model never saw {listed(self.unseen)}; that makes {rows} wrong"]

    @property
    def bases(self) -> dict[str, str]:
        """What each headline is a share of."""
        confusion = self.confusion
        return {
            "accuracy": "{:,} of {:,} rows".format(*confusion.correct),
            "macro_f1": "each class counts alike",
            "detection_rate": "{:,} of {:,} rows that are not normal".format(*confusion.detections),
            "false_alarm_rate": "{:,} of {:,} normal rows".format(*confusion.false_alarms),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            **flattened(self.headlines),
            "rows": self.confusion.rows,
            "classes": class_figures(self.confusion),
            "confusion": self.confusion.counts.tolist(),
            "unseen_classes": self.unseen,
            "unknown": self.unknown and self.unknown._asdict(),
        }

    def lines(self) -> list[str]:
        headlines = self._headline_lines()
        if self.unknown and self.unknown.rows:
            headlines.append(str(self.unknown))
        return [*headlines, "", *self._class_lines(), "", *self._confusion_lines()]

    def _headline_lines(self) -> list[str]:
        found = {name: estimate for name, estimate in self.headlines.items() if estimate}
        lines = aligned([[TITLES[name], percent(found[name].value)] for name in found])
        return [
            f"{line}  (95% interval {span(estimate)})  {self.bases[name]}"
            for line, (name, estimate) in zip(lines, found.items(), strict=True)
        ]

    def _class_lines(self) -> list[str]:
        rows = [
            [name, f"{figures['rows']:,}", *(percent(figures[key]) for key in CLASS_FIGURES)]
            for name, figures in class_figures(self.confusion).items()
        ]
        return aligned([["class", "rows", *(TITLES[key] for key in CLASS_FIGURES)], *rows])

    def _confusion_lines(self) -> list[str]:
        classes, counts = self.confusion.classes, self.confusion.counts
        rows = [[name, *(f"{count:,}" for count in counts[at])] for at, name in enumerate(classes)]
        return aligned([["true \\ predicted", *classes], *rows])


def class_figures(confusion: Confusion) -> dict[str, dict[str, float]]:
    """By class, in the order of the matrix's rows and columns."""
    columns = {"rows": confusion.support} | {key: getattr(confusion, key) for key in CLASS_FIGURES}
    return {
        name: {key: column[at].item() for key, column in columns.items()}
        for at, name in enumerate(confusion.classes)
    }
