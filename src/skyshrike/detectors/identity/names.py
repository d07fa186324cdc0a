"""The names that drones give their networks, from names.csv."""

import csv
import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import polars as pl

from skyshrike.detectors.drones.makers import maker_of
from skyshrike.errors import InputError


class Name(NamedTuple):
    pattern: str  # a regular expression for the start of the name
    make: str
    product: str
    needs_prefix: str  # "yes" where ordinary networks have such names too
    module_prefixes: str  # of the radios that it is built with, which prove nothing alone

    def agrees_with(self, mac: str) -> bool:
        maker = maker_of(mac)
        is_makers = maker is not None and maker.name == self.make
        return is_makers or mac.startswith(tuple(self.module_prefixes.split()))


@cache
def names() -> list[Name]:
    path = files(__package__) / "names.csv"
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    try:
        listed = [Name(**row) for row in rows]
        for name in listed:
            re.compile(f"(?:{name.pattern})")
        pl.Series([""]).str.contains(any_of(listed))  # it screens names, and knows less syntax
    except (TypeError, re.error, pl.exceptions.ComputeError) as error:
        cause = str(error).partition("\nerror: ")[2] or str(error)
        fault = f"a row is malformed ({cause.splitlines()[0]})"
        raise InputError(f"{path}: {fault}; correct or remove it") from None
    return listed


def any_of(listed: list[Name]) -> str:
    """One regular expression for them all."""
    return f"^(?:{'|'.join(f'(?:{name.pattern})' for name in listed)})"


@lru_cache(maxsize=4096)
def name_of(ssid: str, mac: str) -> Name | None:
    """
    >>> name_of("Spark-1a2b3c", "60:60:1f:1a:2b:3c").product
    'Spark'
    >>> name_of("Spark-1a2b3c", "00:11:22:1a:2b:3c")
    """
    for name in names():
        if re.match(name.pattern, ssid) and (not name.needs_prefix or name.agrees_with(mac)):
            return name
    return None
