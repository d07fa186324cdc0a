"""A layer with batch normalisation, and how it folds into a plain one."""

from typing import NamedTuple, Self

import numpy as np

from skyshrike.methods.nets.layers import Array, Layer
from skyshrike.methods.nets.padding import pad, pad_layer

DECAY = 0.99
EPSILON = 1e-5


class Moments(NamedTuple):
    """Running statistics of a layer's weighted sums."""

    mean: Array
    variance: Array
    batches: Array

    def after(self, sums: Array) -> "Moments":
        # A plain average at first, so that a short training leaves no trace of the start.
        weight = sums.__array_namespace__().maximum(1 / (self.batches + 1), 1 - DECAY)
        return Moments(
            self.mean + weight * (sums.mean(axis=0) - self.mean),
            self.variance + weight * (sums.var(axis=0) - self.variance),
            self.batches + 1,
        )


class Normalised(NamedTuple):
    layer: Layer  # its bias is added last, since normalising would cancel it
    gain: np.ndarray

    def on_batch(self, inputs: Array, moments: Moments) -> tuple[Array, Moments]:
        """Normalise by the batch's own statistics, and add them to the running ones."""
        sums = inputs @ self.layer.weights
        scale = self.gain / (sums.var(axis=0) + EPSILON) ** 0.5
        return (sums - sums.mean(axis=0)) * scale + self.layer.bias, moments.after(sums)

    def folded(self, moments: Moments) -> Layer:
        """The same with fixed statistics."""
        scale = self.gain / (moments.variance + EPSILON) ** 0.5
        return Layer(self.layer.weights * scale, self.layer.bias - moments.mean * scale)

    def new_moments(self) -> Moments:
        return Moments(np.zeros_like(self.gain), np.ones_like(self.gain), np.float32(0))

    def padded(self, input_room: int, room: int) -> Self:
        return self._replace(
            layer=pad_layer(self.layer, input_room, room), gain=pad(self.gain, room)
        )
