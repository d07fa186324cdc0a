"""Positions that the vehicle's own motion does not bear out."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.navigation.motion import Check
from skyshrike.views.navigation.view import DEPARTURES

# For each check: what happened, its unit, and what denies it.
WORDING = {
    Check.JUMP: ("position jumped {} m", "m", "off the path of its reported velocity"),
    Check.DRIFT: ("position drifted {} m", "m", "off the path of its reported velocity"),
    Check.PARTING: ("position drifted {} m", "m", "off the path of the estimator's velocity"),
    Check.UNFELT: ("velocity changed by {} m/s", "m/s", "against the accelerometers"),
    Check.FROZEN: ("position froze for {} m of flight", "m", "to its last digit"),
}


class GpsMotion(GpsDetector):
    """The position jumps or drifts in a way that speed, estimator or accelerometers deny.

    Misses a spoofer that leads the vehicle off gently with a matching velocity, since the estimator
    follows it. A faulty receiver or estimator can look the same as a spoofer.
    """

    name = "gps-motion"
    kind = "gps-spoof"
    view = "departures"
    inputs = DEPARTURES

    def describe(self, row: Row) -> Account:
        event, unit, witness = WORDING[row["check"]]
        what = event.format(f"{row['observed']:,.0f}")
        return account_of(
            row,
            summary=f"GPS spoofing of system {row['system']}: {what}",
            reason=f"in {row['span_s']:.1f} s the {what}, {witness}; honest error explains "
            f"{row['allowed']:,.0f} {unit} at most",
            details={"reported_position": [row["latitude"], row["longitude"]]},
            size=row["observed"] / row["allowed"],
        )
