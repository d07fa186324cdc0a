"""DJI aircraft that put their flight record in their beacons."""

from typing import ClassVar

from skyshrike.decode.records import Kind
from skyshrike.detectors.identity.sender import BroadcastDetector
from skyshrike.views.radio.identification.claim import Scheme


class DjiDroneId(BroadcastDetector):
    """A transmitter's beacons hold DJI's DroneID.

    Misses DroneID over OcuSync, which no Wi-Fi adapter hears.
    """

    name = "dji-droneid"
    needs = (Kind.STATION,)
    schemes: ClassVar = {Scheme.DJI: "DJI DroneID"}
    make = "DJI"
