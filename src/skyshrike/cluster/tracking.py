"""The task that tracks a group of shards through an epoch of batches."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skyshrike.cluster.carrying import Saved
from skyshrike.cluster.shuffle import NO_PICKS, Share
from skyshrike.decode.records import PACKET
from skyshrike.stream.batches import HANDS, Batch
from skyshrike.views.shards import ShardedView, join

Tables = dict[tuple[int, int], Saved]  # by view and shard

_NO_BODIES = np.empty(0, np.uint8)


class Written(NamedTuple):
    """One kind of row, by one shard of one view."""

    rows: np.ndarray
    counts: list[int]  # of each batch


class Output(NamedTuple):
    written: dict[tuple[int, int], list[Written]]  # by view and shard
    evictions: list[int]  # of each view, so far


class Epoch(NamedTuple):
    tables: Tables
    output: Output


def track(
    before: Tables,
    recipes: Sequence[Callable[[], ShardedView]],
    shards: range,
    shares: Sequence[Share],
) -> Epoch:
    """A shard at a time, so that its table stays in the processor's cache."""
    epoch = Epoch({}, Output({}, []))
    for number, recipe in enumerate(recipes):
        view = recipe()
        for shard in shards:
            table = view.tables[shard]
            if before:
                before[number, shard].restore(_parts_of(table, is_whole=True))
            kinds = zip(*_tracked(view, shard, shares), strict=True)
            written = [Written(join(list(runs)), list(map(len, runs))) for runs in kinds]
            epoch.output.written[number, shard] = written
            if shard in view.tables:  # the last batch takes it out
                epoch.tables[number, shard] = Saved(_parts_of(table, is_whole=False))
        epoch.output.evictions.append(view.evictions)
    return epoch


def _tracked(view: ShardedView, shard: int, shares: Sequence[Share]) -> list[list[np.ndarray]]:
    hand = view.first_hand + shard
    parcels = [parcel for share in shares for parcel in share.parcels.get(hand, ())]
    if not parcels:
        return []
    ends = chain.from_iterable(share.ends for share in shares)
    room = np.empty(max(len(parcel.words) for parcel in parcels), PACKET)
    picks, hands, runs = np.arange(len(room), dtype=np.int32), [NO_PICKS] * HANDS, []
    for parcel, end in zip(parcels, ends, strict=True):
        hands[hand] = picks[: len(parcel.words)]
        runs.append(view.track(shard, Batch(parcel.unpacked(room), _NO_BODIES, hands, *end)))
    return runs


def _parts_of(table: Any, is_whole: bool) -> list[Any]:
    """A tracker's arrays and records, whole or without the rows that were never used."""
    parts = table._asdict()
    parts |= parts.pop("slots")._asdict()
    used = int(table.slots.state["used"])
    lengths = {"rows": used, "heads": used, "halves": 2 * used}
    if "ring" in parts:
        lengths["samples"] = int(table.ring["length"])
    return [
        part if is_whole or name not in lengths else part[: lengths[name]]
        for name, part in parts.items()
    ]
