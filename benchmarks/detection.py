"""Print the detection tables as Markdown: SKYSHRIKE_DATA=... python -m benchmarks.detection

Every figure comes from `skyshrike.scan`. Where a table says that something was left out, the shape
model was tuned again without it. The other detectors' rules are not tuned.
"""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from numpy.random import Generator

import skyshrike
from benchmarks.conditions import draw_seconds, impair, write_as_heard
from benchmarks.real_captures import (
    NEUTRAL_CONTROLLER,
    NEUTRAL_DRONE,
    Labelled,
    between_neutral_hosts,
    covered_s,
    data_folder,
    labelled,
    with_framing_broken,
)
from scripts.tune_link_shape import CLIENT, SEED, training_windows, tune_shape
from skyshrike import Incident
from skyshrike.detectors.drones.link_shape import LinkShape
from skyshrike.incident import Severity
from skyshrike.methods.ebrb.rule_file import format_rules
from skyshrike.samples import LOOKALIKES, ROUTER, Packet, host, write_monitor_pcap, write_pcap
from skyshrike.samples.impairments import hop_channels, lose, one_direction

ATTACKS = "port-scan", "host-sweep", "flood", "brute-force", "slow-dos", "arp-spoof"
DRAWS = 10  # of each random impairment of a drone capture
LOOKALIKE_LINKS = 20
S_PER_HOUR = 3600

Impairment = Callable[[list[Packet], Generator], list[Packet]]


def _whole(packets: list[Packet], _: Generator) -> list[Packet]:
    return packets


class Bench:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.path = data, folder / "rewritten.pcap"
        self.rng = np.random.default_rng([SEED, 1])  # not the draws that tuning saw
        windows = training_windows(data)

        @cache
        def rules_without(column: str, value: str) -> Path:
            path = folder / f"{column}-{value.replace('/', '-')}.toml"
            rules = tune_shape(windows.filter(pl.col(column) != value))
            path.write_text(format_rules({LinkShape.name: rules}), encoding="utf-8")
            return path

        self.rules_without = rules_without

    def drones(self) -> None:
        rows = []
        for capture in labelled(self.data, "drone", "mavlink"):
            found = _drones(capture.path, self.rules_without("family", capture.family))
            evidence = ", ".join(one.detector for drone in found for one in drone.evidence)
            severity = ", ".join(drone.severity for drone in found)
            is_right = _names(found, *capture.parties)
            rows.append((capture.path.name, _yes(is_right), severity, evidence))
        _table(
            "Drone captures as they are, family left out",
            ("Capture", "One incident, right parties", "Severity", "Evidence"),
            rows,
        )

    def shapes(self) -> None:
        conditions: dict[str, tuple[Impairment, int]] = {
            "Whole": (_whole, 1),
            "Hopping, 200 ms in 2.6 s": (hop_channels, DRAWS),
            "50% loss": (lose, DRAWS),
            "Uplink only": (lambda packets, _: one_direction(packets, NEUTRAL_CONTROLLER), 1),
            "Downlink only": (lambda packets, _: one_direction(packets, NEUTRAL_DRONE), 1),
        }
        rows = []
        for capture in labelled(self.data, "drone"):
            if capture.has_shape:
                packets = between_neutral_hosts(capture)
                counts = [
                    [self._has_shape(capture, hear(packets, self.rng)) for _ in range(draws)]
                    for hear, draws in conditions.values()
                ]
                rows.append((capture.path.name, *counts))
        _counts(
            "By shape alone, as protected frames, family and its generated links left out",
            ("Capture", *conditions),
            rows,
        )

    def _has_shape(self, capture: Labelled, packets: list[Packet]) -> bool:
        write_monitor_pcap(self.path, packets, NEUTRAL_DRONE, self.rng)
        found = _drones(self.path, self.rules_without("family", capture.family))
        return _names(found, NEUTRAL_DRONE.mac, NEUTRAL_CONTROLLER.mac)

    def sticks(self) -> None:
        conditions: dict[str, tuple[Impairment, int]] = {
            "Uplink only": (_whole, 1),
            "and hopping": (hop_channels, DRAWS),
            "and 50% loss": (lose, DRAWS),
        }
        rows = []
        for capture in labelled(self.data, "drone"):
            packets = with_framing_broken(capture)
            uplink = one_direction(packets, host(capture.parties[1]))
            counts = [
                [self._has_sticks(capture, hear(uplink, self.rng)) for _ in range(draws)]
                for hear, draws in conditions.values()
            ]
            rows.append((capture.path.name, [self._has_sticks(capture, packets)], *counts))
        _counts(
            "By stick frames, in each capture's UDP with the known framing broken",
            ("Capture", "Both directions", *conditions),
            rows,
        )

    def _has_sticks(self, capture: Labelled, packets: list[Packet]) -> bool:
        write_pcap(self.path, packets)
        found = _drones(self.path)
        detectors = {one.detector for drone in found for one in drone.evidence}
        assert "link-protocol" not in detectors, f"{capture.path.name} is still recognised"
        return "link-sticks" in detectors and _names(found, *capture.parties)

    def ordinary(self) -> None:
        forms: dict[str, tuple[Impairment, bool] | None] = {
            "As captured": None,
            "Protected, an address for each host": (_whole, False),
            "Protected, far hosts behind their router": (_whole, True),
            "The same, hopping": (hop_channels, True),
            "The same, 50% loss": (lose, True),
        }
        captures = labelled(self.data, "benign")
        hours = sum(map(covered_s, captures)) / S_PER_HOUR
        rows = []
        for name, form in forms.items():
            alarms = {}
            for capture in captures:
                if form:
                    heard = form[0](between_neutral_hosts(capture, routed=form[1]), self.rng)
                    write_monitor_pcap(self.path, heard, None, self.rng)
                rules = self.rules_without("repository", capture.repository)
                if found := _alarms(self.path if form else capture.path, rules):
                    alarms[capture.path.name] = found
            which = "; ".join(f"{file} ({found[0].kind})" for file, found in alarms.items())
            per_hour = sum(map(len, alarms.values())) / hours
            rows.append((name, f"{len(alarms)} of {len(captures)}", f"{per_hour:.2f}", which))
        _table(
            f"Ordinary captures, source repository left out ({hours:.1f} hours covered)",
            ("Form", "With an incident above `info`", "False incidents per hour", "Which"),
            rows,
        )

    def attacks(self) -> None:
        rows = []
        for kind in ATTACKS:
            named = {one.path.name: _is_named(one) for one in labelled(self.data, kind)}
            missed = ", ".join(name for name, is_named in named.items() if not is_named)
            rows.append((f"`{kind}`", list(named.values()), missed))
        _counts("Attack captures", ("Kind", "One incident, right kind and parties", "Missed"), rows)

    def lookalikes(self) -> None:
        rows = [
            (name, self._flags(lookalike, protected=False), self._flags(lookalike, protected=True))
            for name, lookalike in LOOKALIKES.items()
        ]
        _counts(
            "Generated lookalikes taken for a drone by the bundled model",
            ("Generated traffic", "Open", "Protected"),
            rows,
        )

    def _flags(self, lookalike: Callable[..., list[Packet]], protected: bool) -> list[bool]:
        flags = []
        for _ in range(LOOKALIKE_LINKS):
            seconds, hops = draw_seconds(self.rng)
            heard = impair(lookalike(CLIENT, seconds, self.rng), CLIENT, hops, self.rng)
            write_as_heard(self.path, heard, ROUTER, protected, self.rng)
            flags.append(bool(_drones(self.path)))
        return flags


