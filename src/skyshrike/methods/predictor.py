"""The light half of a method: arrays, and how to get beliefs from them."""

from abc import ABC, abstractmethod

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.labels import is_normal
from skyshrike.methods.schema import Schema

UNKNOWN = "unknown"  # the class of a row that is strange, but like no known attack


class Predictor(ABC):
    """A frozen dataclass of arrays, plain values, tuples and other such dataclasses.

    The model file stores it field by field. It imports no training library.
    """

    @abstractmethod
    def beliefs(self, rows: Floats) -> Floats:
        """Give [row, class], each row summing to 1 and independent of the other rows."""

    @abstractmethod
    def describe(self, schema: Schema) -> list[str]:
        """The model for a person: its rules where it has them, else its shape."""

    def trace(self, row: Floats, schema: Schema) -> list[str]:
        """The rules that fire on one row, where the model has rules."""
        return []

    def promise(self) -> str | None:
        """What to expect of it, in a line, where training measured that."""
        return None

    def proofs(self, rows: Floats) -> Floats:
        """How much of an incident each of these flagged rows is; it takes 1 to report one."""
        return np.ones(len(rows))

    def normal_classes(self, schema: Schema) -> list[int]:
        """The positions of those that are no attack."""
        return [at for at, name in enumerate(schema.classes) if is_normal(name)]

    def check(self, schema: Schema) -> None:  # noqa: B027
        """Raise ValueError if a kernel would read out of bounds: a file may hold anything."""
