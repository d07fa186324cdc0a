"""Decoding each input, and keeping account of what was read."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from skyshrike.capture.inputs import Input
from skyshrike.capture.reader import MAX_FRAMES, Capture
from skyshrike.decode.frames import MAX_SUBFRAMES, Tally, decode_frames
from skyshrike.decode.records import PACKET, Layer
from skyshrike.errors import InputError
from skyshrike.kernels.memory import new_table
from skyshrike.stream.bodies import Run

PEEK_BYTES = 4096


@dataclass
class Reading:
    """One input's progress through the decoder."""

    input: Input
    number: int
    frames: int = 0
    position: int = 0
    interface_count: int = 0
    problem: str | None = None  # one line, where some or all of it could not be used

    def first_time(self) -> int:
        """When the capture starts. Raises InputError if it is no capture."""
        if self.input.size_bytes is None:
            return 0
        with closing(Capture(self.input.name, PEEK_BYTES).pieces()) as pieces:
            return next((int(frames[0]["time"]) for _, frames in pieces), 0)

    def packets(self, tally: Tally) -> Iterator[Run]:
        """Runs of packet records. Each is valid until the next is asked for."""
        capture = Capture(self.input.name)
        packets = new_table(0, PACKET)
        unsupported = link_type = 0
        for data, frames in capture.pieces():
            self.frames += len(frames)
            self.position, self.interface_count = capture.position, capture.interface_count
            if len(packets) < len(frames) + MAX_SUBFRAMES:
                packets = new_table(min(2 * len(frames), MAX_FRAMES) + MAX_SUBFRAMES, PACKET)
            while len(frames):
                before = tally.skipped[Layer.UNSUPPORTED_LINK]
                done, count = decode_frames(data, frames, packets, self.number, tally)
                if added := tally.skipped[Layer.UNSUPPORTED_LINK] - before:
                    unsupported += added
                    link_type = tally.totals["unsupported_link_type"]
                frames = frames[done:]
                if count:
                    yield Run(packets[:count], data)
        self._conclude(capture.damage, unsupported, link_type)

    def _conclude(self, damage: str | None, unsupported: int, link_type: int) -> None:
        problems = []
        if unsupported:
            problems.append(
                f"link type {link_type} is not supported ({unsupported:,} of {self.frames:,} "
                "frames); capture Ethernet, 802.11, raw IP or Linux cooked frames"
            )
        if damage:
            kept = f"the {self.frames:,} frames that were read count"
            problems.append(f"{damage}; {kept if self.frames else 'capture it again'}")
        if problems:
            self.problem = f"{self.input.name}: {'; '.join(problems)}"
            if unsupported == self.frames:
                raise InputError(self.problem)
