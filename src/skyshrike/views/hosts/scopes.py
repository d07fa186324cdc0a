"""The ways of grouping contacts, and the columns that each gives."""

from dataclasses import dataclass

import polars as pl

from skyshrike.times import NS_PER_S
from skyshrike.views.flows import contacts
from skyshrike.views.schema import TIME, Column, per, seconds


@dataclass(frozen=True, eq=False)
class Scope:
    """Contacts with the `focus` trait are events. A group's windows start with its first event."""

    by: tuple[str, ...]  # of "source", "target" and "port"
    focus: int
    window_s: int
    least_packets: int  # in events; quieter windows are not written
    columns: tuple[Column, ...]


def both(name: str) -> pl.Expr:
    """A count over the whole window."""
    return pl.col(f"newer_{name}").cast(pl.Int64) + pl.col(f"older_{name}")


START = (
    pl.when(pl.col("older_events") > 0)
    .then(pl.min_horizontal("older_start", "newer_start"))
    .otherwise("newer_start")
)
END = pl.max_horizontal("older_end", "newer_end")
SPAN_S = seconds(END - START).clip(lower_bound=1)
FAILED_SHARE = (1 - per(both("answered"), both("flows"))).clip(lower_bound=0)

SPAN = (
    Column("start", "UTC", "First packet of the window", START.cast(TIME)),
    Column("end", "UTC", "Last packet of the window", END.cast(TIME)),
)

# Boyer and Moore's margin is at least this where one party sent four fifths of the packets.
HAS_LEADER = Column("has_leader", "", "", pl.col("votes") >= 0.6 * pl.col("votes_cast"))

WINDOW_S = 60
LONGEST_DELAY_S = 2  # before a new flow reports


def rate(count: pl.Expr, window_s: int) -> pl.Expr:
    """For a short window, which one long-lived flow among its events must not stretch."""
    return count / SPAN_S.clip(upper_bound=window_s + 1)


def detection_scope(
    by: tuple[str, ...],
    focus: int,
    window_s: int,
    least_packets: int,
    columns: tuple[Column, ...],
    *counts: str,
) -> Scope:
    """A scope whose rows also hold their parties, the leader's flow and the raw `counts`."""
    start = pl.max_horizontal(START, END - (window_s + LONGEST_DELAY_S) * NS_PER_S)
    raw = "tick", "input", "source", "source_port", "target", "protocol", *counts
    context = (
        Column("start", "UTC", "", (start if window_s < WINDOW_S else START).cast(TIME)),
        Column("end", "UTC", "", END.cast(TIME)),
        Column("target_port", "", "", pl.col("port")),
        *(Column(name, "", "") for name in raw),
    )
    return Scope(by, focus, window_s, least_packets, (*context, *columns))


def _host_scope(role: str) -> Scope:
    out, back = ("out", "back") if role == "source" else ("back", "out")
    columns = (
        *SPAN,
        Column("host", "", "Its address", pl.col(role)),
        Column(
            "role",
            "",
            "`source` for flows that it opened, `target` for others' flows to it",
            pl.lit(role),
        ),
        Column("flows", "", "New flows, and ARP requests", both("flows")),
        Column("failed_share", "", "Share of them unanswered or refused; 1 if none", FAILED_SHARE),
        Column(
            "probes", "", "New flows that only asked whether something is there", both("probes")
        ),
        Column("attempts", "", "Connection requests, pings and other new flows", both("attempts")),
        Column("peers", "", "Distinct hosts at the other end", pl.col("peers_window")),
        Column("ports", "", "Distinct target ports, by protocol", pl.col("ports_window")),
        Column("packets_sent", "", "By the host", both(f"packets_{out}")),
        Column("packets_received", "", "By the host", both(f"packets_{back}")),
        Column("bytes_sent", "B", "IP bytes, by the host", both(f"bytes_{out}")),
        Column("bytes_received", "B", "IP bytes, by the host", both(f"bytes_{back}")),
        Column("refused_logins", "", "Refusals that were sent in the clear", both("refusals")),
    )
    return Scope((role,), contacts.ANY, WINDOW_S, 0, columns)


SOURCES = _host_scope("source")
TARGETS = _host_scope("target")
