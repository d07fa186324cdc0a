"""The stream of live inputs: batches are cut by the wall clock, whether or not packets come."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from skyshrike.capture.feeds import Feed, Piece
from skyshrike.capture.inputs import Input
from skyshrike.decode.frames import new_tally
from skyshrike.stream.batches import Batch
from skyshrike.stream.bodies import Run
from skyshrike.stream.merge import Mixer
from skyshrike.stream.pacing import PacedBatcher
from skyshrike.stream.packets import PacketStream
from skyshrike.stream.reading import Reading

CUT_S = 0.2
WAITING_PIECES = 32  # of up to a megabyte; then frames wait in the kernel or the pipe
LONGEST_DRAIN_S = 3  # of what had come before a stop
LAST_COUNT_S = 0.5  # for a feed to count its drops once more

Message = tuple[int, Piece | Exception | None]  # from the feed with that number; None at its end


class LiveStream(PacketStream):
    """Ends when it is stopped, or its pipe is closed."""

    is_live = True
    batcher: PacedBatcher

    def __init__(
        self,
        feeds: Sequence[Feed],
        batch_packets: int,
        overhear: Callable[[Piece], None] | None = None,
    ) -> None:
        self.feeds, self._overhear = feeds, overhear
        inputs = (Input(feed.name, None, named=True) for feed in feeds)
        self.readings = [Reading(entry, number) for number, entry in enumerate(inputs)]
        self.tally, self.batcher = new_tally(), PacedBatcher(batch_packets)
        self.silent_s = [0.0] * len(feeds)  # since each feed's last frame
        self.has_run_dry = self._is_stopping = False
        self._read_until_ns = [0] * len(feeds)
        self._mixer = Mixer(len(feeds))
        self._messages: queue.Queue[Message] = queue.Queue(WAITING_PIECES)
        self._unwanted = threading.Event()

    def __iter__(self) -> Iterator[Batch]:
        # Daemons, since nothing can interrupt one that waits on a silent pipe.
        threads = [
            threading.Thread(target=self._relay, args=(number,), name=feed.name, daemon=True)
            for number, feed in enumerate(self.feeds)
        ]
        for thread in threads:
            thread.start()
        try:
            yield from self._until_the_end()
        finally:
            self._unwanted.set()
        for thread, feed, reading in zip(threads, self.feeds, self.readings, strict=True):
            thread.join(LAST_COUNT_S)
            reading.conclude(feed.damage, feed.remarks)
        yield from self._settled(self._mixer.release())
        yield from self.batcher.finish()

    def _until_the_end(self) -> Iterator[Batch]:
        cut_s = resumed_s = time.monotonic()
        stopping_s, stop_ns = 0.0, 0
        while True:
            with suppress(queue.Empty):
                number, piece = self._messages.get(timeout=max(cut_s + CUT_S - time.monotonic(), 0))
                if piece is None:
                    self.has_run_dry = not self._is_stopping
                    return
                if isinstance(piece, Exception):
                    raise piece
                yield from self._take(number, piece)
            # After a slow batch, catch up first, or every batch would be small and as slow.
            since_s = cut_s if self._messages.empty() else resumed_s
            if time.monotonic() - since_s < CUT_S:
                continue
            elapsed_s = time.monotonic() - cut_s
            # Time for which we were held up ourselves is no silence of the link's.
            cut_s, elapsed_s = cut_s + elapsed_s, min(elapsed_s, 1.5 * CUT_S)
            self.silent_s = [silent_s + elapsed_s for silent_s in self.silent_s]
            if stopping_s > LONGEST_DRAIN_S or (stop_ns and self._has_caught_up(stop_ns)):
                return
            if self._is_stopping:
                stopping_s, stop_ns = stopping_s + elapsed_s, stop_ns or time.time_ns()
            yield from self.batcher.cut(elapsed_s)
            resumed_s = time.monotonic()

    def _has_caught_up(self, time_ns: int) -> bool:
        """An empty queue does not show that the kernel holds no more of an interface's frames."""
        return all(
            until_ns >= time_ns if feed.tells_silence else self._messages.empty()
            for feed, until_ns in zip(self.feeds, self._read_until_ns, strict=True)
        )

    def _take(self, number: int, piece: Piece) -> Iterator[Batch]:
        self._read_until_ns[number] = piece.until_ns
        if len(piece.frames):
            self.silent_s[number] = 0
            if self._overhear:
                self._overhear(piece)
        runs = self.readings[number].decode(piece.data, piece.frames, self.tally)
        is_alone = len(self.feeds) == 1
        return self._settled(runs if is_alone else self._mixer.add(number, runs, piece.until_ns))

    def _settled(self, runs: Iterator[Run]) -> Iterator[Batch]:
        several_adapters = sum(feed.adapters for feed in self.feeds) > 1
        for run in runs:
            yield from self.batcher.add(run, several_adapters)

    def _relay(self, number: int) -> None:
        try:
            for piece in self.feeds[number].pieces(self._unwanted):
                self._post((number, piece))
            self._post((number, None))
        except Exception as error:  # raised again in the consumer
            self._post((number, error))

    def _post(self, message: Message) -> None:
        while not self._unwanted.is_set():
            with suppress(queue.Full):
                self._messages.put(message, timeout=CUT_S)
                return
