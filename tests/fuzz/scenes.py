"""Sound traffic that sets off the detectors, and captures to carry it once it is damaged."""

import bz2
import gzip
import lzma
from functools import cache, partial

import numpy as np
import zstandard

from skyshrike.samples import FAMILIES, ROUTER, drone_link, host, merge, remote_id, wifi
from skyshrike.samples.attacks import addresses, floods, guessing, radio, scans, slow
from skyshrike.samples.mavlink import Sender, spliced
from skyshrike.samples.packets import Route, neighbours
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.samples.video import Video
from skyshrike.samples.wire import typed_bytes
from tests.air.gps_flights import between, fly
from tests.engine.traffic import ETHERNET, RADIOTAP, Blocks, frame
from tests.traffic import ATTACKER, VICTIM

KEY = bytes(range(32))
SERIAL = "1581FDEMO00000000001"
PLACE = remote_id.Place(52.24, -1.1, 120)
AIRCRAFT = remote_id.Aircraft(
    SERIAL, remote_id.route_through([PLACE, PLACE.moved(100, 0, 50)], 10), PLACE, "GBR-OP-1"
)
DRONE_NETWORK = wifi.AccessPoint("60:60:1f:00:00:01", b"TELLO-000001")
OFFICE = wifi.AccessPoint(ROUTER.mac, b"Office")
DOWNLINK = Route(host("10.0.0.1"), host("10.0.0.2"), 14_555, 14_550)
COMPRESSORS = (
    *[bytes] * 4,
    partial(gzip.compress, mtime=0),
    zstandard.compress,
    bz2.compress,
    partial(lzma.compress, preset=0),
)


@cache
def wired():
    """Scenarios, each a list of packets."""
    rng = np.random.default_rng(0)
    return [
        drone_link("tello-app", 7, rng, video=Video(200_000, 25)),
        scans.port_scan(ATTACKER, VICTIM, rng, ports=range(1, 100)),
        scans.host_sweep(ATTACKER, neighbours(VICTIM, 100), rng),
        addresses.arp_spoofing(ATTACKER, VICTIM, ROUTER, rng),
        addresses.dhcp_starvation(ATTACKER, ROUTER, rng, seconds=2),
        floods.syn_flood(ATTACKER, ROUTER, rng, per_s=300, seconds=3),
        slow.slow_dos(ATTACKER, VICTIM, rng, connections=40, seconds=40),
        *(
            guessing.password_guessing(ATTACKER, VICTIM, rng, service=service, guesses=20)
            for service in ("ftp", "ssh", "telnet", "http")
        ),
    ]


@cache
def drone_links():
    rng = np.random.default_rng(0)
    return [drone_link(name, 4, rng, video=Video(200_000, 25)) for name in FAMILIES]


@cache
def air():
    """Scenarios, each a list of times and frames under radiotap."""
    rng = np.random.default_rng(0)
    return [
        remote_id.remote_id_beacons(DRONE_NETWORK, AIRCRAFT, 10),
        wifi.beacons(OFFICE, 10, rng),
        wifi.roaming([OFFICE, DRONE_NETWORK, OFFICE], VICTIM.mac, 2),
        wifi.later(wifi.joining(DRONE_NETWORK, ATTACKER.mac), 3),
        radio.deauth_flood(DRONE_NETWORK, VICTIM.mac, rng, seconds=3),
        radio.beacon_flood(rng, seconds=4),
        radio.evil_twin(DRONE_NETWORK, rng, seconds=10),
        radio.evil_twin(OFFICE, rng, bssid=ATTACKER.mac, is_open=True, seconds=10),
    ]


@cache
def flight():
    """MAVLink of a vehicle that is led astray, its station, an intruder and a replay."""
    vehicle = fly(seconds=30, rate=2, start_s=EPOCH_S, route=DOWNLINK, gps=between(20, north_m=300))
    station = Sender(255, 190, key=KEY, route=DOWNLINK.back)
    intruder = Sender(255, 190, version=1, route=DOWNLINK.back._replace(source=ATTACKER))
    orders = [station.send(EPOCH_S + second, "HEARTBEAT", type=6) for second in range(30)]
    forged = [intruder.command(EPOCH_S + 15 + count, 400, 0, 21196) for count in range(5)]
    replayed = [one._replace(time_s=one.time_s + 20.5) for one in orders[:9]]
    return spliced(vehicle, orders, forged, replayed)


@cache
def everything():
    """A small capture of all three, for the files that steer a scan."""
    datagrams = [route.datagram(time_s - EPOCH_S, data) for time_s, data, route in flight()]
    frames = [ethernet(packet) for packet in merge(datagrams, *wired()[:5])]
    frames += [(RADIOTAP, *one) for one in wifi.together(*air())]
    return capture(sorted(frames, key=lambda one: one[1]))


def ethernet(packet):
    data = packet.target.mac_bytes + packet.source.mac_bytes + typed_bytes(packet)
    return ETHERNET, packet.time_s, data


def capture(frames, chance=None):
    """pcapng of link types, times and frames. By `chance`, the clock leaps and lengths lie."""
    blocks, leap_s = Blocks(), 0
    link_types = list(dict.fromkeys(link_type for link_type, _, _ in frames))
    parts = [blocks.section(), *map(blocks.interface, link_types)]
    for link_type, time_s, data in frames:
        missing = 0
        if chance and chance.one_in(50):
            leap_s += chance.choice([-0.5, 30, -5000, 5000]) * chance.one_in(40)
            missing = chance.choice([1, 100, 1 << 31])
        one = frame(time_s + leap_s, data)._replace(wire_bytes=len(data) + missing)
        parts.append(blocks.packet(one, link_types.index(link_type)))
    return b"".join(parts)


def read_frames(trial, frames, *views):
    """Every frame must be accounted for."""
    path = trial.write("frames.pcapng", capture(frames, trial), len(frames))
    with trial.may_refuse():
        assert trial.read_traffic(path, *views).frames == len(frames)
