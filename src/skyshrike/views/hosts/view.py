"""Putting the shards' contacts in one order, and running the host tracker over them."""

from bisect import bisect_left

import numpy as np
import polars as pl

from skyshrike.decode import arp
from skyshrike.decode.records import Kind
from skyshrike.kernels.memory import new_record, new_table
from skyshrike.kernels.recent import new_recent
from skyshrike.stream.batches import NEIGHBOUR_HAND, Batch
from skyshrike.views.flows.contacts import ANSWERED, ANY, CONTACT, OPENED, PROBE
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.tracking import (
    BUCKET,
    CALLER,
    HOST,
    SCOPE,
    WINDOW,
    HostOutput,
    HostTable,
    track_hosts,
)
from skyshrike.views.schema import fields, select
from skyshrike.views.shards import WRITTEN, Limits, copied, join, new_rows
from skyshrike.views.text import end_text

ARP = 255  # the reserved IP protocol number stands for ARP in a contact
REMEMBERED_VALUES = 1 << 18
REMEMBERED_CALLERS = 1 << 21
MOST_HELD = 16_384


def arp_contacts(batch: Batch) -> np.ndarray:
    """A request as a probe of the address asked for; a reply as that probe's answer."""
    picks = batch.hands[NEIGHBOUR_HAND]
    contacts = np.zeros(len(picks), CONTACT)
    if not len(picks):
        return contacts
    packets = batch.packets.take(picks)
    asks = packets["source_port"] == arp.REQUEST
    contacts["source_low"] = np.where(asks, packets["source_low"], packets["target_low"])
    contacts["target_low"] = np.where(asks, packets["target_low"], packets["source_low"])
    contacts["traits"] = np.where(asks, ANY | OPENED | PROBE, ANSWERED)
    contacts["start"] = contacts["end"] = packets["time"]
    contacts["tick"], contacts["input"] = packets["tick"], packets["input"]
    contacts["attempts"], contacts["protocol"] = asks, ARP
    is_exchange = (packets["kind"] == Kind.ARP) & (packets["source_low"] != packets["target_low"])
    return contacts.compress(is_exchange)


class ContactQueue:
    """Orders contacts by tick, then by shard, holding back a tick that may not be over."""

    def __init__(self) -> None:
        self._held: list[np.ndarray] = []
        self._room = new_table(0, CONTACT)  # kept, as a flood's large runs would riddle the heap

    def release(self, shards: list[np.ndarray], batch: Batch) -> tuple[np.ndarray, np.ndarray, int]:
        """Contacts, valid until the next; the order to take them in; and the tick they reach."""
        pairs = zip(self._held, shards, strict=False)
        runs = [join([held, new]) if len(held) else new for held, new in pairs] or shards
        ends = [bisect_left(run["tick"], batch.tick) for run in runs]
        if batch.is_last or sum(map(len, runs)) - sum(ends) > MOST_HELD:
            ends = [len(run) for run in runs]
        self._held = [copied(run[end:]) for run, end in zip(runs, ends, strict=True)]
        if len(self._room) < sum(ends):
            self._room = new_table(2 * sum(ends), CONTACT)
        contacts = self._room[: sum(ends)]
        parts = [run[:end].view(np.uint8) for run, end in zip(runs, ends, strict=True)]
        np.concatenate(parts, out=contacts.view(np.uint8))
        return contacts, np.argsort(contacts["tick"], kind="stable").astype(np.int32), batch.tick


class Hosts:
    """The windows of one scope."""

    def __init__(self, scope: Scope, limits: Limits) -> None:
        settings = new_record(SCOPE)
        for part in scope.by:
            settings[f"by_{part}"] = True
        settings["focus"], settings["least_packets"] = scope.focus, scope.least_packets
        settings["bucket_ticks"] = scope.window_s // 2
        rows = new_rows(limits.hosts, HOST, BUCKET)
        callers = new_table(REMEMBERED_CALLERS, CALLER)
        self.table = HostTable(*rows, new_recent(REMEMBERED_VALUES), callers, settings)
        self._output = HostOutput(new_table(0, WINDOW), new_record(WRITTEN))

    @property
    def evictions(self) -> int:
        return int(self.table.slots.state["evictions"])

    def track(self, contacts: np.ndarray, order: np.ndarray, now: int, is_last: bool) -> np.ndarray:
        is_idle = not self.table.slots.state["live"]
        if is_idle and not (contacts["traits"] & self.table.scope["focus"]).any():
            order = order[:0]  # only an event starts a window
        room = len(self.table.heads) + len(order)  # each window that is written has a new event
        if len(self._output.windows) < room:
            self._output = self._output._replace(windows=new_table(2 * room, WINDOW))
        self._output.written["rows"] = 0
        track_hosts(self.table, contacts, order, now, is_last, self._output)
        return copied(self._output.windows[: self._output.written["rows"]])

    def so_far(self, now: int) -> np.ndarray:
        """The windows in progress. The end of a stream writes them out and leaves them be."""
        return self.track(np.empty(0, CONTACT), np.empty(0, np.int32), now, is_last=True)


def hosts_frame(windows: np.ndarray, scope: Scope) -> pl.DataFrame:
    host = windows["host"]
    raw = (
        fields(windows)
        | fields(host)
        | fields(windows["newer"], "newer_")
        | fields(windows["older"], "older_")
    )
    for name in ("peers", "ports", "networks"):
        raw |= fields(host[name], f"{name}_")
    return select(raw | end_text(host, "source", "target"), scope.columns)
