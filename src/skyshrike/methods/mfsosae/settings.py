"""MFSOSAE-ID's settings, its presets and what its search turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2
from typing import Annotated, Self

from msgspec import Meta

from skyshrike.methods.nets.settings import Count, Dial, NetSettings


@dataclass(frozen=True, kw_only=True)
class Settings(NetSettings):
    selector: str  # the optimiser that selects features
    selection_budget: Count  # 0 keeps every feature
    kept_share: Annotated[float, Meta(ge=0, le=1)]  # of the features; 0 leaves it to the moths
    warm_start: bool  # one moth starts at the features that a tree finds most useful
    tune_batch: bool

    def dials(self) -> list[Dial]:
        return [Dial(self.batch, 64, 512), self.rate_dial(), *self.width_dials(self.widths)]

    def turned_to(self, values: Sequence[float]) -> Self:
        batch, learning_rate, *widths = values
        return replace(
            self,
            batch=2 ** round(log2(batch)) if self.tune_batch else self.batch,
            learning_rate=learning_rate,
            widths=tuple(map(round, widths)),
        )


PAPER = Settings(
    selector="moth-search",
    selection_budget=1000,
    kept_share=0.0,
    warm_start=False,
    optimiser="firefly",
    budget=100,
    population=10,
    head_start=0.0,
    trial_epochs=20,
    trial_rows=20_000,
    widest=256,
    tune_batch=True,
    widths=(128, 64, 32),
    logged=False,
    steps=0,
    pretraining_epochs=10,
    epochs=100,
    least_steps=1,
    patience=10,
    batch=256,
    learning_rate=0.001,
    anneal=False,
)

DEFAULT = replace(
    PAPER,
    selection_budget=120,
    kept_share=0.5,
    warm_start=True,
    budget=12,
    population=4,
    head_start=1.0,
    trial_epochs=6,
    widest=128,
    tune_batch=False,
    logged=True,
    steps=48,
    pretraining_epochs=2,
    epochs=15,
    least_steps=16,
    patience=0,
    learning_rate=0.004,
    anneal=True,
)
