"""The receiver's own warnings of jamming."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.navigation.view import JAMMING_WARNINGS


class GpsJammingFlag(GpsDetector):
    """The receiver says that it is jammed, or its measure of interference leaps in flight.

    Misses mild interference that costs no satellites, which a drone's own electronics also cause.
    """

    name = "gps-jamming-flag"
    kind = "gps-jamming"
    view = "warnings"
    inputs = JAMMING_WARNINGS

    def describe(self, row: Row) -> Account:
        state, drop, share = row["jamming_state"], row["quality_drop"], row["satellite_share"]
        signs = (
            (state > 1, f"the receiver's jamming state is {state}, where 1 is none"),
            (drop > 0, f"signal quality fell by {drop} points of 10 in flight"),
            (share < 1, f"{share:.0%} of the usual satellites are left"),
        )
        return account_of(
            row,
            summary=f"GPS jamming of system {row['system']}: the receiver reports interference",
            reason="; ".join(words for holds, words in signs if holds),
            size=state + drop,
            support=1 / 2,  # rows come a second apart
        )
