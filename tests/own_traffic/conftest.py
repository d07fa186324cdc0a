from itertools import product

import pytest

from skyshrike.pipeline.features import VIEWS
from skyshrike.samples import ROUTER
from skyshrike.samples.attacks.floods import busy_web_server
from skyshrike.samples.attacks.radio import deauth_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.mavlink import Sender, write_datagrams
from skyshrike.samples.packets import dial
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.samples.wifi import AccessPoint, beacons, write_air
from tests.traffic import ATTACKER, VICTIM, capture, seeded


@pytest.fixture(scope="session")
def every_view(tmp_path_factory):
    """A folder of ordinary traffic and one of attacks, each with rows for all five views."""
    ordinary, odd = tmp_path_factory.mktemp("ordinary"), tmp_path_factory.mktemp("odd")
    rng, network = seeded(), AccessPoint(ROUTER.mac, b"=Site office")
    capture(ordinary, busy_web_server(VICTIM, rng, per_s=5, seconds=10))
    capture(odd, port_scan(ATTACKER, VICTIM, rng, ports=range(1, 101), per_s=5))
    write_air(ordinary / "air.pcap", beacons(network, 5, rng))
    write_air(odd / "air.pcap", deauth_flood(network, VICTIM.mac, rng, seconds=1))
    for folder, system, message in (ordinary, 1, "HEARTBEAT"), (odd, 255, "SET_MODE"):
        sender = Sender(system, 1, route=dial(ROUTER, VICTIM, 14_550, rng))
        write_datagrams(
            folder / "link.pcap", (sender.send(EPOCH_S + n / 4, message) for n in range(40))
        )
    return ordinary, odd


@pytest.fixture(params=product(VIEWS, ["csv", "parquet"]), ids=".".join)
def labelled_view(request, command, every_view, tmp_path):
    """A table of those folders, whose stem is its view."""
    view, path = request.param[0], tmp_path / ".".join(request.param)
    command("features", *every_view, "--view", view, "--label=normal", "--label=odd", "--out", path)
    return path
