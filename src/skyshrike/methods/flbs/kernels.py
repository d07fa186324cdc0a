"""Finding a row's nearest clusters, and asking their models.

Most inputs of a flow are 0, so distances and scores are expanded into polynomials in the inputs,
whose zero terms are skipped. Unlike a matrix product, this rounds alike in every batch.
"""

import math

import numpy as np

from skyshrike.kernels.jit import inline, kernel
from skyshrike.methods.arrays import Floats, Integers


@kernel
def find_nearest(
    inputs: np.ndarray,
    slopes: np.ndarray,
    norms: np.ndarray,
    places: np.ndarray,
    gaps: np.ndarray,
    nearest: Integers,
    distances: Floats,
) -> None:
    """Write each row's nearest centres, in order, and their squared distances.

    `slopes[input, centre]` is -2 times a coordinate, and `norms` holds the squared lengths.
    `places` and `gaps` are scratch, with a cell for each input and each centre.
    """
    for row in range(len(inputs)):
        for centre in range(len(gaps)):
            gaps[centre] = norms[centre]
        norm = 0.0
        for place in places[: _list_nonzero(inputs[row], places)]:
            value, slope = inputs[row, place], slopes[place]
            norm += value * value
            for centre in range(len(gaps)):
                gaps[centre] += value * slope[centre]
        for rank in range(nearest.shape[1]):
            centre = _least(gaps)
            nearest[row, rank], distances[row, rank] = centre, gaps[centre] + norm
            gaps[centre] = np.inf


@kernel
def consult(
    inputs: np.ndarray,
    asked: Integers,
    constants: Floats,
    linear: Floats,
    quadratic: Floats,
    places: np.ndarray,
    posteriors: Floats,
) -> None:
    """Write `posteriors[row, turn, class]`, by the model `asked[row, turn]`."""
    for row in range(len(inputs)):
        present = places[: _list_nonzero(inputs[row], places)]
        for turn in range(asked.shape[1]):
            model, scores = asked[row, turn], posteriors[row, turn]
            for label in range(len(scores)):
                score = constants[model, label]
                slopes, curves = linear[model, label], quadratic[model, label]
                for place in present:
                    value = inputs[row, place]
                    score += value * (slopes[place] + value * curves[place])
                scores[label] = score
            _softmax(scores)


@inline
def _list_nonzero(values: np.ndarray, places: np.ndarray) -> int:
    count = 0
    for place in range(len(values)):  # without a branch, which would often be mispredicted
        places[count] = place
        count += values[place] != 0
    return count


@inline
def _least(values: np.ndarray) -> int:
    best, least = 0, values[0]
    for at in range(len(values)):
        if values[at] < least:
            best, least = at, values[at]
    return best


@inline
def _softmax(scores: Floats) -> None:
    most, total = scores[0], 0.0
    for score in scores:
        most = max(most, score)
    for label in range(len(scores)):
        scores[label] = math.exp(scores[label] - most)
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total
