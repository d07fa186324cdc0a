"""What can be chosen. `FLBSClassifier` says what each setting means."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from skyshrike.optimisers.lion import EVALUATIONS_PER_GENERATION


@dataclass(frozen=True)
class Settings:
    clusters: Annotated[int, Meta(ge=1, le=4096)] = 128
    clustering: Literal["fuzzy", "k-means"] = "fuzzy"
    splitting: bool = True
    fuzzifier: Annotated[float, Meta(gt=1, le=10)] = 1.5
    nearest: Annotated[int, Meta(ge=0, le=4096)] = 2
    logged: bool = True
    categories: Literal["one-hot", "codes"] = "one-hot"
    pooled: bool = True
    tuning: Literal["weights", "moments"] = "weights"
    optimiser: str = "lion"
    budget: int = 60 * EVALUATIONS_PER_GENERATION


PAPER = Settings(
    clusters=2,
    splitting=False,
    fuzzifier=2.0,
    nearest=0,
    logged=False,
    categories="codes",
    pooled=False,
    tuning="moments",
    budget=20 * EVALUATIONS_PER_GENERATION,
)
