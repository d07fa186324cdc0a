"""Detectors of drones that announce themselves, and of forged announcements."""

from skyshrike.detectors.identity.claimed_movement import ClaimedMovement
from skyshrike.detectors.identity.claimed_serials import ClaimedSerials
from skyshrike.detectors.identity.dji_droneid import DjiDroneId
from skyshrike.detectors.identity.network_name import NetworkName
from skyshrike.detectors.identity.remote_id import RemoteId
from skyshrike.detectors.identity.watch import DroneBroadcasts

DETECTORS = RemoteId, DjiDroneId, NetworkName, ClaimedMovement, ClaimedSerials
WATCHES = (DroneBroadcasts,)
