"""Every detector, with its bundled rules or the user's."""

from pathlib import Path

from skyshrike.detectors import gps, identity, mavlink, radio
from skyshrike.detectors.attacks.arp_claims import ArpClaims
from skyshrike.detectors.attacks.connection_flood import ConnectionFlood
from skyshrike.detectors.attacks.dhcp_requests import DhcpRequests
from skyshrike.detectors.attacks.failed_logins import FailedLogins
from skyshrike.detectors.attacks.host_probes import HostProbes
from skyshrike.detectors.attacks.packet_flood import PacketFlood
from skyshrike.detectors.attacks.port_probes import PortProbes
from skyshrike.detectors.attacks.stalled_connections import StalledConnections
from skyshrike.detectors.base import Detector
from skyshrike.detectors.drones.link_protocol import LinkProtocol
from skyshrike.detectors.drones.link_shape import LinkShape
from skyshrike.detectors.drones.link_sticks import LinkSticks
from skyshrike.detectors.drones.maker_prefix import MakerPrefix
from skyshrike.errors import check_known, within
from skyshrike.methods.ebrb.rule_file import read_rules
from skyshrike.site import Site
from skyshrike.views.neighbours.watch import Neighbours

_ALL: tuple[type[Detector], ...] = (
    LinkShape,
    LinkProtocol,
    LinkSticks,
    MakerPrefix,
    PortProbes,
    HostProbes,
    PacketFlood,
    ConnectionFlood,
    FailedLogins,
    StalledConnections,
    ArpClaims,
    DhcpRequests,
    *identity.DETECTORS,
    *radio.DETECTORS,
    *mavlink.DETECTORS,
    *gps.DETECTORS,
)
DETECTORS = {detector.name: detector for detector in _ALL}
WATCHES = Neighbours, *identity.WATCHES, *radio.WATCHES, *mavlink.WATCHES, *gps.WATCHES


def load_detectors(rule_file: Path | None = None, site: Site | None = None) -> list[Detector]:
    """A table in `rule_file` replaces that detector's rules. The others keep their own."""
    edited = read_rules(rule_file) if rule_file else {}
    for name, rules in edited.items():
        with within(rule_file):
            check_known("detector", name, DETECTORS)
            with within(f"detector {name!r}"):
                for feature in rules.features:
                    check_known("input", feature, [one.name for one in DETECTORS[name].inputs])
    return [
        kind(edited.get(name) or kind.bundled_rules(), site or Site())
        for name, kind in DETECTORS.items()
    ]
