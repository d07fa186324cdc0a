"""A good fix that collapses in flight."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.navigation.view import OUTAGES
from skyshrike.words import counted


class GpsOutage(GpsDetector):
    """An aircraft in flight loses its fix, or most of its satellites.

    Misses jamming that begins before take-off. Flying indoors or under a bridge looks the same, as
    does the failure of the only receiver.
    """

    name = "gps-outage"
    kind = "gps-jamming"
    view = "outages"
    inputs = OUTAGES

    def describe(self, row: Row) -> Account:
        loss = "the fix was" if row["lost_s"] else "most satellites were"
        left = counted(row["satellites"], "satellite")
        return account_of(
            row,
            summary=f"GPS jamming of system {row['system']}: {loss} lost in flight",
            reason=f"{loss} lost for {row['lost_s'] or row['scarce_s']:,.0f} s, with "
            f"{left} where {row['usual_satellites']:.0f} are usual",
            size=row["lost_s"] + row["scarce_s"],
        )
