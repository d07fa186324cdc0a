"""Password guessing."""

import polars as pl

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import flow_details, involving, service, to_service
from skyshrike.incident import Severity
from skyshrike.views.flows.contacts import LOGIN
from skyshrike.views.hosts.scopes import both, detection_scope
from skyshrike.views.schema import Column, per
from skyshrike.words import counted

_REFUSALS = both("refusals")
_TOTALS = "total_refusals", "total_passwords", "total_events"


class FailedLogins(Detector):
    """One client is refused again and again, keeps changing a password, or opens useless sessions.

    Misses guessing inside TLS, and guesses slower than two a minute.
    """

    name = "failed-logins"
    kind = "brute-force"
    inputs = (
        Column("refusals", "", "Logins refused in the clear, in four minutes", _REFUSALS),
        Column(
            "refused_share",
            "",
            "Their share of the answers",
            per(_REFUSALS, _REFUSALS + both("acceptances")),
        ),
        Column("passwords", "", "Changes of the password in a web form", both("passwords")),
        Column(
            "sessions",
            "",
            "SSH, Telnet, RDP or VNC sessions with room for no more than a login",
            pl.when(_REFUSALS == 0, pl.col("password") == 0).then(both("events")).otherwise(0),
        ),
        Column("session_s", "s", "Their mean length", per(both("event_seconds"), both("events"))),
    )
    view = detection_scope(("source", "target", "port"), LOGIN, 240, 3, inputs, *_TOTALS)

    def describe(self, row: Row) -> Account:
        parties, port = (row["source"], row["target"]), (row["protocol"], row["target_port"])
        if row["passwords"] > row["refusals"]:
            tries, noun = row["total_passwords"], "attempt"
            reason = f"{counted(tries, 'password')} sent to a web form, each unlike the last"
        elif row["refusals"]:
            tries, noun = row["total_refusals"], "attempt"
            reason = f"{counted(tries, 'login')} refused, {row['refused_share']:.0%} of the answers"
        else:
            tries, noun = row["total_events"], "session"
            reason = (
                f"{counted(tries, noun)} of about {row['session_s']:.1f} s, "
                "each too small to hold more than a login"
            )
        return Account(
            subject=parties,
            source=row["source"],
            target=row["target"],
            severity=Severity.HIGH,
            summary=f"Password guessing: {counted(tries, noun)} on {service(*port)}",
            reason=reason,
            filter=f"{involving(*parties)} && {to_service(*port)}",
            details={"attempts": tries, "port": row["target_port"], **flow_details(row)},
            size=tries,
        )
