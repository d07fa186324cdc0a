"""Giving out what `scan` and `watch` find: to `--out`, receivers, the report and the summary."""

import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

import msgspec
import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.options import output
from skyshrike.cli.scan_options import ScanOptions
from skyshrike.files import try_writing
from skyshrike.incident import Incident, Severity
from skyshrike.pipeline.scan import Scan
from skyshrike.sinks.catalogue import FORMATS, writer
from skyshrike.sinks.closing import scan_lines, warnings
from skyshrike.summary import Summary
from skyshrike.views.traffic import Traffic

if TYPE_CHECKING:
    from skyshrike.delivery.courier import Courier

THRESHOLD_MET = 1
MOST_LIVE_REPORTED = 10_000  # the latest incidents of a live run, for its report

Listener = Callable[[Incident], None]
# Takes the incidents to `--out` and the receivers, and shows each to the listener on the way.
# Returns what the output had no room for.
Spreader = Callable[[Scan, ScanOptions, "Courier | None", Listener], Counter[str]]


def give_out(running: Scan, traffic: Traffic | None, to: ScanOptions, spread: Spreader) -> None:
    """Run the scan to its end. A receiver's failure is told last, so it costs no other output."""
    is_live = running.source.is_live
    reported: deque[Incident] = deque(maxlen=MOST_LIVE_REPORTED if is_live else None)

    def keep_for_report(incident: Incident) -> None:
        if to.report and incident.is_final:
            reported.append(incident)

    for path in filter(None, (to.summary, to.report)):
        try_writing(path)
    with ExitStack() as stack:
        courier = None
        if to.urls:
            from skyshrike.delivery.courier import delivering

            courier = stack.enter_context(delivering(**to.urls, spool=to.spool, is_live=is_live))
        left_out = spread(running, to, courier, keep_for_report)
        account = running.summary
        account = msgspec.structs.replace(account, evictions=account.evictions | +left_out)
        if to.report and traffic:
            from skyshrike.sinks.report.scan import scan_page

            with output(to.report) as file:
                file.write(scan_page(reported, account, traffic))
            if len(reported) == reported.maxlen:
                say(f"warning: the report has only the latest {len(reported):,} incidents")
        if to.summary:
            with output(to.summary) as file:
                _write_summary(account, file)
        _close_with(account)
    if to.fail_on and any(Severity(found).rank >= to.fail_on.rank for found in account.incidents):
        raise typer.Exit(THRESHOLD_MET)


def spread_finished(
    running: Scan, to: ScanOptions, courier: "Courier | None", listener: Listener
) -> Counter[str]:
    with output(to.out) as file:
        incidents = _with_progress(running, None if to.format_name == "table" else file)
        listeners = [listener, courier.send] if courier else [listener]
        writer(FORMATS[to.format_name].write)(passing(incidents, listeners), file)
    return Counter()


def passing(incidents: Iterable[Incident], listeners: list[Listener]) -> Iterator[Incident]:
    for incident in incidents:
        for listener in listeners:
            listener(incident)
        yield incident


def _with_progress(running: Scan, results: IO[str] | None) -> Iterator[Incident]:
    """The bar is gone before a table, which waits for the last incident, is printed."""
    with progress(running.source.progress, results):
        yield from running


def _write_summary(account: Summary, file: IO[str]) -> None:
    # msgspec's own encoder refuses a file name that is not UTF-8.
    print(json.dumps(msgspec.to_builtins(account), indent=2), file=file)


def _close_with(account: Summary) -> None:
    for warning in warnings(account):
        say(f"warning: {warning}")
    print(*scan_lines(account), sep="\n", file=sys.stderr)
