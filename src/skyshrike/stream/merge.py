"""Interleaving captures that overlap in time. Consecutive ones pass straight through."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from skyshrike.decode.records import PACKET
from skyshrike.stream.bodies import Run
from skyshrike.stream.clock import DISORDER_NS

MAX_OPEN = 128  # further captures wait their turn, as if they came later
MAX_HELD = 256  # runs of live inputs that wait for a slower one
ADAPTERS_PER_CAPTURE = 9  # odd, so that captures get different bits in a word of adapters

_OPAQUE = np.dtype((np.void, PACKET.itemsize))  # NumPy moves these whole, not field by field
_NO_RUN = Run(np.empty(0, PACKET), np.empty(0, np.uint8))


class _Lane:
    """An open capture and the packets that it has read ahead."""

    def __init__(self, runs: Iterator[Run], number: int) -> None:
        self.number = number
        self._runs = runs
        self._read()

    def _read(self) -> None:
        self.packets, self.data = next(self._runs, _NO_RUN)
        if not len(self.packets):
            return
        if self.number:
            self.packets["adapter"] += self.number * ADAPTERS_PER_CAPTURE % 64
        # A stray time from the future must not hold back the packets behind it.
        times = self.packets["time"].copy()
        times[:-1] = np.minimum(times[:-1], times[1:])
        # The latest time so far, so that a capture keeps its own order when its clock steps back.
        self.times = np.maximum.accumulate(times)

    def take(self, horizon: int) -> tuple[Run, np.ndarray]:
        end = self.times.searchsorted(horizon, "right")
        taken = Run(self.packets[:end], self.data), self.times[:end]
        self.packets, self.times = self.packets[end:], self.times[end:]
        return taken

    def take_all(self) -> Run:
        taken, self.packets = Run(self.packets, self.data), _NO_RUN.packets
        return taken

    def has_more(self) -> bool:
        if not len(self.packets):
            self._read()
        return len(self.packets) > 0


class Merge:
    """If a capture raises an exception in place of a run, iterating again goes on from there."""

    def __init__(self, captures: Iterable[tuple[int, Iterator[Run]]]) -> None:
        self.waiting = deque(captures)  # each with its first time, and in that order
        self.is_crowded = False  # whether one had to wait its turn
        self._lanes: list[_Lane] = []
        self._latest_start = 0

    def __iter__(self) -> Iterator[Run]:
        waiting = self.waiting
        while (lanes := [lane for lane in self._lanes if lane.has_more()]) or waiting:
            self._lanes = lanes
            if not lanes and len(waiting) == 1:
                yield from waiting[0][1]
                return
            if not lanes:
                self._open_next()
                continue
            horizon = min([lane.times[-1] for lane in lanes])
            # One that starts at the instant when another ends is its next piece, and has no copies.
            is_due = bool(waiting) and waiting[0][0] <= max(horizon - 1, self._latest_start)
            if is_due and len(lanes) < MAX_OPEN:
                self._open_next()
            elif len(lanes) == 1:
                yield lanes[0].take_all()
            else:
                self.is_crowded |= bool(is_due)
                yield _interleaved(*zip(*(lane.take(horizon) for lane in lanes), strict=True))

    def _open_next(self) -> None:
        numbers = [lane.number for lane in self._lanes]
        free = min(set(range(len(numbers) + 1)).difference(numbers))
        self._lanes.append(_Lane(self.waiting[0][1], free))
        self._latest_start, _ = self.waiting.popleft()


class Mixer:
    """Merges live inputs, which cannot be read ahead. Each says up to when it has given all."""

    def __init__(self, inputs: int) -> None:
        self._untils = [0] * inputs
        self._lanes: list[_Lane] = []

    def add(self, number: int, runs: Iterable[Run], until_ns: int) -> Iterator[Run]:
        for packets, data in runs:
            kept = Run(packets.view(_OPAQUE).copy().view(PACKET), data)
            self._lanes.append(_Lane(iter([kept]), number))
        has_stepped_back = until_ns < self._untils[number] - DISORDER_NS
        before, self._untils[number] = min(self._untils), until_ns
        if has_stepped_back or len(self._lanes) > MAX_HELD:
            yield from self.release()
        elif min(self._untils) > before:
            yield from self.release(min(self._untils))

    def release(self, horizon: int = np.iinfo(np.int64).max) -> Iterator[Run]:
        taken = [lane.take(horizon) for lane in self._lanes if lane.times[0] <= horizon]
        self._lanes = [lane for lane in self._lanes if lane.has_more()]
        if taken:
            yield _interleaved(*zip(*taken, strict=True))


def _interleaved(runs: Iterable[Run], times: tuple[np.ndarray, ...]) -> Run:
    records, parts, filled = [], [], 0
    for packets, data in runs:
        if len(packets):
            start = int(packets["body_at"].min())
            end = int((packets["body_at"] + packets["body_bytes"]).max())
            packets["body_at"] += np.int64(filled - start).astype(np.uint32)
            records.append(packets.view(_OPAQUE))
            parts.append(data[start:end])
            filled += end - start
    order = np.argsort(np.concatenate(times), kind="stable")
    return Run(np.concatenate(records).take(order).view(PACKET), np.concatenate(parts))
