"""The values of `--format`. A new one is a file in this folder, and a line here."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple


class Format(NamedTuple):
    """Its writers are named as "module:function", so that only the one in use is imported."""

    write: str  # takes the incidents and a text file, which it flushes after each record
    suffixes: str = ""  # of an `--out` that chooses this format
    live: str = ""  # takes the revisions of a live run, if `write` will not do
    health: str = ""  # takes a change of the sensor's health, if the readers can bear one


FORMATS = {
    "table": Format(
        "terminal:write_table", live="terminal:write_live_table", health="terminal:write_health"
    ),
    "json": Format("json_lines:write_json", ".json .jsonl .ndjson"),
    "eve": Format("eve:write_eve", health="eve:write_health"),
    "csv": Format("spreadsheet:write_csv", ".csv", live="spreadsheet:write_live_csv"),
    "geojson": Format("geojson:write_geojson", ".geojson"),
}


def format_for(out: Path | None) -> str:
    suffix = out.suffix.lower() if out else ""
    return next((name for name, one in FORMATS.items() if suffix in one.suffixes.split()), "table")


def writer(name: str) -> Callable[..., None]:
    return resolve_name(f"skyshrike.sinks.{name}")
