"""A short flight with Remote ID."""

from skyshrike.samples.remote_id import Aircraft, remote_id_beacons, route_through
from skyshrike.samples.wifi import AccessPoint, later

SECONDS = 20


def flight(operator, number=0, *, serial=None, name="yard", start_s=0):
    """It ends 200 m east of the operator, 100 m north and 30 m up."""
    places = [
        operator.moved(10, 0),
        operator.moved(100, 0, 30),
        *[operator.moved(200, 100, 30)] * 2,
    ]
    route = route_through(places, SECONDS)
    aircraft = Aircraft(serial or f"1581FTEST{number:011}", route, operator, serial or "")
    point = AccessPoint(f"02:00:00:00:01:{number:02x}", name.encode())
    return later(remote_id_beacons(point, aircraft, SECONDS), start_s)
