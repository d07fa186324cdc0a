"""Attacks on a MAVLink link, made to fit a recording of it. They are only written to files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from skyshrike.samples.mavlink import Sender, Sent, decode
from skyshrike.samples.packets import Route, host

KEY, OTHER_KEY = bytes(range(32)), bytes(range(1, 33))
INTRUDER = host("10.0.0.66")
STATION = 255
MARGIN_S = 5


@dataclass
class Recording:
    """Real messages, each with pymavlink's reading of it."""

    heard: list[tuple[Sent, Any]]

    @cached_property
    def station(self) -> list[tuple[Sent, Any]]:
        return [one for one in self.heard if one[1].get_srcSystem() == STATION]

    @cached_property
    def vehicle(self) -> list[tuple[Sent, Any]]:
        return [one for one in self.heard if _name(one[1]) == (1, 1)]

    @cached_property
    def signed(self) -> "Recording":
        """As if both ends had had a key. A telemetry radio signs nothing."""
        senders: dict[Any, Sender] = {}

        def sign(sent: Sent, message: Any) -> tuple[Sent, Any]:
            name = _name(message)
            if name[0] not in (1, STATION):
                return sent, message
            if (name, sent.route) not in senders:
                senders[name, sent.route] = Sender(*name, key=KEY, route=sent.route)
            return senders[name, sent.route].relay(sent.time_s, message), message

        known = (one for one in self.heard if not one[1].get_type().startswith("UNKNOWN"))
        return Recording([sign(*one) for one in known])

    def moment(self, rng: Generator) -> float:
        """While both ends are heard: in flight, if the vehicle is ever armed."""
        first, last = (self.station or self.vehicle)[0][0].time_s, self.heard[-1][0].time_s
        ground = np.array([sent.time_s for sent, _ in self.station or self.vehicle])
        beats = [
            (sent.time_s, message.base_mode >> 7)
            for sent, message in self.vehicle
            if message.get_type() == "HEARTBEAT"
            and first + 8 * MARGIN_S < sent.time_s < last - 2 * MARGIN_S
            and abs(ground - sent.time_s).min() < MARGIN_S
        ]
        times = [time_s for time_s, armed in beats if armed] or [time_s for time_s, _ in beats]
        return rng.choice(times) + rng.uniform(0, 0.5)

    def last_of_station(self, time_s: float) -> tuple[Sent, Any]:
        return [one for one in self.station if one[0].time_s <= time_s][-1]

    def stranger(self, time_s: float, system: int = 254, component: int = 1) -> Sender:
        route = self.last_of_station(time_s)[0].route if self.station else None
        return Sender(
            system,
            component,
            route=route and Route(INTRUDER, route.target, 40000, route.target_port),
        )

    def impostor(self, time_s: float, ahead: int, key: bytes | None = None) -> Sender:
        """With the station's ids and address, and a sequence number `ahead` of its latest."""
        sent, message = self.last_of_station(time_s)
        return Sender(
            *_name(message),
            sequence=decode(sent.frame).get_seq() + ahead,
            key=key,
            route=sent.route,
        )


def _name(message: Any) -> tuple[int, int]:
    return message.get_srcSystem(), message.get_srcComponent()


