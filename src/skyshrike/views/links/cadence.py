"""Finding the steadiest stream of small packets in one direction of a link.

A direction mixes sticks with acknowledgements and chatter, so several classes of packet are tried:
the commonest sizes, all but the commonest, and the commonest port. An adapter loses frames and
hops away, so a gap may be a whole number of beats, and gaps across a silence are left out.
"""

import numpy as np

from skyshrike.decode.records import TCP, UDP
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import clear, copy
from skyshrike.kernels.statistics import select
from skyshrike.views.links.frames import BURST_GAP, coupling, is_video
from skyshrike.views.links.state import (
    ACK_SIZED,
    AFTER_SILENCE,
    HALF,
    LONG_AGO,
    MAX_CONTROL_BYTES,
    MICROS_PER_S,
    OVER_TCP,
    SMALL,
    STICKS,
    Scratch,
)

SHORTEST_PERIOD = 7_000  # times here are in microseconds
LONGEST_PERIOD = 135_000
SAME_BEAT = 3_000  # closer packets are one beat: a relayed copy, or a message in two parts
PROMPT = 3_000  # a packet this soon after another may be its effect

MIN_GAPS = 4
MAX_MISSED = 7
ON_BEAT = 0.2  # of a period, either way
SIZE_CLASSES = 3
WHOLE_STREAM = 0.7  # of a clock's beats
ANY = -1


@inline
def _is_small(sample: Record, half: int) -> bool:
    return sample.marks & (HALF | SMALL) == half | SMALL


@inline
def _take_commonest(counts: np.ndarray) -> tuple[int, int]:
    best = 0
    for value in range(len(counts)):
        if counts[value] > counts[best]:
            best = value
    count, counts[best] = counts[best], 0
    return best, count


@inline
def _miss(gap: float, period: float) -> tuple[float, float]:
    """The whole beats nearest to a gap, and how far off they are, in periods."""
    beats = min(max(np.rint(gap / period), 1.0), MAX_MISSED + 1.0)
    return beats, abs(gap / period - beats)


@step
def _fit(gaps: np.ndarray, guess: float) -> tuple[float, float]:
    """A period near `guess`, and a score that is below zero for gaps at random."""
    period, score = guess, 0.0
    for _ in range(3):
        time = total_beats = score = 0.0
        for i in range(len(gaps)):
            beats, miss = _miss(gaps[i], period)
            if miss <= 2 * ON_BEAT:
                time += gaps[i]
                total_beats += beats
            score += (1.0 if beats == 1 else 0.6) - 4 * min(miss, 0.4)
        period = time / total_beats if total_beats else period
    return period, score if SHORTEST_PERIOD <= period <= LONGEST_PERIOD else -np.inf


