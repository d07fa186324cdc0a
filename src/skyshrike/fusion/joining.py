"""What adds up when accounts of one event are joined, in a scan and at the station alike."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypeVar

from skyshrike.incident import MOST_FIXES

JOINED_DETAILS = "carriers", "clients", "serials"  # lists to which every finding adds
PARTY_LISTS = "macs", "serials", "suspects", "targets"  # details that list an event's parties

Timed = TypeVar("Timed", bound=tuple[Any, ...])  # its first item is its time, as an integer


def thinned(track: Iterable[Timed]) -> list[Timed]:
    """In time order, without repeats, and evenly spaced in time if long. Both ends stay."""
    fixes = sorted(dict.fromkeys(track), key=itemgetter(0))
    if len(fixes) <= MOST_FIXES:
        return fixes
    start, length = fixes[0][0], fixes[-1][0] - fixes[0][0] + 1
    latest = {(fix[0] - start) * (MOST_FIXES - 1) // length: fix for fix in fixes[1:]}
    return [fixes[0], *latest.values()]
