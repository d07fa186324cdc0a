"""Attacks on Wi-Fi itself, as timed frames for `samples.wifi.write_air`."""

import struct

from numpy.random import Generator

from skyshrike.samples.packets import EVERYONE, Message
from skyshrike.samples.timing import ticks
from skyshrike.samples.wifi import (
    NOT_ASSOCIATED,
    AccessPoint,
    Subtype,
    beacons,
    random_mac,
)


def deauth_flood(
    point: AccessPoint,
    client: str | None,
    rng: Generator,
    *,
    per_s: float = 50,
    seconds: float = 10,
    both_ways: bool = True,
    subtype: Subtype = Subtype.DEAUTHENTICATION,
    reason: int = NOT_ASSOCIATED,
) -> list[Message]:
    """Forged in the access point's name, and in the client's; without a client, to everyone."""
    directions = [(point.bssid, client or EVERYONE.mac)]
    if client and both_ways:
        directions.append((client, point.bssid))
    body = struct.pack("<H", reason)
    return [
        (time_s, point.frame(subtype, *directions[count % len(directions)], body, count))
        for count, time_s in enumerate(ticks(per_s, seconds, rng))
    ]


def beacon_flood(
    rng: Generator,
    *,
    ssid: bytes | None = None,
    networks: int | None = None,
    per_s: float = 50,
    seconds: float = 10,
    channel: int = 6,
    keeps_time: bool = False,
) -> list[Message]:
    """Invented networks: a new one in each beacon, or so many `networks` in turn.

    They share the `ssid` if one is given. Most tools leave the clock at zero; with `keeps_time`
    it runs from the start of the flood.
    """
    times_s = ticks(per_s, seconds, rng)
    points = [
        AccessPoint(random_mac(rng), ssid or rng.bytes(5).hex().encode(), channel)
        for _ in range(networks or len(times_s))
    ]
    frames = []
    for count, time_s in enumerate(times_s):
        point = points[count % len(points)]._replace(uptime_s=0 if keeps_time else -time_s)
        frames.append(point._replace(signal_dbm=int(rng.normal(-48, 1))).beacon(time_s, count))
    return frames


def evil_twin(
    point: AccessPoint,
    rng: Generator,
    *,
    bssid: str | None = None,
    channel: int | None = None,
    is_open: bool = False,
    seconds: float = 20,
) -> list[Message]:
    """A newly started copy of the access point, down to its address unless `bssid` is given."""
    twin = point._replace(
        bssid=bssid or point.bssid,
        channel=channel or point.channel,
        security=None if is_open else point.security,
        uptime_s=rng.uniform(0, 2),
        signal_dbm=point.signal_dbm + 15,
    )
    return beacons(twin, seconds, rng)
