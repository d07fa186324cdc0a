"""Positions that the vehicle's own motion does not bear out."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.gps.vehicle import GpsDetector, account_of
from skyshrike.views.navigation.motion import Check
from skyshrike.views.navigation.watch import DEPARTURES

# For each check: what the position did, the unit, and what denies it.
WORDING = {
    Check.JUMP: ("position jumped", "m", "its reported velocity explains"),
    Check.DRIFT: ("position drifted", "m", "its reported velocity explains"),
    Check.PARTING: ("position drifted", "m", "the estimator's velocity explains"),
    Check.UNFELT: ("velocity changed", "m/s", "the accelerometers explain"),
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
        what = f"{event} by {row['observed']:,.0f} {unit}"
        return account_of(
            row,
            summary=f"GPS spoofing of system {row['system']}: {what}",
            reason=f"{what} in {row['span_s']:.1f} s; with honest error, {witness} "
            f"{row['allowed']:,.0f} {unit} at most",
            details={"reported_position": [row["latitude"], row["longitude"]]},
            size=row["observed"] / row["allowed"],
        )
