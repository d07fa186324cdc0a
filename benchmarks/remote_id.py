"""Forged Remote ID spliced into real captures, honest flights likewise, and speed beside tshark.

python -m benchmarks.remote_id DATA_FOLDER detection|speed
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

import skyshrike
from skyshrike.capture.reader import Capture
from skyshrike.samples.monitor import LINK_RADIOTAP
from skyshrike.samples.packets import Message
from skyshrike.samples.pcap import write_frames
from skyshrike.samples.remote_id import (
    NO_FIX,
    Aircraft,
    Place,
    Route,
    remote_id_beacons,
    remote_id_element,
    route_through,
)
from skyshrike.samples.timing import log_uniform, pick
from skyshrike.samples.wifi import AccessPoint, random_mac, together, write_air
from skyshrike.times import NS_PER_S

# Each background has a real Parrot Anafi or real networks in it.
ANAFI = "remoteid/parrot-anafi-real.pcapng"
BACKGROUNDS = ANAFI, "wifi/dense-69-networks.pcap", "wifi/residential.pcap", "wifi/mesh.pcap"
ANAFI_SERIAL, ANAFI_MAC, FIELD = "1588E040445AC004418", "90:3a:e6:5b:c8:a8", Place(47.19871, 8.7302)
START_S, WITHIN_S, HONEST_S = 12.0, 5.0, 60.0
TRIALS = 20
SPEED_FRAMES = 1_000_000
TSHARK_FIELDS = (
    "frame.time_epoch",
    "wlan.fc.type_subtype",
    "wlan.ta",
    "wlan.ra",
    "wlan.bssid",
    "wlan.seq",
    "wlan.ssid",
    "wlan_radio.channel",
    "wlan_radio.signal_dbm",
)

Scenario = Callable[[Generator], list[Message]]


def real_frames(path: Path) -> list[Message]:
    frames = [
        (int(time), data[at : at + size].tobytes())
        for data, headers in Capture(str(path)).pieces()
        for time, at, size in headers[["time", "at", "captured_bytes"]].tolist()
    ]
    first = min(time for time, _ in frames)
    return [((time - first) / NS_PER_S, frame) for time, frame in frames]


def new_point(rng: Generator) -> AccessPoint:
    return AccessPoint(random_mac(rng), b"RID")


def new_serial(rng: Generator) -> str:
    return f"1ABCF{rng.bytes(7).hex().upper()}"


def away(place: Place, metres: float, rng: Generator) -> Place:
    angle = rng.uniform(0, 2 * np.pi)
    return place.moved(metres * np.sin(angle), metres * np.cos(angle))


def flight(rng: Generator, m_per_s: float, start: Place = FIELD) -> Route:
    """With a turn every five seconds."""
    places = [start]
    while len(places) <= HONEST_S / 5:
        places.append(away(places[-1], 5 * m_per_s, rng))
    return route_through(places, HONEST_S)


def broadcast(route: Route, rng: Generator, seconds: float = START_S + WITHIN_S) -> list[Message]:
    aircraft = Aircraft(new_serial(rng), route, FIELD)
    return remote_id_beacons(new_point(rng), aircraft, seconds, per_s=pick([1, 5, 10], rng))


def teleport(least_m: float, most_m: float) -> Scenario:
    def scenario(rng: Generator) -> list[Message]:
        before, metres = flight(rng, rng.uniform(0, 10)), log_uniform(least_m, most_m, rng)
        after = flight(rng, rng.uniform(0, 10), away(before(START_S), metres, rng))
        return broadcast(lambda at: before(at) if at < START_S else after(at - START_S), rng)

    return scenario


def racing(least_m_per_s: float, most_m_per_s: float) -> Scenario:
    def scenario(rng: Generator) -> list[Message]:
        route = flight(rng, log_uniform(least_m_per_s, most_m_per_s, rng))
        return broadcast(lambda at: route(max(at - START_S, 0)), rng)

    return scenario


def swarm(least: int, most: int) -> Scenario:
    def scenario(rng: Generator) -> list[Message]:
        point, per_s = new_point(rng), pick([1, 5], rng)
        fleet = [
            Aircraft(new_serial(rng), flight(rng, 5, away(FIELD, 300, rng)))
            for _ in range(rng.integers(least, most + 1))
        ]
        starts_s = START_S + rng.uniform(0, 1 / per_s, len(fleet))
        return together(
            *(
                remote_id_beacons(point, aircraft, WITHIN_S, start_s, per_s)
                for aircraft, start_s in zip(fleet, starts_s, strict=True)
            )
        )

    return scenario


def twin(least_m: float, most_m: float) -> Scenario:
    """A copy of the real Anafi, from its address or another."""

    def scenario(rng: Generator) -> list[Message]:
        point = AccessPoint(pick([ANAFI_MAC, random_mac(rng)], rng), b"RID")
        route = flight(rng, 3, away(FIELD, log_uniform(least_m, most_m, rng), rng))
        copy = Aircraft(ANAFI_SERIAL, lambda at: route(at - START_S))
        return remote_id_beacons(point, copy, WITHIN_S, START_S, pick([1, 5], rng))

    return scenario


def honest(rng: Generator) -> list[Message]:
    """Up to five aircraft of up to 45 m/s, which get their first fix late."""

    def one() -> list[Message]:
        route, fix_s = flight(rng, rng.uniform(0, 45)), rng.uniform(0, 10)
        return broadcast(lambda at: route(at) if at > fix_s else NO_FIX, rng, HONEST_S)

    return together(*(one() for _ in range(rng.integers(1, 6))))


ATTACKS: dict[str, tuple[Scenario, tuple[str, ...]]] = {
    "blatant: one jump of 2 to 2,000 km": (teleport(2e3, 2e6), BACKGROUNDS),
    "blatant: flight at 500 to 5,000 m/s": (racing(500, 5000), BACKGROUNDS),
    "blatant: 10 to 50 serials": (swarm(10, 50), BACKGROUNDS),
    "blatant: a twin 2 to 200 km away": (twin(2e3, 2e5), (ANAFI,)),
    "subtle: one jump of 300 m to 2 km": (teleport(300, 2e3), BACKGROUNDS),
    "subtle: flight at 200 to 500 m/s": (racing(200, 500), BACKGROUNDS),
    "subtle: 3 to 5 serials": (swarm(3, 5), BACKGROUNDS),
    "subtle: a twin 200 m to 2 km away": (twin(200, 2e3), (ANAFI,)),
}
BEYOND_REACH: dict[str, tuple[Scenario, tuple[str, ...]]] = {
    "one jump of 100 to 300 m": (teleport(100, 300), BACKGROUNDS),
    "flight at 100 to 200 m/s": (racing(100, 200), BACKGROUNDS),
    "a twin 50 to 200 m away": (twin(50, 200), (ANAFI,)),
}


def alarms(scenario: Scenario, backgrounds: list[list[Message]], end_s: float, path: Path) -> int:
    """Trials with a `remote-id-spoof`, when up to 30% of the added frames are lost."""
    count = 0
    for seed, background in enumerate(islice(cycle(backgrounds), TRIALS)):
        rng = np.random.default_rng(seed)
        loss = rng.uniform(0, 0.3)
        added = [frame for frame in scenario(rng) if rng.random() >= loss]
        write_air(path, (frame for frame in background + added if frame[0] <= end_s))
        count += any(incident.kind == "remote-id-spoof" for incident in skyshrike.scan(path))
    return count


def detection(captures: Path, path: Path) -> None:
    """Each capture ends WITHIN_S after its attack starts, so nothing later can help."""
    real = {name: real_frames(captures / name) for name in BACKGROUNDS}
    for title, attacks in ("Attacks", ATTACKS), ("Close to honest flight", BEYOND_REACH):
        found = 0
        for name, (scenario, backgrounds) in attacks.items():
            count = alarms(scenario, [real[one] for one in backgrounds], START_S + WITHIN_S, path)
            found += count
            print(f"  {name}: {count} of {TRIALS}")
        print(f"{title}: {found} of {TRIALS * len(attacks)} found within {WITHIN_S:.0f} s")
    print(f"False alarms: {alarms(honest, list(real.values()), HONEST_S, path)} of {TRIALS}")


def ordinary_air(captures: Path) -> Iterator[Message]:
    frames = [frame for name in BACKGROUNDS for _, frame in real_frames(captures / name)]
    return ((number / 1000, frame) for number, frame in enumerate(cycle(frames)))


def crowded_sky(_captures: Path) -> Iterator[Message]:
    """Nothing but Remote ID: 50 aircraft at 5 Hz, each flying a minute's round again and again."""
    rng, beats = np.random.default_rng(0), 300
    rounds = []
    for _ in range(50):
        point, corners = new_point(rng), [away(FIELD, 200, rng) for _ in range(4)]
        aircraft = Aircraft(new_serial(rng), route_through([*corners, corners[0]], beats / 5))
        elements = [remote_id_element(aircraft, beat / 5, beat) for beat in range(beats)]
        rounds.append((point, elements))
    for beat in range(SPEED_FRAMES):
        for point, elements in rounds:
            yield point.beacon(beat / 5, beat, elements[beat % beats])


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    quiet = subprocess.DEVNULL
    subprocess.run(list(map(str, command)), stdout=quiet, stderr=quiet, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(captures: Path, path: Path) -> None:
    """Whole commands, start-up included, once the kernels are compiled."""
    ours = sys.executable, "-m", "skyshrike"
    for air in ordinary_air, crowded_sky:
        write_frames(path, LINK_RADIOTAP, islice(air(captures), SPEED_FRAMES))
        view = "features", path, "--view", "radio", "--out", path.with_suffix(".parquet")
        commands = {"scan": ("scan", path, "--format", "json"), "features": view}
        times_s = {
            name: min(cpu_seconds(*ours, *command) for _ in range(2))
            for name, command in commands.items()
        }
        fields = (f"-e{field}" for field in TSHARK_FIELDS)
        tshark_s = cpu_seconds("tshark", "-n", "-r", path, "-T", "fields", *fields)
        print(f"{air.__name__}, {SPEED_FRAMES:,} frames: tshark {tshark_s:.1f} s of CPU")
        for name, seconds in times_s.items():
            print(f"  {name}: {seconds:.2f} s, {tshark_s / seconds:.1f}x")


def main() -> None:
    measures = {"detection": detection, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[arguments.measure](arguments.data / "captures", Path(folder) / "air.pcap")


if __name__ == "__main__":
    main()
