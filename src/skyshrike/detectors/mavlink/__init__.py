"""Vehicles that speak MAVLink, and attacks on their links."""

from skyshrike.detectors.mavlink.injection import MavlinkInjection
from skyshrike.detectors.mavlink.message_flood import MessageFlood
from skyshrike.detectors.mavlink.replay import MavlinkReplay
from skyshrike.detectors.mavlink.vehicle import MavlinkVehicle
from skyshrike.views.mavlink.watch import Telemetry

DETECTORS = MavlinkVehicle, MavlinkInjection, MavlinkReplay, MessageFlood
WATCHES = (Telemetry,)
