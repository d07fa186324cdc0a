"""Live inputs. Each is read by a thread of its own, and says when it cannot hear."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np

from skyshrike.capture.frames import FRAME
from skyshrike.capture.libpcap import CaptureError, Listener
from skyshrike.capture.pcap import Pcap
from skyshrike.capture.pipes import STANDARD_INPUT
from skyshrike.capture.reader import MAX_FRAMES, Capture
from skyshrike.errors import InputError
from skyshrike.kernels.wire import Bytes
from skyshrike.times import NS_PER_S

MOST_INTERFACES = 16
POLL_S = 0.1  # longer than the kernel holds a frame back
CHECK_S = 0.5  # between looks at the drops and the link, and between tries to reopen


class Piece(NamedTuple):
    """Frames, perhaps none, that stay valid."""

    data: Bytes
    frames: np.ndarray
    until_ns: int  # the feed has no earlier frame to come


class Feed(ABC):
    """Other threads may read the attributes at any time."""

    tells_silence = False  # by empty pieces, whose `until_ns` follows the wall clock

    def __init__(self, name: str) -> None:
        self.name = name
        self.adapters = 1
        self.dropped = 0  # by the kernel
        self.trouble: str | None = None  # why it is deaf
        self.damage: str | None = None  # why it ended early
        self.remarks: list[str] = []

    @abstractmethod
    def pieces(self, unwanted: Event) -> Iterator[Piece]: ...


class Pipe(Feed):
    """A capture that another program is writing."""

    def pieces(self, unwanted: Event) -> Iterator[Piece]:
        capture = Capture(self.name, is_live=True)
        for data, frames in capture.pieces():
            self.adapters = capture.interface_count
            start, end = frames["at"][0], frames["at"][-1] + frames["captured_bytes"][-1]
            piece = Piece(data[start:end].copy(), frames.copy(), int(frames["time"][-1]))
            piece.frames["at"] -= start
            yield piece
        self.damage, self.remarks = capture.damage, capture.remarks


class Interface(Feed):
    """Opened at once, so that a mistake is told at once; and again whenever it has been away."""

    tells_silence = True

    def __init__(self, name: str, capture_filter: str | None) -> None:
        super().__init__(name)
        self._filter = capture_filter
        self._first = Listener(name, capture_filter)

    def pieces(self, unwanted: Event) -> Iterator[Piece]:
        listener: Listener | None = self._first
        while not unwanted.is_set():
            try:
                with listener or Listener(self.name, self._filter) as opened:
                    yield from self._listen(opened, unwanted)
            except CaptureError as error:
                self.trouble, listener = self.trouble or str(error), None
                for _ in range(round(CHECK_S / POLL_S)):
                    unwanted.wait(POLL_S)
                    yield _silence()

    def _listen(self, listener: Listener, unwanted: Event) -> Iterator[Piece]:
        layout, frames = Pcap(), np.empty(MAX_FRAMES, FRAME)
        checked_s, has_heard = 0.0, False
        while True:
            data = listener.read(MAX_FRAMES, POLL_S)
            count = layout.walk(data, 0, frames)[0]
            has_heard |= count > 0
            if unwanted.is_set() or time.monotonic() - checked_s >= CHECK_S:
                self.dropped += listener.new_drops()
                trouble = self._trouble_of(listener, has_heard)
                self.trouble = trouble and f"{self.name}: {trouble}"
                checked_s, has_heard = time.monotonic(), False
            if unwanted.is_set():
                return
            heard = frames[:count].copy()
            yield Piece(data, heard, int(heard["time"][-1])) if count else _silence()

    def _trouble_of(self, listener: Listener, has_heard: bool) -> str | None:
        if listener.link_type != self._first.link_type:
            return "it came back with another link type; an adapter may have left monitor mode"
        return None if has_heard else listener.link_trouble()  # some radios claim to have no link


def open_feeds(names: Sequence[str], capture_filter: str | None) -> list[Feed]:
    """Interfaces, or one pipe: `-`, or the path of a named one."""
    names = list(dict.fromkeys(names))
    if not 0 < len(names) <= MOST_INTERFACES:
        raise InputError(f"name from 1 to {MOST_INTERFACES} interfaces, or - for a pipe")
    for name in names:
        if name != STANDARD_INPUT and Path(name).is_file():
            raise InputError(f"{name}: this is a file; give it to `skyshrike scan`")
    if not (pipes := [name for name in names if name == STANDARD_INPUT or Path(name).is_fifo()]):
        return [Interface(name, capture_filter) for name in names]
    if len(names) > 1:
        raise InputError(f"{pipes[0]}: a pipe has its own clock; watch it alone")
    if capture_filter:
        raise InputError(
            f"{pipes[0]}: a pipe cannot be filtered; filter in the program that writes"
        )
    return [Pipe(pipes[0])]


def _silence() -> Piece:
    until_ns = time.time_ns() - int(POLL_S * NS_PER_S)
    return Piece(np.empty(0, np.uint8), np.empty(0, FRAME), until_ns)
