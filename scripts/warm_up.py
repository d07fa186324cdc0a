"""Write the captures by which `watch` loads every kernel: python -m scripts.warm_up

They are kept as files, since making them at each start would load pymavlink, add a seventh to the
wait and need a folder to write in. Needs Wireshark's editcap.
tests/live/test_warm_up.py tells when they no longer reach one.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from skyshrike.pipeline.live import WARM_UP
from skyshrike.samples import host, merge, write_pcap
from skyshrike.samples.attacks.floods import syn_flood
from skyshrike.samples.demo import DRONE, OPERATOR, OPERATOR_ID, SERIAL
from skyshrike.samples.mavlink import Sender
from skyshrike.samples.packets import Route
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.samples.remote_id import Aircraft, remote_id_beacons, route_through
from skyshrike.samples.services import arp_reply, lease, resolve
from skyshrike.samples.wifi import AccessPoint, write_air

SECONDS = 4


def write_ground(path: Path) -> None:
    station, rng = host("192.168.10.2"), np.random.default_rng(0)
    route, vehicle = Route(DRONE, station, 14550, 14550), Sender(1, 1)
    messages = {"HEARTBEAT": {"type": 2, "autopilot": 3}, "GPS_RAW_INT": {"fix_type": 3}}
    telemetry = [
        route.datagram(time_s, vehicle.send(EPOCH_S + time_s, name, **fields).frame)
        for time_s in range(SECONDS)
        for name, fields in messages.items()
    ]
    flood = syn_flood(host("192.168.10.66"), station, rng, per_s=300, seconds=1)
    arp = [*resolve(0, station, DRONE), arp_reply(1, station, DRONE)]
    write_pcap(path, merge(telemetry, flood, arp, lease(0, station, DRONE, rng)))


def write_radio(path: Path) -> None:
    route = route_through([OPERATOR, OPERATOR.moved(10, 10, 10)], SECONDS)
    aircraft = Aircraft(SERIAL, route, OPERATOR, OPERATOR_ID)
    point = AccessPoint(DRONE.mac, b"TELLO-000001")
    write_air(path, remote_id_beacons(point, aircraft, SECONDS), [point.beacon(0, 0)])


def main() -> None:
    WARM_UP.mkdir(exist_ok=True)
    write_ground(WARM_UP / "ground.pcap")
    with TemporaryDirectory() as folder:
        write_radio(radio := Path(folder, "radio.pcap"))
        subprocess.run(["editcap", "-F", "pcapng", radio, WARM_UP / "radio.pcapng"], check=True)


if __name__ == "__main__":
    main()
