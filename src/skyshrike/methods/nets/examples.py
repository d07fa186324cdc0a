"""Labelled inputs, and stratified parts of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.nets.layers import EPSILON, Activation, Layer, logits, softmax

LEAST_HELD = 20


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # float32
    labels: Integers

    def split(self, share: float, random: np.random.Generator) -> tuple["Examples", "Examples"]:
        """The rest, and `share` of each class rounded down, so that the rest has every class."""
        is_held = np.zeros(len(self.labels), bool)
        for label in np.unique(self.labels):
            members = np.flatnonzero(self.labels == label)
            is_held[random.choice(members, int(share * len(members)), replace=False)] = True
        return self._part(~is_held), self._part(is_held)

    def hold_out(
        self, share: float, random: np.random.Generator
    ) -> tuple["Examples", "Examples"] | None:
        """A `split`, unless too few rows would be held out to judge anything by."""
        rest, held = self.split(share, random)
        return (rest, held) if len(held.labels) >= LEAST_HELD else None

    def sample(self, rows: int, random: np.random.Generator) -> "Examples":
        """About that many rows, if there are more."""
        surplus = 1 - rows / len(self.labels)
        return self.split(surplus, random)[0] if surplus > 0 else self

    def loss(self, layers: Sequence[Layer], activation: Activation) -> float:
        """A net's mean cross-entropy."""
        truths = self._beliefs(layers, activation)[np.arange(len(self.labels)), self.labels]
        return float(-np.log(truths + EPSILON).mean())

    def error(self, layers: Sequence[Layer], activation: Activation) -> float:
        """The share of rows that a net gets wrong."""
        return float(np.mean(self._beliefs(layers, activation).argmax(axis=1) != self.labels))

    def _beliefs(self, layers: Sequence[Layer], activation: Activation) -> Floats:
        return softmax(logits(layers, activation, self.inputs))

    def _part(self, is_in: np.ndarray) -> "Examples":
        return Examples(self.inputs[is_in], self.labels[is_in])
