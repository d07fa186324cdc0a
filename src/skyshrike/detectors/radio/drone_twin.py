"""Copies of a drone's own network."""

from dataclasses import replace

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.radio.twin import TwinDetector, twin_account
from skyshrike.views.air import twins


class DroneTwin(TwinDetector):
    """A second address beacons the name of a drone's network, which has only one access point.

    Misses the copy of a name without a unit's number, since two toys of one make may share that.
    """

    name = "drone-twin"
    inputs = twins.NAMESAKE_MEASURES

    def describe(self, row: Row) -> Account:
        drone = row["namesake_address"]
        reason = f"{row['address']} and {drone} both beacon a name that belongs to one aircraft"
        return replace(twin_account(row, [drone], reason), needs_drone=True)
