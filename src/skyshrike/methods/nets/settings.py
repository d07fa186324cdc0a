"""The settings that every tuned net has, and how a point of a search stands for them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from msgspec import Meta

NARROWEST = 16

Count = Annotated[int, Meta(ge=0, le=1_000_000)]
Positive = Annotated[int, Meta(ge=1, le=1_000_000)]
Rate = Annotated[float, Meta(gt=0, le=1)]
Width = Annotated[int, Meta(ge=1, le=4096)]


class Dial(NamedTuple):
    """One coordinate of a search."""

    start: float
    low: float
    high: float
    is_logarithmic: bool = True

    def value(self, position: float) -> float:
        if self.is_logarithmic:
            return float(self.low * (self.high / self.low) ** position)
        return float(self.low + (self.high - self.low) * position)

    @property
    def start_position(self) -> float:
        points = [self.start, self.low, self.high]
        start, *ends = np.log(points) if self.is_logarithmic else points
        return float(np.interp(start, ends, [0, 1]))


@dataclass(frozen=True, kw_only=True)
class NetSettings(ABC):
    optimiser: str
    budget: Count
    population: Annotated[int, Meta(ge=2, le=1000)]
    head_start: Annotated[float, Meta(ge=0, le=100)]  # of the given settings, in standard errors
    trial_epochs: Positive
    trial_rows: Annotated[int, Meta(ge=1)]
    widest: Annotated[int, Meta(ge=NARROWEST, le=4096)]
    widths: Annotated[tuple[Width, ...], Meta(min_length=1, max_length=8)]
    logged: bool
    steps: Annotated[int, Meta(ge=0, le=256)]
    pretraining_epochs: Count
    epochs: Positive
    least_steps: Annotated[int, Meta(ge=1, le=10_000)]
    patience: Count
    batch: Annotated[int, Meta(ge=2, le=4096)]
    learning_rate: Rate
    anneal: bool

    @abstractmethod
    def dials(self) -> list[Dial]: ...

    @abstractmethod
    def turned_to(self, values: Sequence[float]) -> Self:
        """These settings with a value for each of `dials`."""

    def width_dials(self, widths: Sequence[int]) -> list[Dial]:
        return [Dial(width, NARROWEST, self.widest) for width in widths]

    def rate_dial(self) -> Dial:
        return Dial(self.learning_rate, 1e-4, 1e-2)
