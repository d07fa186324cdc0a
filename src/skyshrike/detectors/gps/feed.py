"""Injected GPS messages."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.mavlink.layouts import names
from skyshrike.views.navigation.view import FEEDS
from skyshrike.words import counted


class GpsFeed(GpsDetector):
    """GPS_INPUT or HIL_GPS messages begin in flight, or come from a second sender.

    Misses a lone feed that begins before take-off, and one that takes the honest feed's name and
    stays near its position.
    """

    name = "gps-feed"
    kind = "gps-spoof"
    view = "feeds"
    inputs = FEEDS

    def describe(self, row: Row) -> Account:
        message, sender = names()[row["id"]], f"{row['sender']}/{row['component']}"
        when = (
            "while another sender was feeding that receiver"
            if row["rival"]
            else f"after {row['unfed_s']:,.0f} s of flight with no such feed"
        )
        where = f", {row['offset_m']:,.0f} m from its fix" if row["offset_m"] >= 0 else ""
        return account_of(
            row,
            is_sent_to_it=True,
            summary=f"GPS spoofing of system {row['system']}: injected {message}",
            reason=f"{counted(row['injected'], f'{message} message')} from {sender} {when}{where}",
            details={"sender": sender},
            size=row["injected"],
        )
