"""Tied-weight autoencoders, trained one on top of another. They need no labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyshrike.methods.mfsosae.normalised import Moments, Normalised
from skyshrike.methods.nets.descent import descend
from skyshrike.methods.nets.layers import Array, Layer, new_layer, relu
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.nets.padding import pad, trim_layer
from skyshrike.methods.progress import Progress


class Tied(NamedTuple):
    """`decoder(relu(encoder(x)))` reconstructs x. Both are plain layers, which need no JAX."""

    normalised: Normalised  # the encoder before folding, to go on training from
    encoder: Layer
    decoder: Layer


def stack_autoencoders(
    inputs: np.ndarray,
    widths: Sequence[int],
    plan: Plan,
    *,
    random: np.random.Generator,
    progress: Progress,
) -> list[Tied]:
    """Train one for each width, each on the codes of the one below."""
    stack: list[Tied] = []
    for depth, width in enumerate(widths):
        if stack:
            inputs = relu(stack[-1].encoder(inputs))
        layer, input_room = new_layer(inputs.shape[1], width, random), plan.room if depth else 0
        start = Normalised(layer, np.ones(width, np.float32)).padded(input_room, plan.room)
        (trained, decoder_bias), moments = descend(
            _reconstruction_loss,
            (start, pad(inputs.mean(axis=0), input_room)),
            start.new_moments(),
            [pad(inputs, input_room)],
            plan,
            random=random,
            progress=progress,
            stage=f"pretraining layer {depth + 1}",
        )
        normalised = Normalised(trim_layer(trained.layer, layer), trained.gain[:width])
        decoder = Layer(normalised.layer.weights.T, decoder_bias[: inputs.shape[1]])
        stack.append(Tied(normalised, trim_layer(trained.folded(moments), layer), decoder))
    return stack


def _reconstruction_loss(
    parameters: tuple[Normalised, Array], moments: Moments, inputs: Array
) -> tuple[Array, Moments]:
    encoder, decoder_bias = parameters
    sums, moments = encoder.on_batch(inputs, moments)
    errors = relu(sums) @ encoder.layer.weights.T + decoder_bias - inputs
    return (errors**2).sum(axis=1).mean(), moments
