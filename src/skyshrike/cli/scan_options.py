"""The options that `scan` and `watch` both take."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from skyshrike.cli.options import Threads, file_option
from skyshrike.delivery.catalogue import RECEIVERS
from skyshrike.incident import Severity
from skyshrike.sinks.catalogue import FORMATS, format_for


@dataclass(frozen=True)
class ScanOptions:
    urls: dict[str, str]  # each of RECEIVERS is an option
    format: Annotated[
        Literal[tuple(FORMATS)] | None,  # type: ignore[valid-type]
        typer.Option(case_sensitive=False, help="[default: by --out's suffix, or table]"),
    ] = None
    out: Annotated[Path | None, file_option("Write the incidents here; live, add them.")] = None
    report: Annotated[Path | None, file_option("Write a page to send to others (HTML).")] = None
    summary: Annotated[Path | None, file_option("Write what was read and skipped, as JSON.")] = None
    site: Annotated[Path | None, file_option("Your drones, networks and geofence (TOML).")] = None
    rules: Annotated[Path | None, file_option("Edited rules (TOML); see `skyshrike rules`.")] = None
    model: Annotated[
        list[Path] | None,
        file_option("A model from `learn`, `train` or `feedback`. May be repeated."),
    ] = None
    fail_on: Annotated[
        Severity | None,
        typer.Option(case_sensitive=False, help="Exit with 1 on an incident this bad or worse."),
    ] = None
    threads: Threads = None
    spool: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Where incidents wait for a receiver.  [default: in your state folder]",
        ),
    ] = None

    @property
    def format_name(self) -> str:
        return self.format or format_for(self.out)

    @property
    def models(self) -> list[Path]:
        return self.model or []

    @property
    def files_read(self) -> list[Path | None]:
        return [self.site, self.rules, *self.models]

    @property
    def files_written(self) -> list[Path | None]:
        return [self.out, self.report, self.summary]


def taking_scan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each of them in the place of the command's second parameter, `options`."""
    inputs, _, *own = signature(command).parameters.values()
    _, *shared = signature(ScanOptions).parameters.values()
    receivers = [_url_option(kind, option.help) for kind, option in RECEIVERS.items()]

    def gathering(**values: Any) -> None:
        urls = {kind: url for kind in RECEIVERS if (url := values.pop(kind, None)) is not None}
        given = {one.name: values.pop(one.name) for one in shared if one.name in values}
        command(options=ScanOptions(urls, **given), **values)

    gathering.__name__, gathering.__doc__ = command.__name__, command.__doc__
    gathering.__signature__ = Signature([inputs, *shared, *receivers, *own])  # type: ignore[attr-defined]
    return gathering


def _url_option(name: str, purpose: str) -> Parameter:
    annotation = Annotated[str | None, typer.Option(metavar="URL", help=purpose)]
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)
