"""skyshrike feedback"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.options import output
from skyshrike.errors import InputError
from skyshrike.files import STANDARD_OUTPUT, check_writable, protect
from skyshrike.incident import Incident
from skyshrike.sinks.plain import printable
from skyshrike.words import counted

if TYPE_CHECKING:
    from skyshrike.fusion.feedback import Judged

WORDS = {True: "confirmed", False: "dismissed", None: "undone"}
STANDARD_INPUT = Path("/dev/stdin")


def _ids(purpose: str) -> object:
    return typer.Option(metavar="ID", help=f"{purpose} May be repeated.")


def feedback(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="It is created if need be.")],
    incidents: Annotated[
        Path | None,
        typer.Argument(metavar="INCIDENTS", help="From `scan --format json`, or - for a pipe."),
    ] = None,
    confirm: Annotated[list[str] | None, _ids("A true incident: like ones will rise.")] = None,
    dismiss: Annotated[list[str] | None, _ids("A false alarm: like ones will sink.")] = None,
    undo: Annotated[list[str] | None, _ids("Forget the verdict on this incident.")] = None,
    lists: Annotated[bool, typer.Option("--list", help="Print every verdict.")] = False,
) -> None:
    """Confirm or dismiss incidents, so that `scan --model` raises or lowers those like them."""
    from skyshrike.fusion.feedback_files import open_verdicts

    options = {True: confirm, False: dismiss, None: undo}
    orders = [(typed, verdict) for verdict, given in options.items() for typed in _split(given)]
    if not orders and (any(options.values()) or (incidents and not lists)):
        raise InputError("no incident was named; give --confirm ID, --dismiss ID or --list")
    judged, lines = _judge(orders, incidents, model) if orders else (open_verdicts(model), [])
    if lists or not orders:
        lines = [_line(*one) for one in judged.values()]
    confirmed = sum(verdict for _, verdict in judged.values())
    total = (
        f"{model} holds {counted(len(judged), 'verdict')}:"
        f" {confirmed:,} confirmed, {len(judged) - confirmed:,} dismissed"
    )
    with output(None) as file:
        print(*map(printable, [*lines, total]), sep="\n", file=file)


def _split(given: Sequence[str] | None) -> Iterator[str]:
    return (name.lower() for text in given or () for name in re.findall(r"[^\s,\"']+", text))


def _judge(
    orders: Sequence[tuple[str, bool | None]], incidents: Path | None, model: Path
) -> tuple[dict[str, "Judged"], list[str]]:
    """Give all of the model's verdicts, and a line for each change."""
    from skyshrike.fusion.feedback_files import changing_verdicts, read_incidents

    check_writable(model)
    protect([incidents], model)
    source = STANDARD_INPUT if incidents == STANDARD_OUTPUT else incidents
    offered = read_incidents(source, [typed for typed, _ in orders]) if source else {}
    with changing_verdicts(model) as judged:
        known = {name: incident for name, (incident, _) in judged.items()} | offered
        verdicts = _verdicts(orders, known, judged, incidents, model)
        for name, verdict in verdicts.items():
            judged.pop(name, None)
            if verdict is not None:
                judged[name] = known[name], verdict
    return judged, [_line(known[name], verdict) for name, verdict in verdicts.items()]


def _verdicts(
    orders: Sequence[tuple[str, bool | None]],
    known: Mapping[str, Incident],
    judged: Mapping[str, "Judged"],
    incidents: Path | None,
    model: Path,
) -> dict[str, bool | None]:
    from skyshrike.fusion.feedback_files import whole_id

    verdicts: dict[str, bool | None] = {}
    for typed, verdict in orders:
        name = whole_id(typed, judged if verdict is None else known)
        if name is None and verdict is None:
            raise InputError(f"{model}: it holds no verdict on {typed!r}; see --list")
        if name is None:
            raise InputError(
                f"{incidents or model}: no incident has the id {typed!r};"
                " name the file from `scan --format json` that has it"
            )
        if verdicts.setdefault(name, verdict) != verdict:
            raise InputError(
                f"{name} cannot be both {WORDS[verdicts[name]]} and {WORDS[verdict]}; choose one"
            )
    return verdicts


def _line(incident: Incident, verdict: bool | None) -> str:
    parties = f"{incident.source or '*'} -> {incident.target or '*'}"
    when = f"{incident.start.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return (
        f"{incident.id}  {WORDS[verdict]:9}  {when}  {incident.kind}  {parties}  {incident.summary}"
    )
