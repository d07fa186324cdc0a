"""Decoding each input, and keeping account of what was read."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from skyshrike.capture.compression import Ahead
from skyshrike.capture.inputs import Input
from skyshrike.capture.reader import MAX_FRAMES, Capture, first_time
from skyshrike.decode.frames import MAX_SUBFRAMES, Tally, decode_frames
from skyshrike.decode.records import PACKET, Layer
from skyshrike.errors import InputError
from skyshrike.kernels.memory import new_table
from skyshrike.kernels.wire import Bytes
from skyshrike.stream.bodies import Run

_NO_PACKETS = np.empty(0, PACKET)


@dataclass(slots=True)
class Reading:
    """One input's progress through the decoder."""

    input: Input
    number: int
    frames: int = 0
    position: int = 0
    interface_count: int = 0
    problem: str | None = None  # one line, where some or all of it could not be used
    unsupported: int = 0  # frames of a link type that is not decoded
    unsupported_type: int = 0
    _packets: np.ndarray = field(default_factory=lambda: _NO_PACKETS)

    def first_time(self) -> int:
        return first_time(self.input)

    def packets(self, tally: Tally, ahead: Ahead = iter) -> Iterator[Run]:
        """Runs of packet records. Each is valid until the next is asked for."""
        capture = Capture(self.input.name, origin=self.input.origin, ahead=ahead)
        for data, frames in capture.pieces():
            self.position, self.interface_count = capture.position, capture.interface_count
            yield from self.decode(data, frames, tally)
        self.conclude(capture.damage, capture.remarks)

    def decode(self, data: Bytes, frames: np.ndarray, tally: Tally) -> Iterator[Run]:
        self.frames += len(frames)
        if len(self._packets) < len(frames) + MAX_SUBFRAMES:
            room = min(2 * len(frames), MAX_FRAMES) + MAX_SUBFRAMES
            # Fresh pages for each of many small files would cost more than decoding them.
            self._packets = (new_table if room > MAX_FRAMES else np.empty)(room, PACKET)
        while len(frames):
            before = tally.skipped[Layer.UNSUPPORTED_LINK]
            done, count = decode_frames(data, frames, self._packets, self.number, tally)
            if added := tally.skipped[Layer.UNSUPPORTED_LINK] - before:
                self.unsupported += added
                self.unsupported_type = tally.totals["unsupported_link_type"]
            frames = frames[done:]
            if count:
                yield Run(self._packets[:count], data)

    def conclude(self, damage: str | None, remarks: list[str]) -> None:
        """Note what could not be used. Raises InputError if that is all of it."""
        self._packets = _NO_PACKETS
        problems = []
        if self.unsupported:
            problems.append(
                f"link type {self.unsupported_type} is not supported ({self.unsupported:,} of "
                f"{self.frames:,} frames); capture Ethernet, 802.11, raw IP or Linux cooked frames"
            )
        if damage:
            kept = f"the {self.frames:,} frames that were read count"
            problems.append(f"{damage}; {kept if self.frames else 'capture it again'}")
        if problems or remarks:
            self.problem = f"{self.input.name}: {'; '.join(problems + remarks)}"
            if problems and self.unsupported == self.frames:
                raise InputError(self.problem)