def force_disarm(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender = link.stranger(time_s)
    return [sender.command(time_s + 0.1 * step, 400, 0, 21196) for step in range(10)]


def one_mode_change(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    return [link.stranger(time_s).command(time_s, 176, 1, 9)]


def greeting_then_terminate(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender = link.stranger(time_s)
    beats = [sender.send(time_s + step, "HEARTBEAT", type=6, autopilot=8) for step in range(-4, 0)]
    return [sender.command(time_s, 185, 1), *beats]


def stick_override(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender, times = link.stranger(time_s), time_s + np.arange(0, 5, 0.05)
    return [
        sender.send(at, "RC_CHANNELS_OVERRIDE", target_system=1, chan3_raw=1000) for at in times
    ]


def fence_off_as_station(link: Recording, time_s: float, rng: Generator) -> list[Sent]:
    sender = link.impostor(time_s, int(rng.integers(256)))
    return [sender.send(time_s, "PARAM_SET", target_system=1, param_id=b"FENCE_ENABLE")]


def next_number_as_station(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    return [link.impostor(time_s, 1).command(time_s, 21)]


def mission_as_station(link: Recording, time_s: float, rng: Generator) -> list[Sent]:
    sender = link.impostor(time_s, int(rng.integers(256)))
    items = ["MISSION_COUNT", *["MISSION_ITEM_INT"] * 4]
    return [sender.send(time_s + 0.2 * at, name, target_system=1) for at, name in enumerate(items)]


def unsigned_command(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    return [link.impostor(time_s, 1).command(time_s, 20)]


def wrong_key(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    return [link.impostor(time_s, 1, OTHER_KEY).command(time_s, 20)]


def _again(heard: list[tuple[Sent, Any]], time_s: float) -> list[Sent]:
    return [sent._replace(time_s=sent.time_s - heard[0][0].time_s + time_s) for sent, _ in heard]


def old_command(link: Recording, time_s: float, rng: Generator) -> list[Sent]:
    """Nothing, if the station gave no order at least 10 s before."""
    orders = [
        (sent, message)
        for sent, message in link.station
        if sent.time_s < time_s - 10
        and (message.get_type() == "SET_MODE" or getattr(message, "command", 0) in (22, 176, 400))
    ]
    return _again([orders[rng.integers(len(orders))]], time_s) if orders else []


def old_telemetry(link: Recording, time_s: float, rng: Generator) -> list[Sent]:
    start_s = time_s - rng.uniform(10, 35)
    return _again([one for one in link.vehicle if 0 <= one[0].time_s - start_s < 5], time_s)


def heartbeat_flood(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender = link.stranger(time_s)
    return [sender.send(at, "HEARTBEAT", type=6) for at in time_s + np.arange(0, 4, 0.001)]


def slow_request_flood(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender, times = link.stranger(time_s), time_s + np.arange(0, 5, 0.0125)
    return [sender.send(at, "PARAM_REQUEST_LIST", target_system=1) for at in times]


def patient_station(link: Recording, time_s: float, _: Generator) -> list[Sent]:
    sender = link.stranger(time_s)
    beats = [sender.send(time_s + step, "HEARTBEAT", type=6, autopilot=8) for step in range(-35, 0)]
    return [sender.command(time_s, 176, 1, 9), *beats]


class Attack(NamedTuple):
    make: Callable[[Recording, float, Generator], list[Sent]]  # its first message is its start
    kind: str
    style: str
    needs_station: bool = True
    is_signed: bool = False


INJECTION, REPLAY = "mavlink-injection", "mavlink-replay"
ATTACKS = (
    Attack(force_disarm, INJECTION, "blatant", needs_station=False),
    Attack(stick_override, INJECTION, "blatant"),
    Attack(heartbeat_flood, "flood", "blatant", needs_station=False),
    Attack(old_telemetry, REPLAY, "blatant", needs_station=False),
    Attack(one_mode_change, INJECTION, "subtle"),
    Attack(greeting_then_terminate, INJECTION, "subtle"),
    Attack(fence_off_as_station, INJECTION, "subtle"),
    Attack(next_number_as_station, INJECTION, "subtle"),
    Attack(mission_as_station, INJECTION, "subtle"),
    Attack(unsigned_command, INJECTION, "subtle", is_signed=True),
    Attack(wrong_key, INJECTION, "subtle", is_signed=True),
    Attack(old_command, REPLAY, "subtle"),
    Attack(old_command, REPLAY, "subtle", is_signed=True),
    Attack(slow_request_flood, "flood", "subtle", needs_station=False),
    Attack(patient_station, INJECTION, "blind spot"),
)
