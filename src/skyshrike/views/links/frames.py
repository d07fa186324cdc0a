"""Video frames, which are bursts of large packets, and whether a beat is tied to them."""

import math

import numpy as np

from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.statistics import select
from skyshrike.views.links.state import HALF, LONG_AGO, MICROS_PER_S, MIN_VIDEO_BYTES, SILENCE_NS

BURST_GAP = 4_000  # times here are in microseconds
FRAME_GAP = 12_000  # a busy channel splits a frame into several bursts
SILENCE = SILENCE_NS // 1000
MIN_PAIRS = 8


@inline
def is_video(sample: Record, half: int) -> bool:
    return sample.marks & HALF == half and sample.size >= MIN_VIDEO_BYTES


@step
def find_frames(samples: np.ndarray, half: int, starts: np.ndarray) -> int:
    """Write when each frame starts. Return how many there are."""
    count, last = 0, LONG_AGO
    for i in range(len(samples)):
        if is_video(samples[i], half):
            starts[count] = now = widen(samples[i].micros)
            count += now - last > FRAME_GAP
            last = now
    return count


@step
def frames_per_s(starts: np.ndarray, gaps: np.ndarray) -> float:
    count = 0
    for i in range(1, len(starts)):
        gaps[count] = starts[i] - starts[i - 1]
        count += gaps[count] <= SILENCE
    return MICROS_PER_S / select(gaps[:count], count // 2) if count else 0.0


@step
def coupling(beats: np.ndarray, frames: np.ndarray, period_s: float) -> float:
    """The correlation, less its standard error, of the gaps between beats and between frames.

    Two clocks may share a rate, but only cause and effect are late together, whatever the lag.
    A beat is paired with the frame before it, as feedback is, and with the next, as a request is.
    """
    period, strongest = period_s * MICROS_PER_S, 0.0
    for ahead in range(2):
        pairs = frame = 0
        product = beat_squares = frame_squares = 0.0
        for i in range(1, len(beats)):
            while frame < len(frames) and frames[frame] <= beats[i]:
                frame += 1
            at = frame - 1 + ahead
            if 1 <= at < len(frames):
                beat_late = beats[i] - beats[i - 1] - period
                frame_late = frames[at] - frames[at - 1] - period
                if max(abs(beat_late), abs(frame_late)) < period / 3:
                    pairs += 1
                    product += beat_late * frame_late
                    beat_squares += beat_late * beat_late
                    frame_squares += frame_late * frame_late
        if pairs >= max(MIN_PAIRS, len(beats) // 4) and product > 0:
            correlation = product / math.sqrt(beat_squares * frame_squares)
            strongest = max(strongest, correlation - (1 - correlation**2) / math.sqrt(pairs))
    return strongest
