"""The EBRB paper's 18 statistics: nine of inter-arrival time, nine of size (Xie et al., 2022)."""

import math

import numpy as np

from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.statistics import median
from skyshrike.views.links.state import MICROS_PER_S

PACKETS = 100
MAD_TO_STD = 1.4826


@step
def summarise_window(samples: np.ndarray, values: np.ndarray, window: Record) -> None:
    sizes, gaps = min(len(samples), PACKETS), min(len(samples) - 1, PACKETS)
    for i in range(sizes):
        values[i] = samples[i].size
    if sizes > 0:
        _summarise(values[:sizes], window.size)
    for i in range(gaps):
        values[i] = (samples[i + 1].micros - samples[i].micros) / MICROS_PER_S
    if gaps > 0:
        _summarise(values[:gaps], window.iat)


@step
def _summarise(values: np.ndarray, summary: Record) -> None:
    count = len(values)
    total = squares = 0.0
    summary.min = summary.max = values[0]
    for i in range(count):
        total += values[i]
        squares += values[i] * values[i]
        summary.min, summary.max = min(summary.min, values[i]), max(summary.max, values[i])
    summary.mean, summary.rms = total / count, math.sqrt(squares / count)

    second = third = fourth = 0.0
    for i in range(count):
        offset = values[i] - summary.mean
        second += offset * offset
        third += offset * offset * offset
        fourth += offset * offset * offset * offset
    if summary.max > summary.min:
        variance = second / (count - 1)
        summary.std = math.sqrt(variance)
        summary.skewness = third / count / (variance * summary.std)
        summary.kurtosis = fourth / count / (variance * variance) - 3

    summary.median = median(values)
    for i in range(count):
        values[i] = abs(values[i] - summary.median)
    summary.mad = MAD_TO_STD * median(values)
