"""Incidents for a person: what, who, when, how sure, and why."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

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
    # The terminal wraps long lines itself, so that a filter can be copied whole.
    console = Console(file=out, soft_wrap=True)
    for incident in ordered:
        with console.capture() as styled:  # on a closed pipe, Rich would exit as --fail-on does
            console.print(*_lines(incident, several_inputs), sep="\n")
        print(styled.get(), file=out)


def _lines(incident: Incident, names_input: bool) -> Iterator[Text]:
    severity = incident.severity.upper().ljust(MARGIN), STYLES[incident.severity]
    yield Text.assemble(severity, (incident.kind, "bold"), "  ", printable(incident.summary))
    yield _line("who", _parties(incident))
    length = duration_text(incident.end - incident.start)
    place = f", in {incident.input}" if names_input else ""
    yield _line("when", f"{incident.start:%Y-%m-%d %H:%M:%S} UTC, for {length}{place}")
    yield _line("belief", f"{incident.belief:.0%} ({incident.ignorance:.0%} unknown)")
    for number, evidence in enumerate(incident.evidence):
        line = _line("" if number else "why", evidence.reason)
        yield line.append(f"  [{evidence.detector} {evidence.belief:.0%}]", "dim")
    yield _line("filter", incident.filter)


def _line(label: str, text: str) -> Text:
    return Text.assemble(" " * MARGIN, (label.ljust(LABEL), "dim"), printable(text))


def _parties(incident: Incident) -> str:
    targets = _listed(incident.details.get("targets") or [incident.target])
    if incident.kind == "drone":
        return f"drone {incident.source}" + (f", controller {targets}" if incident.target else "")
    source = incident.source or _listed(incident.details.get("suspects") or ["many sources"])
    return f"{source} -> {targets if incident.target else 'many hosts'}"


def _listed(parties: Sequence[str | None]) -> str:
    return ", ".join(map(str, parties[:3])) + (" and others" if len(parties) > 3 else "")
