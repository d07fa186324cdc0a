"""Every detector, with its bundled rules or the user's."""

from pathlib import Path
from pkgutil import resolve_name

from skyshrike.detectors.base import Detector
from skyshrike.detectors.identity.watch import DroneBroadcasts
from skyshrike.errors import check_known, within
from skyshrike.incident import KINDS
from skyshrike.methods.arrays import check_distinct
from skyshrike.methods.ebrb.rule_file import read_rules
from skyshrike.site import Site
from skyshrike.views.air.watch import AirWatch
from skyshrike.views.neighbours.watch import Neighbours
from skyshrike.views.telemetry import Telemetry

# A line for each detector: its module under this package, and its class.
_LISTED = (
    "drones.link_shape:LinkShape",
    "drones.link_protocol:LinkProtocol",
    "drones.link_sticks:LinkSticks",
    "drones.maker_prefix:MakerPrefix",
    "attacks.port_probes:PortProbes",
    "attacks.host_probes:HostProbes",
    "attacks.packet_flood:PacketFlood",
    "attacks.connection_flood:ConnectionFlood",
    "attacks.failed_logins:FailedLogins",
    "attacks.stalled_connections:StalledConnections",
    "attacks.arp_claims:ArpClaims",
    "attacks.dhcp_requests:DhcpRequests",
    "identity.remote_id:RemoteId",
    "identity.dji_droneid:DjiDroneId",
    "identity.network_name:NetworkName",
    "identity.claimed_movement:ClaimedMovement",
    "identity.claimed_serials:ClaimedSerials",
    "identity.claimed_swarm:ClaimedSwarm",
    "radio.forged_dismissals:ForgedDismissals",
    "radio.invented_networks:InventedNetworks",
    "radio.unlisted_twin:UnlistedTwin",
    "radio.cloned_twin:ClonedTwin",
    "radio.open_twin:OpenTwin",
    "radio.drone_twin:DroneTwin",
    "radio.second_controller:SecondController",
    "mavlink.vehicle:MavlinkVehicle",
    "mavlink.injection:MavlinkInjection",
    "mavlink.replay:MavlinkReplay",
    "mavlink.message_flood:MessageFlood",
    "gps.motion:GpsMotion",
    "gps.feed:GpsFeed",
    "gps.spoofing_flag:GpsSpoofingFlag",
    "gps.outage:GpsOutage",
    "gps.jamming_flag:GpsJammingFlag",
)
_CLASSES: list[type[Detector]] = [resolve_name(f"{__package__}.{line}") for line in _LISTED]
DETECTORS = {detector.name: detector for detector in _CLASSES}
WATCHES = Neighbours, DroneBroadcasts, AirWatch, Telemetry
_OTHER_VIEWS = "flows", "links", "radio", "mavlink"  # which no watch gives


def load_detectors(rule_file: Path | None = None, site: Site | None = None) -> list[Detector]:
    """A table in `rule_file` replaces that detector's rules. The others keep their own."""
    _check_names()
    edited = read_rules(rule_file) if rule_file else {}
    for name, rules in edited.items():
        with within(rule_file):
            check_known("detector", name, DETECTORS)
            with within(f"detector {name!r}"):
                for feature in rules.features:
                    check_known("input", feature, [one.name for one in DETECTORS[name].inputs])
    return [kind(edited.get(name), site or Site()) for name, kind in DETECTORS.items()]


def _check_names() -> None:
    """A name that is taken twice, or mistyped, would silently leave a detector without rows."""
    views = [*_OTHER_VIEWS, *(view for watch in WATCHES for view in watch.views)]
    check_distinct("view", views)
    check_distinct("detector", (detector.name for detector in _CLASSES))
    for detector in _CLASSES:
        with within(f"detector {detector.name!r}"):
            check_known("kind", detector.kind, KINDS)
            if isinstance(detector.view, str):
                check_known("view", detector.view, views)
