"""Gradient-boosted trees, kept as LightGBM's own text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from lightgbm import Booster
from lightgbm.basic import LightGBMError

from skyshrike.methods.arrays import Floats
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema

LISTED_FEATURES = 15


@dataclass(frozen=True)
class BoostedTrees(Predictor):
    text: np.ndarray  # bytes

    @cached_property
    def booster(self) -> Booster:
        return Booster(model_str=self.text.tobytes().decode())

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
        try:
            if self.booster.num_feature() != len(schema.columns):
                raise ValueError("the trees read other features")
        except LightGBMError as error:
            raise ValueError(error) from error
