"""One pass over the inputs: what `scan` and `features` have in common."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from skyshrike.errors import InputError
from skyshrike.pipeline.threads import Workers, available_cores, read_ahead
from skyshrike.stream.batches import BATCHES_IN_FLIGHT, SHARDS, Batch
from skyshrike.stream.packets import PacketStream
from skyshrike.views.hosts.view import ContactQueue, Hosts, arp_contacts
from skyshrike.views.shards import Limits, ShardedView
from skyshrike.words import counted

# Besides the batches that wait, one is in use, one is ready and one takes its leftovers.
_WAITING_BATCHES = BATCHES_IN_FLIGHT - 3


class Run:
    def __init__(self, stream: PacketStream, threads: int | None, limits: Limits) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        self.limits = limits
        self.stream = stream
        self._threads = min(threads or available_cores(), 2 * SHARDS)
        self._workers = Workers(self._threads)
        self._contacts = ContactQueue()

    @property
    def input_names(self) -> list[str]:
        return [reading.input.name for reading in self.stream.readings]

    def progress(self) -> tuple[int, int | None, str]:
        """Bytes read, their total unless there is a pipe, and the frames so far."""
        readings = self.stream.readings
        sizes = [one.input.size_bytes for one in readings if one.input.size_bytes is not None]
        frames = counted(sum(reading.frames for reading in readings), "frame")
        total = sum(sizes) if len(sizes) == len(readings) else None
        return sum(reading.position for reading in readings), total, frames

    def view(self, kind: Callable[..., ShardedView], **options: Any) -> ShardedView:
        """A view that is to be tracked over every batch. Ask for it before the first."""
        return kind(self.limits, **options)

    def batches(self) -> Iterator[Batch]:
        with self._workers:
            if self._threads == 1:
                yield from self.stream
            else:
                yield from read_ahead(self.stream, _WAITING_BATCHES)

    def track(
        self, batch: Batch, *views: ShardedView, beside: Sequence[Callable[[], Any]] = ()
    ) -> list[list[np.ndarray]]:
        """For each kind of row of each view, what each shard wrote. `beside` is other work."""
        tasks = list(beside)
        tasks += (partial(view.track, shard, batch) for view in views for shard in range(SHARDS))
        written = self._workers.run(tasks)[len(beside) :]
        by_view = (written[at : at + SHARDS] for at in range(0, len(written), SHARDS))
        return [list(runs) for shards in by_view for runs in zip(*shards, strict=True)]

    def track_lazily(self, batch: Batch, view: ShardedView) -> Iterator[np.ndarray]:
        """The view's last kind of row. All end with the last batch, so there a shard at a time."""
        if batch.is_last:
            yield from (view.track(shard, batch)[-1] for shard in range(SHARDS))
        else:
            yield from self.track(batch, view)[-1]

    def track_hosts(
        self, batch: Batch, contacts: list[np.ndarray], scopes: Sequence[Hosts]
    ) -> list[np.ndarray]:
        """The windows that each scope closed."""
        released = self._contacts.release([*contacts, arp_contacts(batch)], batch)
        tasks = [partial(hosts.track, *released, batch.is_last) for hosts in scopes]
        return self._workers.run(tasks)
