"""A stream whose batches come from a cluster, with their shards already tracked."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count, cycle, takewhile
from typing import Any, NamedTuple

import numpy as np
from distributed import Future

from skyshrike.capture.inputs import Input
from skyshrike.cluster.connection import Cluster, Priority
from skyshrike.cluster.feeding import Feeder
from skyshrike.cluster.settling import Report, StreamState, settle
from skyshrike.cluster.shuffle import Dealing, Wanted
from skyshrike.cluster.tracking import Output, track
from skyshrike.stream.batches import SHARDS, Batch
from skyshrike.stream.packets import PacketStream
from skyshrike.views.shards import ShardedView, copied

EPOCH_PACKETS = 2_000_000  # enough to outweigh the copy of the tables that each epoch makes
EPOCH_STEPS = 32  # bounds the tasks behind an epoch, where steps have few packets
EPOCHS_IN_FLIGHT = 3
# Then the states pass through the client. Dask forgets how they came about, and so neither
# keeps nor ever repeats more than this many epochs' tasks.
CHECKPOINT_EPOCHS = 64


class RemoteView(ShardedView):
    """Gives each shard's rows, batch by batch, as a worker wrote them."""

    def __init__(self, recipe: Callable[[], ShardedView]) -> None:
        self.recipe, self.first_hand = recipe, recipe().first_hand
        self.runs: list[deque[tuple[np.ndarray, ...]]] = [deque() for _ in range(SHARDS)]
        self.evicted = 0

    @property
    def evictions(self) -> int:
        return self.evicted

    def track(self, shard: int, batch: Batch) -> list[np.ndarray]:
        return [copied(rows) for rows in self.runs[shard].popleft()]


class _Epoch(NamedTuple):
    reports: list[Future]  # of each step
    outputs: list[Future]  # of each group


class ClusterStream(PacketStream):
    """Set `views` and `wanted` before it is iterated."""

    def __init__(self, inputs: list[Input], batch_packets: int, scheduler: str) -> None:
        super().__init__(inputs, batch_packets)
        self.views: list[RemoteView] = []
        self.wanted = Wanted.UNSHARDED
        self.shuffled_bytes = 0
        self._scheduler, self._batch_packets = scheduler, batch_packets

    def __iter__(self) -> Iterator[Batch]:
        with Cluster(self._scheduler) as cluster:
            flying: deque[_Epoch] = deque()
            for epoch in self._epochs(cluster):
                flying.append(epoch)
                if len(flying) == EPOCHS_IN_FLIGHT:
                    yield from self._landed(cluster, flying.popleft())
            while flying:
                yield from self._landed(cluster, flying.popleft())

    def _epochs(self, cluster: Cluster) -> Iterator[_Epoch]:
        feeder = Feeder(cluster, self)
        hands = tuple({view.first_hand for view in self.views})
        groups = range(min(len(cluster.threads()), SHARDS) if hands else 0)
        dealing = Dealing(self._batch_packets, hands, len(groups), self.wanted)
        state: Any = StreamState(dealing, len(self.readings) > 1)
        tables: list[Any] = [{} for _ in groups]
        report, recipes = None, [view.recipe for view in self.views]
        for number in takewhile(lambda _: not feeder.is_done, count(1)):
            epoch, packets = _Epoch([], []), 0
            shares: list[list[Future]] = [[] for _ in groups]
            while (
                packets < EPOCH_PACKETS and len(epoch.reports) < EPOCH_STEPS and not feeder.is_done
            ):
                meal = feeder.meal(report)
                step = cluster.submit(settle, state, *meal, priority=Priority.SETTLE)
                state, report = cluster.part(step, "state"), cluster.part(step, "report")
                for group in groups:
                    shares[group].append(cluster.part(step, "shares", group))
                epoch.reports.append(report)
                packets += meal.packets

            for group, worker in zip(groups, cycle(cluster.threads())):
                arguments = tables[group], recipes, dealing.shards_of(group), shares[group]
                tracked = cluster.submit(track, *arguments, priority=Priority.TRACK, worker=worker)
                tables[group] = cluster.part(tracked, "tables")
                epoch.outputs.append(cluster.part(tracked, "output"))
            yield epoch
            if number % CHECKPOINT_EPOCHS == 0:
                state, *tables = map(cluster.result, [state, *tables])

    def _landed(self, cluster: Cluster, epoch: _Epoch) -> Iterator[Batch]:
        outputs: list[Output] = [cluster.result(output) for output in epoch.outputs]
        for output in outputs:
            for (number, shard), kinds in output.written.items():
                runs = (np.split(rows, np.cumsum(counts)[:-1]) for rows, counts in kinds)
                self.views[number].runs[shard] += zip(*runs, strict=True)
        for number, view in enumerate(self.views):
            view.evicted = sum(output.evictions[number] for output in outputs)
        for future in epoch.reports:
            report: Report = cluster.result(future)
            for name, total in report.counts.items():
                self.batcher.counts[name] = total
            self.shuffled_bytes += report.shuffled_bytes
            yield from (dealt.batch() for dealt in report.batches)