def _alarms(path: Path, rules: Path | None = None) -> list[Incident]:
    found = skyshrike.scan(path, rules=rules, threads=1)
    return [incident for incident in found if incident.severity != Severity.INFO]


def _drones(path: Path, rules: Path | None = None) -> list[Incident]:
    return [incident for incident in _alarms(path, rules) if incident.kind == "drone"]


def _names(found: list[Incident], source: str, target: str) -> bool:
    return [(incident.source, incident.target) for incident in found] == [(source, target)]


def _is_named(capture: Labelled) -> bool:
    """The capture's only incident is its attack. Of several targets, any one is right."""
    truth = dict(item.split("=") for item in capture.truth.split())
    sources, targets = (
        [None if party == "many" else party for party in truth[end].split(",")]
        for end in ("source", "target")
    )
    found = _alarms(capture.path)
    return len(found) == 1 and all(
        (found[0].kind == capture.label, found[0].source in sources, found[0].target in targets)
    )


def _yes(flag: bool) -> str:
    return "yes" if flag else "**no**"


def _counts(title: str, heads: tuple[str, ...], rows: list[tuple]) -> None:
    """A table whose cells may be lists of outcomes, with their totals."""
    totals = (
        [flag for cell in column for flag in cell] if isinstance(column[0], list) else ""
        for column in list(zip(*rows, strict=True))[1:]
    )
    cells = (
        [f"{sum(cell)} of {len(cell)}" if isinstance(cell, list) else cell for cell in row]
        for row in [*rows, ("**All**", *totals)]
    )
    _table(title, heads, cells)


def _table(title: str, heads: tuple[str, ...], rows: Iterable[Iterable[str]]) -> None:
    lines = (f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))
    print(f"### {title}\n", *lines, "", sep="\n", flush=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        bench = Bench(data_folder(), Path(folder))
        bench.drones()
        bench.shapes()
        bench.sticks()
        bench.ordinary()
        bench.attacks()
        bench.lookalikes()


if __name__ == "__main__":
    main()
