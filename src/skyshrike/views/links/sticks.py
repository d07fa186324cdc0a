"""How steady and how constant the packets that seem to hold stick positions are."""

import numpy as np

from skyshrike.decode.drones.sticks import count_bits
from skyshrike.kernels.jit import Record, step, widen
from skyshrike.kernels.statistics import select
from skyshrike.views.links.cadence import SAME_BEAT, spread
from skyshrike.views.links.frames import SILENCE
from skyshrike.views.links.state import HALF, LONG_AGO, MICROS_PER_S, STICKS, Scratch


@step
def measure_sticks(samples: np.ndarray, half: int, scratch: Scratch, stream: Record) -> None:
    count = changed = sketch = 0
    last = LONG_AGO
    for i in range(len(samples)):
        sample = samples[i]
        if sample.marks & (HALF | STICKS) == half | STICKS:
            now = widen(sample.micros)
            if SAME_BEAT < now - last <= SILENCE:
                scratch.gaps[count] = now - last
                count += 1
                changed += count_bits(sketch ^ sample.detail)
            last, sketch = now, widen(sample.detail)
    if count:
        gaps = scratch.gaps[:count]
        stream.per_s = MICROS_PER_S / select(gaps, count // 2)
        stream.spread = spread(gaps, scratch.values)
        stream.changes = 2 * changed / count  # a changed byte flips its bit half the time
