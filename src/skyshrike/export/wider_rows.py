"""The rows that `example.c` takes besides those of the model's features alone."""

from typing import NamedTuple

from skyshrike.methods.model import Model
from skyshrike.tables.label_columns import is_label_name
from skyshrike.words import listed

LONGEST_NAME = 40  # in a message


class WiderRow(NamedTuple):
    marks: list[int]  # 1 for each cell that is a feature
    skipped: str  # the other cells' columns, for a message


def wider_rows(model: Model) -> list[WiderRow]:
    """The training table's rows: whole, without the label, and without its twins too.

    Whoever cuts a table to its features need not know which of them `train` dropped.
    """
    whole, features = list(model.card.columns), model.schema.names
    unlabelled = [name for name in whole if name != model.card.label]
    measured = [name for name in unlabelled if not is_label_name(name)]
    by_width = {len(names): names for names in (whole, unlabelled, measured)}
    return [_row(names, features) for width, names in by_width.items() if width > len(features)]


def _row(names: list[str], features: list[str]) -> WiderRow:
    awaited, marks, skipped = features[::-1], [], []
    for name in names:  # of columns that share a name, the first is the feature
        marks.append(int(awaited[-1:] == [name]))
        if marks[-1]:
            awaited.pop()
        else:
            skipped.append(name[:LONGEST_NAME])
    return WiderRow(marks, listed(skipped, most=8))