@step
def spread(gaps: np.ndarray, spare: np.ndarray) -> float:
    """The median deviation, as a share of the median. Gaps at random give 0.69."""
    middle = select(gaps, len(gaps) // 2)
    for i in range(len(gaps)):
        spare[i] = abs(gaps[i] - middle)
    return select(spare[: len(gaps)], len(gaps) // 2) / middle


@inline
def _beyond_chance(share: float, chance: float) -> float:
    return max(share - chance, 0.0) / max(1 - chance, 0.3)


@step
def _measure(
    samples: np.ndarray,
    half: int,
    frames: np.ndarray,
    size: int,
    other_than: int,
    port: int,
    scratch: Scratch,
) -> None:
    """Describe one class of packets in `scratch.trial`."""
    beat = scratch.trial
    clear(beat)
    count = packets = follow = answered = unprompted = ack_sized = 0
    heard = covered = bursts = 0
    last = last_beat = last_video = LONG_AGO
    same_stretch = awaits_answer = False
    for i in range(len(samples)):
        sample = samples[i]
        now = widen(sample.micros)
        if sample.marks & AFTER_SILENCE:
            same_stretch = False
        elif i:
            heard += now - samples[i - 1].micros
        if is_video(sample, 1 - half):
            if now - last_video > BURST_GAP:
                bursts += 1
                answered += awaits_answer and now - last_beat <= 2 * PROMPT
                awaits_answer = False
            covered += min(now - last_video, PROMPT)
            last_video = now
        if not _is_small(sample, half) or sample.size == other_than:
            continue
        if (size != ANY and sample.size != size) or (port != ANY and sample.port != port):
            continue

        packets += 1
        follow += now - last_video <= PROMPT
        ack_sized += sample.marks & ACK_SIZED != 0
        beat.bytes += sample.size
        if now - last > SAME_BEAT:
            if same_stretch:
                scratch.gaps[count] = now - last_beat
                count += 1
                unprompted += last_video < last_beat
            scratch.beats[beat.beats] = now
            beat.beats += 1
            last_beat, same_stretch, awaits_answer = now, True, True
            if not sample.marks & STICKS:
                beat.ports, beat.transport = sample.detail, TCP if sample.marks & OVER_TCP else UDP
        last = now
    if count < MIN_GAPS:
        return

    gaps = scratch.gaps[:count]
    beat.spread = spread(gaps, scratch.values)
    period, score = _fit(gaps, select(gaps, count // 2))
    shorter, shorter_score = _fit(gaps, select(gaps, count // 4))  # if half were lost
    if shorter_score > score:
        period, score = shorter, shorter_score
    if score == -np.inf:
        return
    for i in range(count):
        scratch.values[i] = _miss(gaps[i], period)[1]
        beat.on_beat += (scratch.values[i] <= ON_BEAT) / count

    beat.jitter = select(scratch.values[:count], count // 2)
    beat.period_s = period / MICROS_PER_S
    beat.bytes /= packets
    beat.burst = packets / beat.beats
    beat.coverage = min(count * period / heard, 1.0)
    beat.unprompted, beat.ack_sized = unprompted / count, ack_sized / packets
    beat.locked = min(
        max(
            _beyond_chance(follow / packets, covered / heard),
            _beyond_chance(answered / beat.beats, 2 * PROMPT * bursts / heard),
        ),
        1.0,
    )
    beat.coupled = coupling(scratch.beats[: beat.beats], frames, beat.period_s)
    independence = (1.01 - max(beat.locked, beat.coupled)) * (1 - 0.7 * beat.ack_sized)
    beat.score = (score + 0.6 * count) * max(score / count, 0.05) * independence


@step
def find_beat(
    samples: np.ndarray, half: int, frames: np.ndarray, scratch: Scratch, best: Record
) -> None:
    """Describe the steadiest class in `best`, which must be clear. It stays so if there is none."""
    sizes, ports = scratch.counts[: MAX_CONTROL_BYTES + 1], scratch.counts[MAX_CONTROL_BYTES + 1 :]
    for value in range(len(scratch.counts)):
        scratch.counts[value] = 0
    small = 0
    for i in range(len(samples)):
        if _is_small(samples[i], half):
            sizes[samples[i].size] += 1
            ports[samples[i].port] += 1
            small += 1

    commonest = in_common_sizes = 0
    for attempt in range(SIZE_CLASSES + 2):
        size = other_than = port = ANY
        if attempt < SIZE_CLASSES:
            size, count = _take_commonest(sizes)
            commonest = commonest if attempt else size
            in_common_sizes += count
        elif attempt == SIZE_CLASSES:
            port, count = _take_commonest(ports)
        else:
            other_than, count = commonest, small
        if count > MIN_GAPS:
            _measure(samples, half, frames, size, other_than, port, scratch)
            if scratch.trial.score > best.score:
                copy(best, scratch.trial)
                # A size with many beats missing may be only one of a varied stream's.
                best.fixed = size != ANY and best.coverage >= WHOLE_STREAM
    if best.score and not best.fixed:
        best.fixed = in_common_sizes / small
