"""Which carriers of Remote ID a stream could have heard."""

import numpy as np

from skyshrike.decode.records import Kind
from skyshrike.stream.batches import RADIO_HAND, Batch

CARRIERS = {Kind.STATION: "Wi-Fi", Kind.BLUETOOTH: "Bluetooth"}


def note_carriers(batch: Batch, first_ticks: dict[str, int]) -> None:
    picks = batch.hands[RADIO_HAND]
    kinds = batch.packets["kind"][picks]
    for kind, name in CARRIERS.items():
        if name not in first_ticks and len(heard := np.flatnonzero(kinds == kind)):
            first_ticks[name] = int(batch.packets[picks[heard[0]]]["tick"])
