"""The MAC address prefixes that the IEEE has assigned to drone makers."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

SHORT_PREFIX, LONG_PREFIX = len("60:60:1f"), len("ec:5b:cd:e")


class Maker(NamedTuple):
    prefix: str
    name: str
    also_in: str  # products with this prefix that do not fly, if any are known


@cache
def makers() -> dict[str, Maker]:
    lines = (files(__package__) / "makers.csv").read_text(encoding="utf-8").splitlines()
    return {row["prefix"]: Maker(**row) for row in csv.DictReader(lines)}


def maker_of(mac: str | None) -> Maker | None:
    """
    >>> maker_of("ec:5b:cd:e0:00:01").name, maker_of("ec:5b:cd:10:00:01")
    ('Autel Robotics', None)
    """
    if mac is None:
        return None
    return makers().get(mac[:SHORT_PREFIX]) or makers().get(mac[:LONG_PREFIX])


def watched_prefixes() -> list[int]:
    """The first 24 bits of each."""
    return [int(prefix[:SHORT_PREFIX].replace(":", ""), 16) for prefix in makers()]
