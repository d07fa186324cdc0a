"""A trained net behind its preprocessing, on NumPy alone."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.kernels.jit import inline, kernel
from skyshrike.methods.arrays import Floats, Integers, as_floats
from skyshrike.methods.encoding import Encoding
from skyshrike.methods.nets.layers import Activation, Layer, check_layers, logits, softmax
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema
from skyshrike.words import counted

# Rows are multiplied in tiles of one shape, since BLAS rounds differently for different shapes.
# In a taller tile, OpenBLAS's AVX2 kernel also rounds a row by its place.
TILE_ROWS = 8


@dataclass(frozen=True)
class Net(Predictor):
    encoding: Encoding
    layers: tuple[Layer, ...]  # the last has a unit for each class

    @property
    @abstractmethod
    def activation(self) -> Activation: ...

    def beliefs(self, rows: Floats) -> Floats:
        scores = logits(self.layers[1:], self.activation, self.activation(self._first_sums(rows)))
        return softmax(scores.reshape(-1, scores.shape[-1])[: len(rows)])

    def shape(self) -> str:
        widths = "-".join(str(layer.width) for layer in self.layers[:-1])
        inputs, classes = counted(self.encoding.width, "input"), self.layers[-1].width
        return f"{inputs}, hidden layers of {widths} units, and a softmax over {classes} classes"

    def check(self, schema: Schema) -> None:
        self.encoding.check(schema)
        check_layers(self.encoding.width, self.layers)

    def _first_sums(self, rows: Floats) -> np.ndarray:
        """`layers[0](encoding(rows))` as [tile, row, unit], without the many inputs of 0 or 1."""
        encoding, (weights, bias) = self.encoding, self.layers[0]
        tiles, count = -(-len(rows) // TILE_ROWS), len(encoding.scaled)
        scaled = np.zeros((tiles * TILE_ROWS, count), np.float32)
        encoding.write_scaled(rows, scaled)
        sums = Layer(weights[:count], bias)(scaled.reshape(tiles, TILE_ROWS, count))
        by_row = sums.reshape(-1, len(bias))
        _add_categories(as_floats(rows), encoding.one_hot, encoding.block_starts, weights, by_row)
        _add_steps(scaled[: len(rows)], encoding.thresholds, self._stairs, by_row)
        return sums

    @cached_property
    def _stairs(self) -> np.ndarray:
        """[scaled column, step, unit]: the first layer's weights, summed up to that step."""
        thresholds, first = self.encoding.thresholds, self.layers[0]
        weights = np.zeros((*thresholds.shape, first.width), np.float32)
        weights[np.isfinite(thresholds)] = first.weights[self.encoding.block_starts[-1] :]
        return weights.cumsum(axis=1)


@kernel
def _add_categories(
    rows: Floats, columns: Integers, starts: Integers, weights: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(rows)):
        for block in range(len(columns)):
            code = rows[row, columns[block]]
            if 0 <= code < starts[block + 1] - starts[block]:
                _add(sums[row], weights[starts[block] + int(code)])


@kernel
def _add_steps(
    scaled: np.ndarray, thresholds: np.ndarray, stairs: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(scaled)):
        for column in range(len(thresholds)):
            passed = 0
            for step in range(thresholds.shape[1]):
                passed += scaled[row, column] > thresholds[column, step]
            if passed:
                _add(sums[row], stairs[column, passed - 1])


@inline
def _add(sums: np.ndarray, terms: np.ndarray) -> None:
    for unit in range(len(sums)):
        sums[unit] += terms[unit]
