"""Gradient-boosted trees, kept as LightGBM's own text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.boosted.backend import lightgbm
from skyshrike.methods.boosted.text import rewritten
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema

LISTED_FEATURES = 15


@dataclass(frozen=True)
class BoostedTrees(Predictor):
    text: np.ndarray  # bytes
    features: int
    classes: int

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(
            model_str=rewritten(self.text.tobytes().decode(), self.features, self.classes)
        )

    def beliefs(self, rows: Floats) -> Floats:
        beliefs = np.asarray(self.booster.predict(rows))
        return beliefs if beliefs.ndim == 2 else np.column_stack([1 - beliefs, beliefs])

    def describe(self, schema: Schema) -> list[str]:
        gains = self.booster.feature_importance("gain")
        strongest = [at for at in np.argsort(-gains)[:LISTED_FEATURES] if gains[at]]
        return [
            f"{self.booster.num_trees()} trees. Each feature's share of their gain:",
            *(f"  {gains[at] / gains.sum():5.1%}  {schema.names[at]}" for at in strongest),
        ]

    def check(self, schema: Schema) -> None:
        if (self.features, self.classes) != (len(schema.columns), len(schema.classes)):
            raise ValueError("the trees were grown on another table")
