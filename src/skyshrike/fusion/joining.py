"""What adds up when accounts of one event are joined, in a scan and at the station alike."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from skyshrike.incident import MOST_FIXES

JOINED_DETAILS = "carriers", "clients", "serials"  # lists to which every finding adds
PARTY_LISTS = "macs", "serials", "suspects", "targets"  # details that list an event's parties

Timed = TypeVar("Timed", bound=tuple[Any, ...])  # its first item is its time, as an integer


def thinned(track: Iterable[Timed]) -> list[Timed]:
    """In time order, without repeats, and `spaced`."""
    fixes = sorted(dict.fromkeys(track), key=itemgetter(0))
    return [fixes[at] for at in spaced(np.array([fix[0] for fix in fixes]))]


def spaced(times: np.ndarray) -> np.ndarray:
    """Which of these rising times to keep: evenly spaced ones if they are many. Both ends stay."""
    if len(times) <= MOST_FIXES:
        return np.arange(len(times))
    since = (times[1:] - times[0]).astype(float)
    spans = np.minimum(since * (MOST_FIXES - 1) // (since[-1] + 1), MOST_FIXES - 2)
    return np.append(0, 1 + last_of_each(spans))


def last_of_each(spans: np.ndarray) -> np.ndarray:
    """
    >>> last_of_each(np.array([3, 3, 4, 7, 7]))
    array([1, 2, 4])
    """
    return np.flatnonzero(np.append(spans[:-1] != spans[1:], True))
