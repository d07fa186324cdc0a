"""A trained model, whatever its method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Floats
from skyshrike.methods.attribution import ORDERS, Verdict, attribute
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema
from skyshrike.methods.threads import in_parallel

BLOCK_ROWS = 4096  # so that a predictor's work stays in the processor's cache


@dataclass(frozen=True)
class Card:
    """What a model is for, and how it was made."""

    method: str
    role: str = "classifier"
    features_version: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    task: str | None = None  # "binary" or "category", where `train` made the classes
    label: str | None = None  # the column that they came from
    columns: tuple[str, ...] = ()  # all of that table's, in order


@dataclass(frozen=True)
class Model:
    """A trained model of any method: an estimator's `model_`, or what `load_model` returns.

    A table is a Polars or pandas frame, whose columns are matched by name, or an array or a list
    of rows, matched by position. An unusable one raises InputError.

    Attributes
    ----------
    card : its `method` and `role`, and the `settings` and `seed` that made it.
    schema : the `names` of the columns that it reads, and the `classes` that it gives.
    """

    card: Card
    schema: Schema
    predictor: Predictor
    typical: Floats  # [class, feature]; what an explanation compares a row with

    def beliefs(self, table: Any) -> Floats:
        """Each row's belief in each of `schema.classes`. A row's beliefs sum to 1."""
        if (few := self.schema.few_rows(table)) is not None:
            return np.asarray(self.predictor.beliefs(few), np.float64)
        columns = self.schema.by_column(table)
        beliefs = np.empty((len(columns[0]), len(self.schema.classes)))

        def fill(first: int) -> None:
            block = slice(first, first + BLOCK_ROWS)
            rows = np.array([column[block] for column in columns]).T.copy()
            beliefs[block] = self.predictor.beliefs(rows)

        in_parallel(fill, range(0, len(beliefs), BLOCK_ROWS))
        return beliefs

    def predict(self, table: Any) -> np.ndarray:
        """Each row's most believed class."""
        return np.array(self.schema.classes)[self.beliefs(table).argmax(axis=1)]

    def describe(self) -> list[str]:
        """Lines of text: its rules where it has them, else its shape."""
        return self.predictor.describe(self.schema)

    def explain(self, row: Any, orders: int = ORDERS) -> Verdict:
        """The causes of the verdict on one row: a sequence of values, or a frame of one row.

        The features are tried in so many `orders`, each also in reverse. Fewer are quicker and
        less exact.
        """
        rows = self.schema.rows(row if hasattr(row, "columns") or np.ndim(row) == 2 else [row])
        if len(rows) != 1:
            raise InputError(f"explain takes one row, not {len(rows)}")
        return attribute(self.predictor, self.schema, self.typical, rows[0], orders)
