"""Generated radio attacks, blatant and subtle, spliced into the public captures."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

import skyshrike
from benchmarks.real_captures import Labelled, labelled
from skyshrike.capture.reader import Capture
from skyshrike.samples import Host, framing, wifi
from skyshrike.samples.attacks.radio import beacon_flood, deauth_flood, evil_twin
from skyshrike.samples.monitor import LINK_RADIOTAP
from skyshrike.samples.packets import Message, dial
from skyshrike.samples.pcap import EPOCH_S, LINK_ETHERNET, write_frames
from skyshrike.samples.timing import ticks
from skyshrike.samples.wifi import AccessPoint, Subtype, random_mac
from skyshrike.samples.wire import ip_bytes, typed_bytes
from skyshrike.times import NS_PER_S

WITHIN_S = 5  # a splice ends this long after its attack starts
LEAST_BEFORE_S = 3
LEAST_BEACONS = 30
LINK_WIFI, LINK_RAW_IP = 105, 101
SUITES = {"open": wifi.OPEN, "wpa3": wifi.WPA3}
INTRUDER = Host("02:11:22:33:44:55", "192.168.169.77")


class Background(NamedTuple):
    name: str
    link_type: int
    start_ns: int
    frames: list[Message]  # from then


class Splice(NamedTuple):
    attack: str
    kind: str
    background: Background
    start_s: float
    frames: list[Message]  # from the attack's start, in the background's link type
    site: str = ""

    def is_found(self, folder: Path) -> bool:
        """As one incident that starts with the attack, in a capture that ends 5 s later."""
        frames = wifi.together(self.background.frames, wifi.later(self.frames, self.start_s))
        heard = (frame for frame in frames if frame[0] <= self.start_s + WITHIN_S)
        write_frames(folder / "splice.pcap", self.background.link_type, heard)
        (folder / "site.toml").write_text(self.site, encoding="utf-8")
        found = skyshrike.scan(folder / "splice.pcap", site=folder / "site.toml")
        starts_s = [one.start.timestamp() - EPOCH_S for one in found if one.kind == self.kind]
        return len(starts_s) == 1 and abs(starts_s[0] - self.start_s) <= WITHIN_S


def read_background(capture: Labelled) -> Background:
    frames = [
        (int(one["time"]), int(one["link_type"]), bytes(data[one["at"] :][: one["captured_bytes"]]))
        for data, piece in Capture(str(capture.path)).pieces()
        for one in piece
    ]
    first_ns = min(time for time, _, _ in frames)
    timed = [((time - first_ns) / NS_PER_S, frame) for time, _, frame in frames]
    return Background(capture.path.name, frames[0][1], first_ns, timed)


def _deauth(point: AccessPoint, rng: Generator, *, to_all: bool = False, **how) -> list[Message]:
    return deauth_flood(point, None if to_all else random_mac(rng), rng, **how)


def _flood(point: AccessPoint, rng: Generator, *, copies: bool = False, **how) -> list[Message]:
    return beacon_flood(rng, ssid=point.ssid if copies else None, channel=point.channel, **how)


def _plausible_flood(point: AccessPoint, rng: Generator) -> list[Message]:
    """Each network has an uptime and sequence numbers of its own."""
    return [
        AccessPoint(random_mac(rng), rng.bytes(4).hex().encode(), point.channel)
        ._replace(uptime_s=rng.uniform(1e4, 1e7), signal_dbm=int(rng.normal(-50, 1.5)))
        .beacon(time_s, int(rng.integers(4096)))
        for time_s in ticks(10, WITHIN_S, rng)
    ]


def _twin(point: AccessPoint, rng: Generator, **how) -> list[Message]:
    return evil_twin(point, rng, bssid=random_mac(rng), **how)


def _clone_elsewhere(point: AccessPoint, rng: Generator) -> list[Message]:
    return evil_twin(
        point, rng, channel=(1 if point.channel < 14 else 36) + 8 * (point.channel < 5)
    )


Attack = Callable[[AccessPoint, Generator], list[Message]]
UNLISTED, OPEN_COPY = "another address, with a site file", "open copy of a protected network"
ON_ANY_NETWORK: dict[str, dict[str, Attack]] = {
    "deauth-flood": {
        "to everyone, 200 a second": partial(_deauth, to_all=True, per_s=200),
        "to everyone, 1 a second": partial(_deauth, to_all=True, per_s=1),
        "both ways, a burst of 20": partial(_deauth, per_s=400, seconds=0.05),
        "to one client, 10 a second": partial(_deauth, both_ways=False, per_s=10),
        "to one client, 1 a second": partial(_deauth, both_ways=False, per_s=1),
        "disassociation, 4 a second": partial(_deauth, subtype=Subtype.DISASSOCIATION, per_s=4),
    },
    "beacon-flood": {
        "random names, 50 a second": _flood,
        "one name, 4 a second": partial(_flood, copies=True, per_s=4),
        "40 networks with a running clock": partial(_flood, networks=40, keeps_time=True),
        "plausible clocks, 10 a second": _plausible_flood,
    },
    "evil-twin": {
        "same address and channel": evil_twin,
        "same address, another channel": _clone_elsewhere,
        UNLISTED: _twin,
        OPEN_COPY: partial(_twin, is_open=True),
    },
}
ON_A_DRONE: dict[str, dict[str, Attack]] = {
    "evil-twin": {"a drone's name from another address": _twin},
    "link-hijack": {
        "a second station joins": lambda point, rng: wifi.joining(point, random_mac(rng))
    },
}


def splices(data: Path, rounds: int = 1) -> Iterator[Splice]:
    rng = np.random.default_rng(0)
    for capture in labelled(data, "benign", "drone", "remote-id"):
        if capture.path.parent.name != "benign":
            background = read_background(capture)
            for _ in range(rounds):
                yield from _on_the_air(capture, background, rng)
                yield from _in_ip(capture, background, rng)


def _on_the_air(capture: Labelled, background: Background, rng: Generator) -> Iterator[Splice]:
    """Against the access point that is heard most, at a time when it is heard."""
    beacons = skyshrike.features(capture.path, view="radio").filter(
        pl.col("ssid").is_not_null(), subtype="beacon", damaged=False
    )
    if capture.label == "drone":
        beacons = beacons.filter(pl.col("bssid").is_in(capture.truth.split()))
    beacons = beacons.filter(pl.col("bssid") == pl.col("bssid").mode().min())
    if len(beacons) < LEAST_BEACONS or background.link_type not in (LINK_RADIOTAP, LINK_WIFI):
        return
    heard_s = (beacons["time"].dt.epoch("ns").to_numpy() - background.start_ns) / NS_PER_S
    earliest_s = heard_s[0] + LEAST_BEFORE_S
    latest_s = max(heard_s[-1] - WITHIN_S, earliest_s)
    heard = beacons.row(0, named=True)
    point = AccessPoint(
        heard["bssid"],
        heard["ssid"].encode(),
        heard["channel"] or 6,
        SUITES.get(heard["security"], wifi.WPA2),
        signal_dbm=min((heard["signal_dbm"] or -55) + int(rng.integers(-5, 25)), -25),
    )
    site = f'[[networks]]\nssid = "{heard["ssid"]}"\nbssids = {[point.bssid]}'
    catalogues = [ON_ANY_NETWORK, ON_A_DRONE] if capture.label == "drone" else [ON_ANY_NETWORK]
    for kind, attacks in (item for catalogue in catalogues for item in catalogue.items()):
        for name, attack in attacks.items():
            if name == OPEN_COPY and point.security is wifi.OPEN:
                continue
            frames = attack(point, rng)
            if background.link_type == LINK_WIFI:
                frames = [(time_s, frame[frame[2] :]) for time_s, frame in frames]
            start_s = rng.uniform(earliest_s, latest_s)
            yield Splice(name, kind, background, start_s, frames, site * (name == UNLISTED))


def _in_ip(capture: Labelled, background: Background, rng: Generator) -> Iterator[Splice]:
    """While the pilot's commands are flowing."""
    if capture.label != "drone" or background.link_type not in (LINK_ETHERNET, LINK_RAW_IP):
        return
    drone_ip, _ = capture.parties
    windows = skyshrike.features(capture.path, view="links")
    flown = windows.filter(pl.col("protocol_commands") > 1, source=drone_ip).sort("start")
    window = flown.row(len(flown) // 2, named=True)
    start_s = window["start"].timestamp() - background.start_ns / NS_PER_S
    drone = Host(window["source_mac"] or INTRUDER.mac, drone_ip)
    route = dial(INTRUDER, drone, window["source_port"], rng)
    for per_s in (50, 1):
        command = framing.e88_sticks(0, framing.Sticks(0, 0, -1, 0))
        packets = route.datagrams((time_s, command) for time_s in ticks(per_s, WITHIN_S, rng))
        frames = [
            (one.time_s, drone.mac_bytes + INTRUDER.mac_bytes + typed_bytes(one))
            if background.link_type == LINK_ETHERNET
            else (one.time_s, ip_bytes(one))
            for one in packets
        ]
        name = f"a second host commands, {per_s} a second"
        yield Splice(name, "link-hijack", background, start_s, frames)
