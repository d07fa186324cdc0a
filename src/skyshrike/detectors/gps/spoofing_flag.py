"""The receiver's own warning of spoofing."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.navigation.reception import SUSPECTED
from skyshrike.views.navigation.view import SPOOFING_WARNINGS


class GpsSpoofingFlag(GpsDetector):
    """The receiver says that it is being spoofed, in PX4's log or in GNSS_INTEGRITY.

    Most telemetry does not carry the flag, and many receivers never raise it.
    """

    name = "gps-spoofing-flag"
    kind = "gps-spoof"
    view = "warnings"
    inputs = SPOOFING_WARNINGS

    def describe(self, row: Row) -> Account:
        is_certain = row["spoofing_state"] > SUSPECTED
        return account_of(
            row,
            summary=f"GPS spoofing of system {row['system']}: the receiver reports it",
            reason=f"the receiver's spoofing state is {row['spoofing_state']}, where 1 is none",
            size=row["spoofing_state"],
            support=1 if is_certain else 1 / 2,  # rows come a second apart
        )
