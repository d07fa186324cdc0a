"""The sample capture: a minute at a site with a drone, two attacks and ordinary traffic."""

from pathlib import Path

import numpy as np

from skyshrike.samples.attacks.floods import syn_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.drones import FAMILIES, drone_link
from skyshrike.samples.lookalikes import call, udp_camera, web_browsing
from skyshrike.samples.packets import host, merge, shift
from skyshrike.samples.pcap import write_pcap
from skyshrike.samples.video import Video

DRONE = FAMILIES["tello-app"].drone._replace(mac="60:60:1f:00:00:01")  # a prefix of DJI's
CONTROLLER = FAMILIES["tello-app"].controller
SCANNER = host("192.168.10.66")
FLOODER, GROUND_SERVER = host("192.168.50.99"), host("192.168.50.10")
LAPTOP, PHONE, RECORDER = host("192.168.50.20"), host("192.168.50.40"), host("192.168.50.60")


def write_demo(path: Path) -> None:
    """Write the same bytes every time."""
    rng = np.random.default_rng(1)
    flight = drone_link("tello-app", 40, rng, drone=DRONE, video=Video(500_000, 25))
    packets = merge(
        web_browsing(LAPTOP, 55, rng),
        udp_camera(RECORDER, 60, rng, Video(200_000, 10)),
        shift(call(PHONE, 20, rng), 5),
        shift(flight, 10),
        shift(port_scan(SCANNER, DRONE, rng, open_ports={9999}), 25),
        shift(syn_flood(FLOODER, GROUND_SERVER, rng, per_s=1000, seconds=4), 45),
    )
    write_pcap(path, packets)
