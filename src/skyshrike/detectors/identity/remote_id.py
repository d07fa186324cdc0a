"""Aircraft that broadcast who and where they are, as the law asks."""

from typing import ClassVar

from skyshrike.decode.records import Kind
from skyshrike.detectors.identity.sender import BroadcastDetector
from skyshrike.views.radio.identification.claim import Scheme


class RemoteId(BroadcastDetector):
    """A transmitter sends ASTM Remote ID, over Wi-Fi or Bluetooth, or the French identification.

    Misses a carrier or channel that was not captured. Nothing proves that an aircraft is there.
    """

    name = "remote-id"
    needs = (Kind.STATION, Kind.BLUETOOTH)
    schemes: ClassVar = {Scheme.ASTM: "Remote ID", Scheme.FRENCH: "French identification"}
