"""Floods of well-formed MAVLink."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.mavlink.base import (
    MavlinkDetector,
    sender_filter,
    sender_name,
    sender_subject,
)
from skyshrike.incident import Severity
from skyshrike.views.schema import Column
from skyshrike.words import counted

ENOUGH_SECONDS = 2  # a link that has stalled delivers its backlog in one
LEADING_SHARE = 0.5


class MessageFlood(MavlinkDetector):
    """Messages that are rare on a working link come by the hundred.

    Misses a flood that passes for a file or parameter transfer, or for the autopilot's telemetry.
    """

    name = "message-flood"
    kind = "flood"
    view = "message_rates"
    inputs = (
        Column("greetings", "1/s", "The loudest sender's heartbeats, pings and requests for lists"),
        Column("commands", "1/s", "Its commands"),
        Column("share", "", "The share of both in its messages"),
        Column("all_others", "1/s", "All messages that are not an autopilot's or a transfer's"),
        Column("senders", "", "Distinct senders"),
    )

    def describe(self, row: Row) -> Account:
        has_leader = row["loud_share"] >= LEADING_SHARE
        per_s = row["messages"] if has_leader else row["all_others"]
        senders = sender_name(row) if has_leader else counted(row["senders"], "sender")
        details = {"system": row["system"], "component": row["component"]} if has_leader else {}
        is_commands = has_leader and row["commands"] >= LEADING_SHARE * row["messages"]
        return Account(
            subject=row["target"] or row["place"],  # as packet-flood's, so that both are one event
            source=row["source"],
            target=row["target"],
            severity=Severity.MEDIUM,
            summary=f"Flood: {per_s:,} MAVLink messages/s from {senders}",
            reason=f"at its peak, {counted(per_s, 'message')} in a second; the loudest sender's "
            f"held {row['greetings']:,} heartbeats, pings or requests for lists "
            f"and {counted(row['commands'], 'command')}",
            filter=sender_filter(row),
            details=details | {"messages_per_s": per_s},
            size=per_s,
            support=1 / ENOUGH_SECONDS,
            side_effect_of=("mavlink-injection",) if is_commands else (),
            cause_subject=sender_subject(row),
        )
