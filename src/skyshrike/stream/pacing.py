"""Batches for live input: cut when asked, and going on through silence."""

from collections.abc import Iterator

import numpy as np

from skyshrike.decode.records import Fragment
from skyshrike.stream.batches import HANDS, Batch, Batcher
from skyshrike.stream.bodies import Run
from skyshrike.stream.clock import START_NS
from skyshrike.stream.fragments import LOOK_AHEAD
from skyshrike.times import NS_PER_S

# Silence moves the clock only after a wait, so that it never passes a packet that is on its way.
PATIENCE_S = 0.4
# A replay that has outrun real time may stall for longer, and still give the results of a scan.
PATIENCE_PER_LEAD, MOST_EXTRA_PATIENCE_S = 0.05, 4
# So may a writer that has shown that it holds packets back.
PATIENCE_PER_STALL, LONGEST_STALL_S = 1.5, 10


class PacedBatcher(Batcher):
    def __init__(self, batch_packets: int) -> None:
        super().__init__(batch_packets)
        self._held = 0  # packets that have waited through a cut already
        self._packet_ns = self._now_ns = 0  # the clock at the last packet, and as we left it
        self._silent_s = self._elapsed_s = self._stall_s = 0.0

    def add(self, run: Run, several_adapters: bool) -> Iterator[Batch]:
        if self._silent_s:
            clock_ns = int(run.packets["time"][0]) + int(self._clock["offset"])
            stall_s = self._silent_s - max(clock_ns - self._packet_ns, 0) / NS_PER_S
            if stall_s > PATIENCE_S:
                self._stall_s = max(self._stall_s, min(stall_s, LONGEST_STALL_S))
            self._silent_s = 0
        return super().add(run, several_adapters)

    def cut(self, elapsed_s: float) -> Iterator[Batch]:
        """What has come in the last `elapsed_s`; if nothing has, an empty batch with the time."""
        self._pass_time(elapsed_s)
        held = self._to_hold()
        if not self.counts["filled"]:
            tick = int(self._clock["now"]) // NS_PER_S
            yield Batch(
                self._buffers[0][:0], self._bodies[0], [np.empty(0, np.int32)] * HANDS, tick
            )
        while (ready := int(self.counts["filled"]) - held) > 0:
            yield self._cut(min(ready, self._batch_packets))
        self._held = held

    def _pass_time(self, elapsed_s: float) -> None:
        if not (now_ns := int(self._clock["now"])):
            return
        self._elapsed_s += elapsed_s
        if self.counts["filled"] or now_ns != self._now_ns:
            self._packet_ns, self._silent_s = now_ns, 0
        else:
            self._silent_s += elapsed_s
        lead_s = max((self._packet_ns - START_NS) / NS_PER_S - self._elapsed_s, 0)
        patience_s = PATIENCE_S + min(PATIENCE_PER_LEAD * lead_s, MOST_EXTRA_PATIENCE_S)
        patience_s += PATIENCE_PER_STALL * self._stall_s
        silent_ns = int((self._silent_s - patience_s) * NS_PER_S)
        self._clock["now"] = self._now_ns = max(now_ns, self._packet_ns + silent_ns)

    def _to_hold(self) -> int:
        """A fragment waits through one cut, as its datagram's first may be just behind it."""
        filled = int(self.counts["filled"])
        latest = self._buffers[0][max(filled - LOOK_AHEAD, min(self._held, filled)) : filled]
        later = np.flatnonzero(latest["fragment"] == Fragment.LATER)
        return len(latest) - int(later[0]) if len(later) else 0
