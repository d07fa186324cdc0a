"""The settings of `dbn-rules`, and its two presets."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from skyshrike.methods.nets.settings import Count, Positive, Rate, Width


@dataclass(frozen=True)
class Settings:
    # The network's inputs
    logged: bool = True
    one_hot: bool = True
    steps: Annotated[int, Meta(ge=0, le=256)] = 0
    # The deep belief network
    dbn_layers: Annotated[int, Meta(ge=2, le=8)] = 3
    narrowing: Count = 7
    widest: Width = 128
    optimiser: str = "particle-swarm"
    budget: Count = 0
    pretraining_epochs: Count = 5
    # The dense classifier
    hidden_layers: Annotated[int, Meta(ge=1, le=4)] = 1
    hidden_units: Width = 32
    epochs: Positive = 80
    learning_rate: Rate = 0.01
    anneal: bool = True
    fine_tune: bool = True
    standardise: bool = True
    # The rules
    class_means: bool = True
    read_codes: bool = False
    true_means: bool = False
    max_rules: Annotated[int, Meta(ge=1, le=4096)] = 64
    depth: Annotated[int, Meta(ge=1, le=64)] = 64
    leaf_rows: Positive = 2


PAPER = Settings(
    logged=False,
    one_hot=False,
    widest=4096,
    pretraining_epochs=100,
    epochs=20,
    anneal=False,
    fine_tune=False,
    standardise=False,
    class_means=False,
    read_codes=True,
    true_means=True,
    max_rules=256,
    depth=8,
    leaf_rows=5,
)
