"""The settings of `dbn-rules`, and its two presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    logged: bool = True
    one_hot: bool = True
    distinct: bool = True
    dbn_layers: int = 3
    narrowing: int = 7
    max_width: int = 128
    optimiser: str = "particle-swarm"
    budget: int = 0
    pretrain_epochs: int = 5
    fine_tune: bool = True
    hidden_layers: int = 1
    hidden_units: int = 32
    epochs: int = 20
    least_steps: int = 2000
    learning_rate: float = 0.01
    annealed: bool = True
    class_means: bool = True
    read_codes: bool = False
    true_means: bool = False
    max_rules: int = 64
    depth: int = 16
    leaf_rows: int = 2


PAPER = Settings(
    logged=False,
    one_hot=False,
    distinct=False,
    max_width=4096,
    pretrain_epochs=100,
    fine_tune=False,
    least_steps=0,
    annealed=False,
    class_means=False,
    read_codes=True,
    true_means=True,
    max_rules=256,
    depth=8,
    leaf_rows=5,
)
