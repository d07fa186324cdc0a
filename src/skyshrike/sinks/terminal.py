"""Incidents for a person: what, who, when, how sure, and why."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from rich.console import Console
from rich.text import Text

from skyshrike.health import Health
from skyshrike.incident import Incident, Severity
from skyshrike.sinks.plain import printable
from skyshrike.times import duration_text

STYLES = {
    Severity.CRITICAL: "bold white on red",
    Severity.HIGH: "bold red",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "cyan",
    Severity.INFO: "dim",
}
MARGIN = len("CRITICAL ")
LABEL = len("filter  ")


def write_table(incidents: Iterable[Incident], out: TextIO) -> None:
    """The worst first, then the earliest."""
    ordered = sorted(incidents, key=lambda incident: (-incident.severity.rank, incident.start))
    several_inputs = len({incident.input for incident in ordered}) > 1
    for incident in ordered:
        _print(_lines(incident, several_inputs), out)


def write_live_table(revisions: Iterable[Incident], out: TextIO) -> None:
    """As things happen: in full when raised, when its severity changes, and when it closes."""
    shown: dict[str, Severity] = {}
    for incident in revisions:
        before = shown.pop(incident.id, None)
        if incident.status == "open":
            shown[incident.id] = incident.severity
        if incident.status == "open" and before == incident.severity:
            continue
        if incident.stands:
            news = "closed" if incident.is_final else "still open" if before else "raised"
            _print([*_lines(incident, True), _line("status", f"{news}, as {incident.id}")], out)
        else:
            fate = f"Merged into {incident.merged_into}" if incident.merged_into else ""
            _print([_line(incident.kind + " ", f"{incident.id}: {fate or incident.summary}")], out)


def write_health(health: Health, out: TextIO) -> None:
    is_deaf = health.state == "deaf"
    label = "DEAF" if is_deaf else "HEARING"
    news = f"  {health.time:%Y-%m-%d %H:%M:%S} UTC  {health.reason if is_deaf else 'again'}"
    style = STYLES[Severity.CRITICAL if is_deaf else Severity.INFO]
    _print(
        [
            Text.assemble(
                (label.ljust(MARGIN), style), (printable(health.sensor), "bold"), printable(news)
            )
        ],
        out,
    )


def _print(lines: Iterable[Text], out: TextIO) -> None:
    # The terminal wraps long lines itself, so that a filter can be copied whole.
    console = Console(file=out, soft_wrap=True)
    with console.capture() as styled:  # on a closed pipe, Rich would exit as --fail-on does
        console.print(*lines, sep="\n")
    print(styled.get(), file=out, flush=True)


def _lines(incident: Incident, names_input: bool) -> Iterator[Text]:
    severity = incident.severity.upper().ljust(MARGIN), STYLES[incident.severity]
    yield Text.assemble(severity, (incident.kind, "bold"), "  ", printable(incident.summary))
    yield _line("who", _parties(incident))
    yield from (_line(label, text) for label, text in _particulars(incident.details) if text)
    length = duration_text(incident.end - incident.start)
    place = f", in {incident.input}" if names_input and incident.input != "-" else ""
    yield _line("when", f"{incident.start:%Y-%m-%d %H:%M:%S} UTC, for {length}{place}")
    belief, ignorance = min(incident.belief, 0.99), max(incident.ignorance, 0.01)  # never certain
    yield _line("belief", f"{belief:.0%} ({ignorance:.0%} unknown)")
    for number, evidence in enumerate(incident.evidence):
        line = _line("" if number else "why", evidence.reason)
        yield line.append(f"  [{evidence.detector} {evidence.belief:.0%}]", "dim")
    if incident.filter:
        yield _line("filter", incident.filter)


def _line(label: str, text: str) -> Text:
    return Text.assemble(" " * MARGIN, (label.ljust(LABEL), "dim"), printable(text))


def _particulars(details: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def filled(*templates: str) -> str:
        names = [re.findall(r"{(\w+)", template) for template in templates]
        return ", ".join(
            template.format_map(details)
            for template, needed in zip(templates, names, strict=True)
            if all(details.get(name) is not None for name in needed)
        )

    yield (
        "id",
        filled("{make}", "serial {serial}", "operator {operator_id}", "Remote ID: {remote_id}"),
    )
    yield (
        "where",
        filled(
            "{latitude:.5f} {longitude:.5f}",
            "{altitude_m:.0f} m",
            "operator at {operator_latitude:.5f} {operator_longitude:.5f}",
        ),
    )
    yield "radio", filled('network "{ssid}"', "channel {channel}", "{signal_dbm} dBm")


def _parties(incident: Incident) -> str:
    if "system" in incident.details and not (incident.source or incident.target):
        return f"MAVLink system {incident.details['system']}"
    targets = _listed(incident.details.get("targets") or [incident.target])
    if incident.kind == "drone":
        return f"drone {incident.source or 'of the log'}" + (
            f", controller {targets}" if incident.target else ""
        )
    nobody = "many sources" if incident.details.get("sources", 0) > 1 else "unknown sender"
    source = incident.source or _listed(incident.details.get("suspects") or [nobody])
    everyone = "many hosts" if incident.kind == "host-sweep" else "anyone in reach"
    return f"{source} -> {targets if incident.target else everyone}"


def _listed(parties: Sequence[str | None]) -> str:
    return ", ".join(map(str, parties[:3])) + (" and others" if len(parties) > 3 else "")
