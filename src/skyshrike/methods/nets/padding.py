"""Nets of different widths in arrays of one shape, so that JAX compiles them once.

A padding unit has no weights and a bias so low that it is always off. No gradient reaches it, so
the padded net learns exactly what the net itself would.
"""

from collections.abc import Sequence

import numpy as np

from skyshrike.methods.nets.layers import Layer

OFF = -1e4
LANES = 16  # the floats in a vector register, so rounding up to it costs nothing


def room_for(width: int, room: int = 0) -> int:
    return -(-max(width, room) // LANES) * LANES


def pad(values: np.ndarray, room: int = 0, fill: float = 0) -> np.ndarray:
    """Lengthen the last axis to `room` at least."""
    extra = room_for(values.shape[-1], room) - values.shape[-1]
    margins = [(0, 0)] * (values.ndim - 1) + [(0, extra)]
    return np.pad(values, margins, constant_values=fill) if extra else values


def pad_layer(layer: Layer, input_room: int, room: int) -> Layer:
    return Layer(pad(pad(layer.weights.T, input_room).T, room), pad(layer.bias, room, OFF))


def pad_net(layers: Sequence[Layer], room: int) -> list[Layer]:
    """Give `room` to every layer but the last, whose units are the classes."""
    rooms = [0, *[room] * (len(layers) - 1), 0]
    return list(map(pad_layer, layers, rooms, rooms[1:]))


def trim_layer(padded: Layer, like: Layer) -> Layer:
    inputs, width = like.weights.shape
    return Layer(np.array(padded.weights[:inputs, :width]), np.array(padded.bias[:width]))
