"""The teacher: a deep belief network under a dense classifier, and its layers' summaries."""

from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.dbn_rules.coder import Coder
from skyshrike.methods.dbn_rules.extraction import Answers, Summary
from skyshrike.methods.model import BLOCK_ROWS
from skyshrike.methods.nets.layers import Layer, activations, relu, softmax


@dataclass(frozen=True)
class Network:
    coder: Coder
    dense: tuple[Layer, ...]  # the hidden layers, then one with a unit for each class

    def answers(self, rows: Floats, class_means: bool = False) -> Answers:
        """Each hidden layer's summary is its mean activation.

        With `class_means`, the last layer has a mean for each class instead, weighted by its
        units' votes for that class. As shares, these are the network's beliefs.
        """
        means = np.empty((len(self.dense) - 1, len(rows), 1))
        beliefs = np.empty((len(rows), self.dense[-1].width))
        for first in range(0, len(rows), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            _, *hidden = activations(self.dense[:-1], relu, self.coder(rows[block]))
            means[:, block] = [layer.mean(axis=1, keepdims=True) for layer in hidden]
            beliefs[block] = softmax(self.dense[-1](hidden[-1]))
        summaries = [Summary(values) for values in means]
        if class_means:
            summaries[-1] = Summary(beliefs, are_shares=True)
        return Answers(beliefs, summaries)
