"""Forward passes, written once for NumPy's arrays and for JAX's."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from skyshrike.methods.arrays import check_within

Array: TypeAlias = Any  # float32, of either library
Activation: TypeAlias = Callable[[Array], Array]

EPSILON = 1e-8


class Layer(NamedTuple):
    weights: np.ndarray  # [input, unit]
    bias: np.ndarray

    def __call__(self, inputs: Array) -> Array:
        sums = inputs @ self.weights
        sums += self.bias  # in place under NumPy
        return sums

    @property
    def width(self) -> int:
        return len(self.bias)


def check_layers(inputs: int, layers: Sequence[Layer]) -> None:
    """Raise ValueError unless each reads what the one before gives."""
    for layer in layers:
        if (layer.weights.shape, layer.bias.ndim) != ((inputs, layer.width), 1):
            raise ValueError("the layers do not fit each other")
        check_within(*layer)
        inputs = layer.width


def new_layer(inputs: int, width: int, random: np.random.Generator) -> Layer:
    """Glorot's uniform start."""
    bound = np.sqrt(6 / (inputs + width))
    weights = random.uniform(-bound, bound, (inputs, width))
    return Layer(weights.astype(np.float32), np.zeros(width, np.float32))


def relu(sums: Array) -> Array:
    return sums.__array_namespace__().maximum(sums, 0)


def sigmoid(sums: Array) -> Array:
    return 0.5 + 0.5 * sums.__array_namespace__().tanh(0.5 * sums)  # exp would overflow


def reinforced(sums: Array) -> Array:
    """The sigmoid plus the rescaled positive part, over each row's largest (Roder et al. 2020)."""
    peak = sums.max(axis=-1, keepdims=True)

    def signal(values: Array) -> Array:
        return sigmoid(values) + relu(values) / (relu(peak) + EPSILON)

    return signal(sums) / (signal(peak) + EPSILON)  # the signal rises with the sum


def activations(hidden: Sequence[Layer], activation: Activation, inputs: Array) -> list[Array]:
    """The inputs, then each hidden layer's output."""
    outputs = [inputs]
    for layer in hidden:
        outputs.append(activation(layer(outputs[-1])))
    return outputs


def logits(layers: Sequence[Layer], activation: Activation, inputs: Array) -> Array:
    """The last of `layers` has a unit for each class."""
    return layers[-1](activations(layers[:-1], activation, inputs)[-1])


def softmax(scores: np.ndarray) -> np.ndarray:
    by_class = np.array(scores.T, np.float64, order="C")  # NumPy is slow along short rows
    odds = np.exp(by_class - by_class.max(axis=0))
    return (odds / odds.sum(axis=0)).T
