"""The one step that goes in order: merging files, and filling and dealing batches.

It takes up the stream's state where the last step left it, so its batches are those of a run on
one machine. Dask runs it beside its chunks, which therefore seldom travel.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from skyshrike.capture.inputs import Input
from skyshrike.cluster.carrying import Saved
from skyshrike.cluster.clipping import changed, restored
from skyshrike.cluster.decoding import Chunk, Place, Progress
from skyshrike.cluster.shuffle import Dealing, Dealt, Share
from skyshrike.decode.records import PACKET
from skyshrike.stream.batches import TALLIED, Batch, Batcher
from skyshrike.stream.bodies import Run
from skyshrike.stream.merge import Merge


class StarvedError(Exception):
    """A file's next run has not been decoded yet."""


class Supply(Iterator[Run]):
    """One file's decoded runs that wait for their turn."""

    def __init__(self, entry: Input) -> None:
        self.input = entry
        self.runs: deque[tuple[Run, int]] = deque()
        self.is_over = False  # no more will come
        self.is_open = self.is_starved = self.is_drained = False
        self.interface_count = 0
        self._room = np.empty(0, np.uint8)

    def __next__(self) -> Run:
        """A copy, valid until the next, since later stages write in it."""
        self.is_open, self.is_starved = True, not (self.runs or self.is_over)
        if not self.runs:
            self.is_drained, self._room = self.is_over, np.empty(0, np.uint8)
            raise StopIteration if self.is_over else StarvedError
        (packets, data), self.interface_count = self.runs.popleft()
        if len(self._room) < packets.nbytes:
            self._room = np.empty(packets.nbytes, np.uint8)
        room = self._room[: packets.nbytes]
        room[:] = packets.view(np.uint8)
        return Run(room.view(PACKET), data.copy())

    def __deepcopy__(self, _memo: Any) -> Self:
        """Runs that wait are never changed, so copies share them."""
        twin = copy(self)
        twin.runs, twin._room = self.runs.copy(), np.empty(0, np.uint8)
        return twin

    @property
    def packets(self) -> int:
        return sum(len(run.packets) for run, _ in self.runs)


class _CarriedBatcher(Batcher):
    def __init__(self, batch_packets: int, saved: Saved | None) -> None:
        super().__init__(batch_packets)
        for ring in self._buffers, self._picks, self._bodies:
            del ring[2:]  # a batch is packed before the next is made
        if saved:
            saved.restore([*self._memories(), self._buffers[0], self._bodies[0]])

    @property
    def unbatched(self) -> np.ndarray:
        return self._buffers[0][: self.counts["filled"]]

    def saved(self) -> Saved:
        bodies = self._bodies[0][: self.counts["body_bytes"]]
        return Saved([*self._memories(), self.unbatched, bodies])

    def _memories(self) -> list[Any]:
        return [self.counts, self._clock, self._streams, *self._heard, *self._datagrams]


@dataclass
class StreamState:
    dealing: Dealing
    has_several_inputs: bool
    merge: Merge = field(default_factory=lambda: Merge(()))
    supplies: dict[int, Supply] = field(default_factory=dict)  # by file
    batcher: Saved | None = None

    def __sizeof__(self) -> int:
        waiting = sum(supply.packets for supply in self.supplies.values())
        return waiting * PACKET.itemsize + self.batcher.__sizeof__()


class Report(NamedTuple):
    """What the client gets of a step."""

    batches: list[Dealt]
    starved: int | None  # the file that the merge waits for; None at the end of the stream
    reserves: dict[int, int]  # packets that wait, of each file that is being merged
    counts: dict[str, int]  # the batcher's, so far
    shuffled_bytes: int


class Step(NamedTuple):
    state: StreamState
    shares: list[Share]  # for each group of shards
    report: Report


def settle(
    before: StreamState,
    announced: Sequence[tuple[int, Place]],
    chunks: Sequence[Chunk],
    expected: Sequence[Sequence[Progress]],
) -> Step:
    """`announced` are further files, each with its first time. `expected` is of each chunk."""
    state = deepcopy(before, {id(before.batcher): before.batcher})
    for first_time, place in announced:
        state.supplies[place.number] = Supply(place.input)
        state.merge.waiting.append((first_time, state.supplies[place.number]))
    for chunk, files in zip(chunks, expected, strict=True):
        _take_in(state, chunk, files)

    batcher = _CarriedBatcher(state.dealing.batch_packets, state.batcher)
    inputs = {number: supply.input for number, supply in state.supplies.items()}
    shares, dealt = state.dealing.new_shares(), []
    for batch in _batches(state, batcher):
        dealt.append(state.dealing.deal(restored(batch, inputs), shares))

    state.batcher = batcher.saved()
    _forget_finished(state, batcher)
    unfinished = {n: one for n, one in state.supplies.items() if one.is_open and not one.is_over}
    report = Report(
        dealt,
        next((number for number, supply in unfinished.items() if supply.is_starved), None),
        {number: supply.packets for number, supply in unfinished.items()},
        {name: int(batcher.counts[name]) for name in TALLIED},
        sum(share.__sizeof__() for share in shares),
    )
    return Step(state, shares, report)


def _take_in(state: StreamState, chunk: Chunk, expected: Sequence[Progress]) -> None:
    for progress, first_time_round in zip(chunk.account.files, expected, strict=False):
        if progress != first_time_round:  # it was decoded again, after a worker was lost
            raise changed(progress.place.input)
        supply = state.supplies[progress.place.number]
        supply.runs += chunk.runs[progress.place.number]
        supply.is_over, supply.is_starved = progress.is_over, False


def _batches(state: StreamState, batcher: Batcher) -> Iterator[Batch]:
    only = None if state.has_several_inputs else next(iter(state.supplies.values()))
    try:
        for run in state.merge:
            yield from batcher.add(run, only is None or only.interface_count > 1)
    except StarvedError:
        return
    yield from batcher.finish()


def _forget_finished(state: StreamState, batcher: _CarriedBatcher) -> None:
    """A file is remembered while any of its packets may have to be read again."""
    is_in_batcher = set(np.unique(batcher.unbatched["input"]).tolist())
    state.supplies = {
        number: supply
        for number, supply in state.supplies.items()
        if not supply.is_drained or number in is_in_batcher
    }
