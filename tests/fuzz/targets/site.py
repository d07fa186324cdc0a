"""Site files and their key files, set to judge a capture."""

from tests.fuzz import scenes
from tests.fuzz.mutation import mutated
from tests.fuzz.settings import fuzz_option

FENCES = [
    {"centre": [52.24, -1.1], "radius_m": 500.0},
    {"corners": [[52.23, -1.11], [52.25, -1.11], [52.25, -1.09], [52.23, -1.09]]},
]
SITE = {
    "sensor": "north-gate",
    "mavlink_key_file": "link.key",
    "drones": [{"address": "60:60:1f:00:00:02", "name": "Survey 1"}, {"serial": "1581F0"}],
    "networks": [{"ssid": "Office", "bssids": [scenes.OFFICE.bssid]}, {"ssid": "TELLO-000001"}],
    "ignore": [{"kind": "port-scan", "source": "192.168.50.0/24"}, {"target": "fd00::/8"}],
}


def fuzz(trial):
    fuzz_option(trial, "site", lambda: site(trial))


def site(trial):
    keys = trial.choice([scenes.KEY, f"{scenes.KEY.hex()}\r\n".encode() * 2])
    trial.write("link.key", mutated(trial, keys) if trial.one_in(8) else keys, 0)
    own = [{"serial": scenes.SERIAL, "name": "Survey 2"}] * trial.one_in(2)
    return SITE | {"geofence": trial.choice(FENCES), "drones": SITE["drones"] + own}
