"""The MAC address prefixes that the IEEE has assigned to drone makers."""

import csv
from functools import cache
from importlib.resources import files

SHORT_PREFIX, LONG_PREFIX = len("60:60:1f"), len("ec:5b:cd:e")


@cache
def makers() -> dict[str, str]:
    lines = (files(__package__) / "makers.csv").read_text(encoding="utf-8").splitlines()
    return {row["prefix"]: row["maker"] for row in csv.DictReader(lines)}


def maker_of(mac: str | None) -> str | None:
    """
    >>> maker_of("ec:5b:cd:e0:00:01"), maker_of("ec:5b:cd:10:00:01")
    ('Autel Robotics', None)
    """
    return mac and (makers().get(mac[:SHORT_PREFIX]) or makers().get(mac[:LONG_PREFIX]))


def watched_prefixes() -> list[int]:
    """The first 24 bits of each."""
    return [int(prefix[:SHORT_PREFIX].replace(":", ""), 16) for prefix in makers()]
