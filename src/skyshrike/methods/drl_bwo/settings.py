"""DRL-BWO's settings, its presets and what its search turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

from msgspec import Meta

from skyshrike.methods.nets.settings import Dial, NetSettings, Rate


@dataclass(frozen=True, kw_only=True)
class Settings(NetSettings):
    reinforce: bool
    pretraining_rate: Rate
    momentum: Annotated[float, Meta(ge=0, lt=1)]
    tune_depth: bool  # the search may add a layer to `widths`

    def dials(self) -> list[Dial]:
        return [
            Dial(0, 0, self.tune_depth, is_logarithmic=False),
            Dial(self.pretraining_rate, 0.001, 0.1),
            Dial(self.momentum, 0, 0.9, is_logarithmic=False),
            self.rate_dial(),
            *self.width_dials([*self.widths, self.widths[-1]]),
        ]

    def turned_to(self, values: Sequence[float]) -> Self:
        added_layers, pretraining_rate, momentum, learning_rate, *widths = values
        return replace(
            self,
            widths=tuple(map(round, widths[: len(self.widths) + round(added_layers)])),
            pretraining_rate=pretraining_rate,
            momentum=momentum,
            learning_rate=learning_rate,
        )


PAPER = Settings(
    optimiser="black-widow",
    budget=200,
    population=10,
    head_start=0.0,
    trial_epochs=20,
    trial_rows=20_000,
    widest=256,
    tune_depth=True,
    widths=(128, 64),
    reinforce=True,
    logged=False,
    steps=0,
    pretraining_epochs=10,
    pretraining_rate=0.1,
    momentum=0.2,
    epochs=500,
    least_steps=1,
    patience=20,
    batch=128,
    learning_rate=0.001,
    anneal=False,
)

DEFAULT = replace(
    PAPER,
    budget=18,
    population=4,
    head_start=1.0,
    trial_epochs=10,
    widest=64,
    tune_depth=False,
    widths=(64, 32),
    logged=True,
    pretraining_epochs=2,
    epochs=40,
    least_steps=64,
    patience=0,
    learning_rate=0.005,
    anneal=True,
)
