"""The trained deep belief network, which reduces a row to a few codes."""

from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.encoding import Encoding
from skyshrike.methods.nets.layers import Layer, activations, check_layers, sigmoid
from skyshrike.methods.schema import Column, Schema


@dataclass(frozen=True)
class Coder:
    encoding: Encoding
    layers: tuple[Layer, ...]

    @property
    def widths(self) -> list[int]:
        return [self.encoding.width, *(layer.width for layer in self.layers)]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"code_{at + 1}") for at in range(self.widths[-1]))

    def __call__(self, rows: Floats) -> np.ndarray:
        # The last bits of a matrix product depend on the batch, and a threshold would notice.
        precise = activations(self.layers, sigmoid, self.encoding(rows).astype(np.float64))[-1]
        return precise.astype(np.float32)

    def check(self, schema: Schema) -> None:
        self.encoding.check(schema)
        check_layers(self.encoding.width, self.layers)
