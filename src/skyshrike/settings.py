"""Reading the TOML files that people write."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from skyshrike.errors import InputError, check_known

MOST_BYTES = 4_000_000
MOST_KEY_PARTS = 32  # tomllib's memory grows with their square
_KEY_PART = rb"""\.[ \t]*+([\w-]++|"([^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_ENDLESS_KEY = re.compile(b"(%b){%d}" % (_KEY_PART, MOST_KEY_PARTS))


class Table(msgspec.Struct):
    """The keys of one kind of table. Nested tables are read one by one, so errors name them."""


T = TypeVar("T")
TableT = TypeVar("TableT", bound=Table)


def read_toml(path: Path) -> dict[str, Any]:
    """Parse `path`, or raise an InputError that names it and the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a TOML file that can be read") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path}: over {MOST_BYTES:,} bytes; check that it is the file you meant")
    if _ENDLESS_KEY.search(content):
        raise InputError(
            f"{path}: a key has over {MOST_KEY_PARTS} parts; check that it is the file you meant"
        )
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:  # the latter: brackets nested without end
        raise InputError(f"{path}: not valid TOML: {error}; correct the syntax") from error


def read_table(table: object, kind: type[TableT]) -> TableT:
    for key in convert(table, dict[str, Any]):
        check_known("key", key, kind.__struct_fields__)
    return convert(table, kind)


def convert(value: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        # msgspec speaks of JSON objects and paths; the reader wrote TOML tables and keys.
        cause = str(error).lower().replace("object", "table").replace("$.", "")
        raise InputError(cause.replace(" - at `$[...]`", "")) from error
