"""The stream itself: inputs in, batches out."""

import logging
from collections.abc import Iterator
from operator import itemgetter

from skyshrike.capture.compression import Ahead
from skyshrike.capture.inputs import Input
from skyshrike.decode.frames import new_tally
from skyshrike.errors import InputError
from skyshrike.stream.batches import Batch, Batcher
from skyshrike.stream.bodies import Run
from skyshrike.stream.merge import MAX_OPEN, Merge
from skyshrike.stream.reading import Reading

WORTH_A_THREAD_BYTES = 1 << 20  # of a compressed file

log = logging.getLogger(__name__)


class PacketStream:
    """Can be iterated once.

    An unusable input ends the stream with an InputError if the user named it, or if no input was
    usable. A stray file in a folder is only noted in its `Reading`.
    """

    is_live = False

    def __init__(self, inputs: list[Input], batch_packets: int, ahead: Ahead = iter) -> None:
        self.readings = [Reading(entry, number) for number, entry in enumerate(inputs)]
        self.tally = new_tally()
        self.batcher = Batcher(batch_packets)
        self._ahead, self._unusable = ahead, 0
        self._is_stopping = False

    def stop(self) -> None:
        """End soon, as if the inputs had. Any thread or signal handler may call it."""
        self._is_stopping = True

    def __iter__(self) -> Iterator[Batch]:
        first, several_inputs = self.readings[0], len(self.readings) > 1
        merge = Merge(sorted(self._captures(), key=itemgetter(0)))
        for run in merge:
            yield from self.batcher.add(run, several_inputs or first.interface_count > 1)
            if self._is_stopping:
                break
        if merge.is_crowded:
            log.warning(
                f"warning: over {MAX_OPEN} captures overlap in time, so some were read out of "
                "order; join them with `mergecap`"
            )
        yield from self.batcher.finish()

    def _captures(self) -> Iterator[tuple[int, Iterator[Run]]]:
        for reading in self.readings:
            try:
                yield reading.first_time() if len(self.readings) > 1 else 0, self._runs(reading)
            except InputError as error:
                self.pass_over(reading, error)

    def _runs(self, reading: Reading) -> Iterator[Run]:
        is_large = (reading.input.size_bytes or 0) >= WORTH_A_THREAD_BYTES
        try:
            yield from reading.packets(self.tally, self._ahead if is_large else iter)
        except InputError as error:
            self.pass_over(reading, error)

    def pass_over(self, reading: Reading, error: InputError) -> None:
        self._unusable += 1
        if reading.input.named or self._unusable == len(self.readings):
            raise error
        reading.problem = str(error)
