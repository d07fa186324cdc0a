"""Beacon floods."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.radio.network import BEACONS, network_details
from skyshrike.incident import Severity
from skyshrike.views.air import crowds
from skyshrike.words import counted

STRAY_NAMES = 0.1  # honest newcomers get counted with a flood


class InventedNetworks(Detector):
    """More new networks appear than real access points account for.

    Misses networks with clocks and sequence numbers of their own that were there before the
    capture began, or that appear a few at a time and keep beaconing.
    """

    name = "invented-networks"
    kind = "beacon-flood"
    needs = (Kind.STATION,)
    view = "crowds"
    inputs = crowds.MEASURES

    def describe(self, row: Row) -> Account:
        count = row["networks"]
        ssid = row["ssid"] if row["renamed"] <= STRAY_NAMES * count else None
        if row["stopped"] or row["frozen"]:
            sign = "their clocks do not run"
        elif row["chained"]:
            sign = "they share one radio's sequence numbers and clock"
        else:
            sign = f"none was there before, and {row['fleeting_share']:.0%} beaconed only once"
        name = f' named "{ssid}"' if ssid else ""
        return Account(
            subject=None,  # one tool may flood every channel
            source=None,
            target=None,
            severity=Severity.MEDIUM,
            summary=f"Beacon flood: {counted(count, 'invented network')}{name}",
            reason=f"{counted(count, 'new network')} at {row['per_s']:.0f} a second; {sign}",
            filter=BEACONS,
            details=network_details(row, ssid=ssid, networks=count, signal_dbm=row["signal"]),
            size=count,
            network=(ssid, None) if ssid else None,
        )
