"""Detectors of attacks on the air."""

from skyshrike.detectors.base import Detector
from skyshrike.detectors.radio.cloned_twin import ClonedTwin
from skyshrike.detectors.radio.drone_twin import DroneTwin
from skyshrike.detectors.radio.forged_dismissals import ForgedDismissals
from skyshrike.detectors.radio.invented_networks import InventedNetworks
from skyshrike.detectors.radio.open_twin import OpenTwin
from skyshrike.detectors.radio.second_controller import SecondController
from skyshrike.detectors.radio.unlisted_twin import UnlistedTwin
from skyshrike.views.air.watch import AirWatch

DETECTORS: tuple[type[Detector], ...] = (
    ForgedDismissals,
    InventedNetworks,
    UnlistedTwin,
    ClonedTwin,
    OpenTwin,
    DroneTwin,
    SecondController,
)
WATCHES: tuple[type[AirWatch]] = (AirWatch,)
