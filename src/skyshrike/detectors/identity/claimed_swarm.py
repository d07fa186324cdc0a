"""More aircraft than one sky holds."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.incident import Severity
from skyshrike.times import NS_PER_S
from skyshrike.views.radio.influx import MOST_AT_ONCE, MOST_PER_S
from skyshrike.views.schema import Column

# Beacons and NAN's action frames, and Bluetooth's advertisements.
ANNOUNCEMENTS = "wlan.fc.type_subtype in {8, 13} || btle.advertising_address"


class ClaimedSwarm(Detector):
    """Hundreds of new transmitters identify themselves as aircraft.

    Takes a light show in which each aircraft broadcasts for a forgery.
    """

    name = "claimed-swarm"
    kind = "remote-id-spoof"
    view = "claimed-swarms"
    needs = (Kind.STATION, Kind.BLUETOOTH)
    inputs = (
        Column(
            "aircraft",
            "",
            f"New transmitters with identification, once they are {MOST_AT_ONCE} "
            f"over {MOST_PER_S} a second",
        ),
    )

    def describe(self, row: Row) -> Account:
        count, seconds = row["aircraft"], max((row["end"] - row["start"]) / NS_PER_S, 1)
        return Account(
            subject=None,  # each bears its own address
            source=None,
            target=None,
            severity=Severity.HIGH,
            summary=f"Remote ID spoofing: a swarm of {count:,} aircraft",
            reason=f"{count:,} new transmitters within {seconds:,.0f} s; "
            "only those that stay are reported as drones",
            filter=ANNOUNCEMENTS,
            details={"aircraft": count},
            size=count,
        )
