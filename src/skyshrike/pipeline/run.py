"""One pass over the inputs: what `scan` and `features` have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from skyshrike.capture.inputs import PathLike, find_inputs
from skyshrike.errors import InputError
from skyshrike.pipeline.threads import Workers, available_cores, read_ahead
from skyshrike.stream.batches import BATCHES_IN_FLIGHT, SHARDS, Batch
from skyshrike.stream.packets import PacketStream
from skyshrike.views.flows.view import Flows
from skyshrike.views.hosts.view import ContactQueue, Hosts, arp_contacts
from skyshrike.views.links.view import Links
from skyshrike.views.shards import Limits


class Run:
    def __init__(self, paths: PathLike | Iterable[PathLike], threads: int | None, limits: Limits) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        self.stream = PacketStream(find_inputs(paths), limits.batch_packets)
        self._threads = min(threads or available_cores(), 2 * SHARDS)
        self._workers = Workers(self._threads)
        self._contacts = ContactQueue()

    def batches(self) -> Iterator[Batch]:
        # Besides those that wait, one batch is in use, one is ready and one takes its leftovers.
        with self._workers:
            yield from self.stream if self._threads == 1 else read_ahead(self.stream, BATCHES_IN_FLIGHT - 3)

    def track(self, batch: Batch, views: Sequence[Flows | Links], shards: Sequence[int] = range(SHARDS)) -> list[list[np.ndarray]]:
        """For each view, what each shard wrote."""
        tasks: list[Callable[[], np.ndarray]] = [partial(view.track, shard, batch) for view in views for shard in shards]
        written = self._workers.run(tasks)
        return [written[at : at + len(shards)] for at in range(0, len(written), len(shards))]

    def track_hosts(self, batch: Batch, contacts: list[np.ndarray], scopes: Iterable[Hosts]) -> list[np.ndarray]:
        """The windows that each scope closed."""
        released = self._contacts.release([*contacts, arp_contacts(batch)], batch)
        return self._workers.run([partial(hosts.track, *released, batch.is_last) for hosts in scopes])
