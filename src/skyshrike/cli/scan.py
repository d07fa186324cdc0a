"""skyshrike scan"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.options import Inputs, Threads, limit_threads, output, protect
from skyshrike.incident import Incident, Severity

if TYPE_CHECKING:
    from skyshrike.pipeline.scan import Scan

THRESHOLD_MET = 1


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    EVE = "eve"
    CSV = "csv"


WRITERS = {
    Format.TABLE: "skyshrike.sinks.terminal:write_table",
    Format.JSON: "skyshrike.sinks.json_lines:write_json",
    Format.EVE: "skyshrike.sinks.eve:write_eve",
    Format.CSV: "skyshrike.sinks.spreadsheet:write_csv",
}
SUFFIXES = {".json": Format.JSON, ".jsonl": Format.JSON, ".ndjson": Format.JSON, ".csv": Format.CSV}


def _file(purpose: str, *names: str) -> object:
    return typer.Option(*names, metavar="FILE", help=purpose)


def scan(
    inputs: Inputs,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="[default: by --out's suffix, or table]"),
    ] = None,
    out: Annotated[Path | None, _file("Write the incidents here.")] = None,
    summary: Annotated[Path | None, _file("Write what was read and skipped, as JSON.")] = None,
    site: Annotated[Path | None, _file("Your own drones, and hosts to ignore (TOML).")] = None,
    rules: Annotated[Path | None, _file("Edited rules (TOML); see `skyshrike rules`.")] = None,
    fail_on: Annotated[
        Severity | None,
        typer.Option(case_sensitive=False, help="Exit with 1 on an incident this bad or worse."),
    ] = None,
    threads: Threads = None,
) -> None:
    """Report the drones and attacks in captures."""
    limit_threads(threads)
    import msgspec

    from skyshrike.pipeline.scan import Scan
    from skyshrike.sinks.closing import scan_lines, warnings

    running = Scan(inputs, site, rules, threads)
    protect([*running.run.input_names, site, rules], out, summary)
    format = format or SUFFIXES.get(out.suffix.lower() if out else "", Format.TABLE)
    with ExitStack() as files:
        summary_file = summary and files.enter_context(output(summary))
        file = files.enter_context(output(out))
        incidents = _with_progress(running, None if format == Format.TABLE else file)
        resolve_name(WRITERS[format])(incidents, file)
        account = running.summary
        if summary_file:
            print(msgspec.json.format(msgspec.json.encode(account)).decode(), file=summary_file)

    for warning in warnings(account):
        say(f"warning: {warning}")
    print(*scan_lines(account), sep="\n", file=sys.stderr)
    if fail_on and any(Severity(found).rank >= fail_on.rank for found in account.incidents):
        raise typer.Exit(THRESHOLD_MET)


def _with_progress(running: "Scan", results: IO[str] | None) -> Iterator[Incident]:
    """The bar is gone before a table, which waits for the last incident, is printed."""
    with progress(running.run.progress, results):
        yield from running
