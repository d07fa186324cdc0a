"""The summary for a person: what was read and skipped, and what could not be looked for."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping

from skyshrike.incident import Severity
from skyshrike.summary import Summary
from skyshrike.times import duration_text
from skyshrike.words import counted

MOST_PROBLEMS = 10
WIDTH = 100


def warnings(summary: Summary) -> Iterator[str]:
    yield from summary.problems[:MOST_PROBLEMS]
    if unlisted := summary.problems[MOST_PROBLEMS:]:
        yield f"and {counted(len(unlisted), 'more input')} with a problem"
    if summary.overflow:
        yield summary.overflow


def scan_lines(summary: Summary) -> Iterator[str]:
    by_severity = {one.value: summary.incidents.get(one, 0) for one in reversed(Severity)}
    total = sum(by_severity.values())
    found = f"{counted(total, 'incident')} ({_listed(by_severity)})" if total else "No incidents"
    ignored = f"; {summary.ignored:,} ignored by the site file" if summary.ignored else ""
    yield f"{found}{ignored}."

    by_reason = defaultdict(list)
    for detector, reason in summary.not_run.items():
        by_reason[reason].append(detector)
    for reason, detectors in by_reason.items():
        yield _wrapped(f"Could not run ({reason}): ", f"{', '.join(detectors)}.")
    yield reading_line(summary)


def reading_line(summary: Summary) -> str:
    read = f"Read {summary.extent}, {summary.bytes / 1e6:,.1f} MB"
    if summary.rows:
        read += " of traffic"
    if len(summary.inputs) > 1:
        read += f" in {len(summary.inputs):,} inputs"
    if summary.start and summary.end:
        read += f" over {duration_text(summary.end - summary.start)}"
    parts = [
        f"{read}: {_listed(summary.read)}" if summary.read else read,
        f"skipped {_listed(summary.skipped) or 'none'}",
    ]
    if summary.partly_read:
        parts.append(f"read in part {_listed(summary.partly_read)}")
    if summary.duplicates:
        parts.append(f"counted {counted(summary.duplicates, 'duplicate')} once")
    if summary.other_logs:
        parts.append(f"passed over {counted(summary.other_logs, 'other Zeek log')}")
    if summary.channels:
        parts.append(f"heard {', '.join(map(str, summary.channels))} MHz")
    return "; ".join(parts) + "."


def _wrapped(opening: str, names: str) -> str:
    whole_names = textwrap.TextWrapper(
        WIDTH, opening, "  ", break_long_words=False, break_on_hyphens=False
    )
    return whole_names.fill(names)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
