"""The engine's own tables and formatting, against Python's."""

import ipaddress
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyshrike.kernels import slots
from skyshrike.kernels.jit import kernel
from skyshrike.kernels.statistics import median
from skyshrike.views.text import address_text, mac_text

seeded = settings(derandomize=True, database=None, deadline=None)


def text_of(addresses):
    words = np.frombuffer(b"".join(address.packed for address in addresses), ">i8")
    return address_text(words[::2], words[1::2]).to_list()


@seeded
@given(st.lists(st.ip_addresses(v=4)))
def test_ipv4_text(addresses):
    mapped = [ipaddress.ip_address(f"::ffff:{address}") for address in addresses]
    assert text_of(mapped) == list(map(str, addresses))


@pytest.mark.parametrize("group", ["1", "20", "a0b", "fedc"])
def test_ipv6_text_with_every_pattern_of_zeros(group):
    addresses = [
        ipaddress.ip_address(":".join(group if pattern >> at & 1 else "0" for at in range(8)))
        for pattern in range(256)
    ]
    assert text_of(addresses) == list(map(str, addresses))


@seeded
@given(st.lists(st.binary(min_size=6, max_size=6)))
def test_mac_text(macs):
    numbers = np.array([int.from_bytes(mac) for mac in macs], np.int64)
    assert mac_text(numbers).to_list() == [mac.hex(":") for mac in macs]


@kernel
def median_of(values):
    return median(values)


@seeded
@given(st.lists(st.integers(-5, 5) | st.integers(-1000, 1000), min_size=1))
def test_median(values):
    assert median_of(np.array(values, float)) == np.median(values)


@kernel
def toggle(table, key, tick):
    """Free the key's row, or give it one that is due at `tick`."""
    slot = slots.find_slot(table.entries, key)
    if slot == slots.MISSING:
        slot = slots.claim(table, key)
        slots.schedule(table, slot, tick)
    else:
        slots.release(table, slot)
    return slot


@kernel
def take_due(table, tick):
    return slots.take_due(table, tick)


@pytest.mark.parametrize("capacity", [1, 5, 170])
def test_the_slot_table_behaves_as_a_dict_with_timers(capacity):
    chance, table, rows, timers = random.Random(1), slots.new_slots(capacity), {}, {}
    # Few homes, on either side of the table's end, so that runs are long and wrap around.
    keys = [count << 32 | chance.randrange(-3, 3) % 4096 << 8 for count in range(2 * capacity)]
    for tick in range(5000):
        key, due = chance.choice(keys), tick + chance.randrange(200)
        if key in rows:
            timers.pop(rows[key], None)
            assert toggle(table, key, due) == rows.pop(key)
        elif len(rows) < capacity:
            slot = toggle(table, key, due)
            assert slot in set(range(capacity)) - set(rows.values())
            rows[key], timers[slot] = slot, due
        assert table.state["live"] == len(rows)
        assert table.state["next_due"] <= min(timers.values(), default=slots.NEVER)
        ready = table.rows["ready"][: take_due(table, tick)].tolist()
        assert ready == sorted(slot for slot, due in timers.items() if due <= tick)
        timers = {slot: due for slot, due in timers.items() if due > tick}
