"""The names and fields of MAVLink's messages, from the table beside this file."""

from functools import cache
from importlib.resources import files

import numpy as np

from skyshrike.errors import check_known
from skyshrike.kernels.jit import Record, inline, widen

SET_IDS = 512  # the messages that are looked for all have lower ids


@cache
def _table() -> dict[str, tuple[int, str]]:
    lines = (files(__package__) / "layouts.txt").read_text(encoding="ascii").splitlines()[1:]
    rows = (line.split(" ", 2) for line in lines)
    return {name: (int(number), layout) for number, name, layout in rows}


@cache
def names() -> dict[int, str]:
    return {number: name for name, (number, _) in _table().items()}


def id_of(name: str) -> int:
    check_known("message", name, _table())
    return _table()[name][0]


def name_of(number: int) -> str:
    return names().get(number, f"UNKNOWN_{number}")


def ids_of(listed: str) -> tuple[int, ...]:
    """
    >>> ids_of("HEARTBEAT ATTITUDE")
    (0, 30)
    """
    return tuple(map(id_of, listed.split()))


def id_set(listed: str) -> np.ndarray:
    """For `is_among`. A kernel would compare a tuple's ids one by one, and mispredict."""
    flags = np.zeros(SET_IDS + 1, bool)
    flags[:SET_IDS][list(ids_of(listed))] = True
    return flags


@inline
def is_among(message: Record, ids: np.ndarray) -> bool:
    return ids[min(widen(message.id), SET_IDS)]


@cache
def layout_of(name: str) -> np.dtype:
    """
    >>> layout_of("SET_MODE").names
    ('custom_mode', 'target_system', 'base_mode')
    """
    entries = (entry.split(":") for entry in _table()[name][1].split())
    return np.dtype([(field, code) for field, code in entries]).newbyteorder("<")


def offset_of(name: str, field: str) -> int:
    entries = layout_of(name).fields
    assert entries
    return int(entries[field][1])


def unpack(payloads: np.ndarray, rows: np.ndarray, name: str) -> np.ndarray:
    """Those rows of zero-padded payloads, as records with the named message's fields."""
    layout = layout_of(name)
    return payloads[:, : layout.itemsize].view(f"V{layout.itemsize}")[rows, 0].view(layout)
