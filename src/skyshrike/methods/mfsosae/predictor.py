"""The encoders of a stacked autoencoder under a softmax layer, reading the selected features."""

from dataclasses import dataclass

from skyshrike.methods.nets.layers import Activation, relu
from skyshrike.methods.nets.predictor import Net
from skyshrike.methods.schema import Schema


@dataclass(frozen=True)
class Autoencoder(Net):
    @property
    def activation(self) -> Activation:
        return relu

    def describe(self, schema: Schema) -> list[str]:
        selected = self.encoding.columns
        return [
            f"A stacked autoencoder: {self.shape()}.",
            f"Features selected, {len(selected)} of {len(schema.columns)}:",
            *(f"  {schema.columns[at].name}" for at in selected),
        ]
