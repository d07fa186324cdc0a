"""The sample captures: one minute at a site, as its network and a radio sensor saw it."""

from pathlib import Path

import numpy as np

from skyshrike.samples.attacks.floods import syn_flood
from skyshrike.samples.attacks.radio import deauth_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.drones import FAMILIES, drone_link
from skyshrike.samples.lookalikes import call, udp_camera, web_browsing
from skyshrike.samples.packets import ROUTER, host, merge, shift
from skyshrike.samples.pcap import write_pcap
from skyshrike.samples.remote_id import Aircraft, Place, remote_id_beacons, route_through
from skyshrike.samples.video import Video
from skyshrike.samples.wifi import AccessPoint, beacons, later, write_air

DRONE = FAMILIES["tello-app"].drone._replace(mac="60:60:1f:00:00:01")  # a prefix of DJI's
CONTROLLER = FAMILIES["tello-app"].controller
SCANNER = host("192.168.10.66")
FLOODER, GROUND_SERVER = host("192.168.50.99"), host("192.168.50.10")
LAPTOP, PHONE, RECORDER = host("192.168.50.20"), host("192.168.50.40"), host("192.168.50.60")

TAKE_OFF_S, FLIGHT_S = 10, 40
SERIAL, OPERATOR_ID = "1581FDEMO00000000001", "GBR-OP-DEMO00000001"
OPERATOR = Place(52.2400, -1.1000, 120)
# Metres east, north and up from the operator: out to the site, and to and fro across it.
WAYPOINTS = (
    *((12, 10, 0), (40, 45, 20), (75, 75, 40), (75, 120, 45), (105, 125, 45), (108, 75, 45)),
    *((138, 75, 45), (140, 125, 45), (170, 125, 45), (172, 75, 40), (150, 35, 30)),
)


def write_demo(path: Path) -> None:
    """A drone's link, two attacks and ordinary traffic, on Ethernet. Always the same bytes."""
    rng = np.random.default_rng(1)
    flight = drone_link("tello-app", FLIGHT_S, rng, drone=DRONE, video=Video(500_000, 25))
    packets = merge(
        web_browsing(LAPTOP, 55, rng),
        udp_camera(RECORDER, 60, rng, Video(200_000, 10)),
        shift(call(PHONE, 20, rng), 5),
        shift(flight, TAKE_OFF_S),
        shift(port_scan(SCANNER, DRONE, rng, open_ports={9999}), 25),
        shift(syn_flood(FLOODER, GROUND_SERVER, rng, per_s=1000, seconds=4), 45),
    )
    write_pcap(path, packets)


def write_demo_air(path: Path) -> None:
    """The same drone's Remote ID, and an attempt to cut off its pilot, in monitor mode."""
    rng = np.random.default_rng(2)
    route = route_through([OPERATOR.moved(*offset) for offset in WAYPOINTS], FLIGHT_S)
    aircraft = Aircraft(SERIAL, route, OPERATOR, OPERATOR_ID)
    network = AccessPoint(DRONE.mac, b"TELLO-000001", signal_dbm=-62)
    write_air(
        path,
        beacons(AccessPoint(ROUTER.mac, b"Site office"), 60, rng),
        later(remote_id_beacons(network, aircraft, FLIGHT_S), TAKE_OFF_S),
        later(deauth_flood(network, CONTROLLER.mac, rng, seconds=6), 34),
    )
