"""Figures and tables as plain text."""

from collections.abc import Sequence

from rich.cells import cell_len

from skyshrike.research.intervals import Estimate
from skyshrike.sinks.plain import printable

NOTHING = "-"
TITLES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "detection_rate": "detected",
    "false_alarm_rate": "false alarms",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "false_positive_rate": "false positives",
}


def percent(share: float | None, decimals: int = 2) -> str:
    """Rounding never turns a few mistakes into none.

    >>> percent(0.5), percent(0.99999), percent(0.00001), percent(None)
    ('50.00%', '>99.99%', '<0.01%', '-')
    """
    if share is None:
        return NOTHING
    least = 10 ** -(decimals + 2)
    if 0 < share < least:
        return f"<{least:.{decimals}%}"
    return f">{1 - least:.{decimals}%}" if 1 - least < share < 1 else f"{share:.{decimals}%}"


def as_printed(share: float | None) -> str:
    """Someone else's figure, with no digit added or lost.

    >>> as_printed(0.99125), as_printed(0.87)
    ('99.125%', '87%')
    """
    return NOTHING if share is None else f"{100 * share:g}%"


def span(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.2f}-{100 * estimate.high:.2f}"


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """A line for each row. The first `left` columns are words, and the others numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - cell_len(cell))
        return cell + space if at < left else space + cell

    return ["  ".join(padded(*pair) for pair in enumerate(row)).rstrip() for row in cells]
