"""The ARP and DHCP packets of a batch, and a bounded memory for what they say."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from ipaddress import IPv4Address
from typing import Any, NamedTuple, TypeVar

import polars as pl

from skyshrike.stream.batches import NEIGHBOUR_HAND, Batch
from skyshrike.views.schema import TIME

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Message(NamedTuple):
    """The fields of a packet record that matter here."""

    kind: int
    content: int
    source_port: int
    vlan: int
    source_low: int
    target_low: int
    source_mac: int
    target_mac: int
    detail: int
    radio: int
    clock: int
    tick: int
    time: int
    input: int


def messages(batch: Batch) -> list[Message]:
    picks = batch.hands[NEIGHBOUR_HAND]
    if not len(picks):
        return []
    return list(map(Message._make, batch.packets[list(Message._fields)][picks].tolist()))


class Memory(OrderedDict[Key, Value]):
    """A dictionary that forgets what was stored longest ago."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self._capacity = capacity
        self.evictions = 0

    def store(self, key: Key, value: Value) -> Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self._capacity:
            self.popitem(last=False)
            self.evictions += 1
        return value


def neighbours_frame(rows: Iterable[dict[str, Any]]) -> pl.DataFrame:
    table = pl.DataFrame(list(rows), infer_schema_length=None)
    return table.with_columns(pl.col("start", "end").cast(TIME))


def ipv4_text(low: int) -> str:
    return str(IPv4Address(low & 0xFFFFFFFF))


def mac_text(mac: int) -> str:
    return mac.to_bytes(6).hex(":")
