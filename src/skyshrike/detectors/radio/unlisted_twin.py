"""Access points that use the name of one of our networks."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.radio.twin import TwinDetector, twin_account
from skyshrike.views.air import twins
from skyshrike.words import counted


class UnlistedTwin(TwinDetector):
    """An address that the site file does not list beacons a name that it does.

    Misses a name that only looks the same, and a twin that answers probes but never beacons.
    """

    name = "unlisted-twin"
    inputs = (twins.UNLISTED,)

    def describe(self, row: Row) -> Account:
        # Edited rules may believe any row.
        allowed = twins.allowed_addresses(self.site).get(row["ssid"], [row["address"]])
        reason = (
            f"{counted(row['beacons'], 'beacon')} from {row['address']}; "
            f"the site file allows only {', '.join(allowed)}"
        )
        return twin_account(row, allowed, reason)
