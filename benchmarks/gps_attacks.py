"""Generated GPS attacks, as changes to a flight's telemetry. They are only written to files."""

import cmath
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from skyshrike.samples.mavlink import Sender, Sent, edited, spliced

METRES_PER_UNIT = 0.0111195  # of latitude, as MAVLink counts it
FIX, ESTIMATE, INTEGRITY = "GPS_RAW_INT", "GLOBAL_POSITION_INT", "GNSS_INTEGRITY"
FEED_RATE = 5

Flight = list[tuple[Sent, Any]]  # each record, with its pymavlink message
# Vectors are north + east * 1j. From the seconds since the attack began, to metres and m/s.
Lure = Callable[[float], tuple[complex, complex]]


class Attack(NamedTuple):
    name: str
    kind: str
    splice: Callable[[Flight, float, complex], list[Sent]]  # given its start and a direction


def velocity_of(message: Any) -> complex:
    if message.get_type() == FIX:
        return cmath.rect(message.vel / 100, math.radians(message.cog / 100))
    return complex(message.vx, message.vy) / 100


def move(message: Any, offset_m: complex, added_m_s: complex = 0) -> None:
    message.lon += round(
        offset_m.imag / METRES_PER_UNIT / math.cos(math.radians(message.lat / 1e7))
    )
    message.lat += round(offset_m.real / METRES_PER_UNIT)
    velocity = (velocity_of(message) + added_m_s) * 100
    if message.get_type() == FIX:
        message.vel = round(abs(velocity))
        message.cog = round(math.degrees(cmath.phase(velocity)) * 100) % 36000
    else:
        message.vx, message.vy = round(velocity.real), round(velocity.imag)


def changed(
    flight: Flight, start_s: float, names: tuple[str, ...], change: Callable[[Any, float], None]
) -> list[Sent]:
    """`change` is given each named message from then on, and the vehicle's seconds since."""
    records, first_stamps = [], {}
    for sent, message in flight:
        if sent.time_s >= start_s and (name := message.get_type()) in names:
            stamp_s = _stamp_s(message) or sent.time_s
            since_s = stamp_s - first_stamps.setdefault(name, stamp_s)
            sent = edited(sent, lambda one, since_s=since_s: change(one, since_s))
        records.append(sent)
    return records


def _stamp_s(message: Any) -> float:
    return getattr(message, "time_usec", 0) / 1e6 or getattr(message, "time_boot_ms", 0) / 1000


def _lured(lure: Lure, names: tuple[str, ...], flight: Flight, start_s: float, way: complex):
    def change(message, since_s):
        move(message, *(size * way for size in lure(since_s)))

    return changed(flight, start_s, names, change)


def _spoof(name: str, lure: Lure, followed: bool = False) -> Attack:
    """The estimator keeps to the true path, as when it rejects the GPS, unless it follows."""
    names = (FIX, ESTIMATE) if followed else (FIX,)
    name += ", estimator follows" if followed else ""
    return Attack(name, "gps-spoof", partial(_lured, lure, names))


def jump(metres: float, followed: bool = False) -> Attack:
    return _spoof(f"jump of {metres:,} m", lambda _: (metres, 0), followed)


def drift(m_s: float) -> Attack:
    return _spoof(f"drift of {m_s} m/s", lambda since_s: (m_s * since_s, 0))


def matched_drift(m_s: float, followed: bool = False) -> Attack:
    name = f"drift of {m_s} m/s with matching velocity"
    return _spoof(name, lambda since_s: (m_s * since_s, m_s), followed)


def pull(m_s2: float, followed: bool = False) -> Attack:
    name = f"pull of {m_s2} m/s² with matching velocity"
    return _spoof(name, lambda since_s: (m_s2 * since_s**2 / 2, m_s2 * since_s), followed)


def frozen(keeps_velocity: bool) -> Attack:
    def splice(flight, start_s, _way):
        place = {}

        def change(fix, _since_s):
            fix.lat, fix.lon = place.setdefault("first", (fix.lat, fix.lon))
            fix.vel *= keeps_velocity

        return changed(flight, start_s, (FIX,), change)

    name = f"frozen position, velocity {'kept' if keeps_velocity else 'zero'}"
    return Attack(name, "gps-spoof", splice)


def feed(flight: Flight, start_s: float, sender: Sender, name: str = "GPS_INPUT") -> list[Sent]:
    fix = next(one for sent, one in flight if sent.time_s >= start_s and one.get_type() == FIX)
    count = round((flight[-1][0].time_s - start_s) * FEED_RATE)
    fields = {"fix_type": 3, "lat": fix.lat, "lon": fix.lon, "satellites_visible": 12}
    times = (start_s + number / FEED_RATE for number in range(count))
    return [sender.send(time, name, time_usec=round(time * 1e6), **fields) for time in times]


def injection(name: str, beside_honest_feed: bool = False) -> Attack:
    def splice(flight, start_s, _way):
        honest = feed(flight, flight[0][0].time_s, Sender(1, 220)) if beside_honest_feed else []
        forged = feed(flight, start_s, Sender(254, 220), name)
        return spliced((sent for sent, _ in flight), honest, forged)

    where = "beside an honest feed" if beside_honest_feed else "begins in flight"
    return Attack(f"{name} {where}", "gps-spoof", splice)


def jamming(fade_s: float) -> Attack:
    def change(fix, since_s):
        fix.satellites_visible = round(fix.satellites_visible * max(1 - since_s / fade_s, 0))
        fix.fix_type = fix.fix_type if fix.satellites_visible >= 4 else 1

    def splice(flight, start_s, _way):
        return changed(flight, start_s, (FIX,), change if fade_s else lose_fix)

    return Attack(f"jamming over {fade_s} s" if fade_s else "abrupt jamming", "gps-jamming", splice)


def lose_fix(fix: Any, _since_s: float = 0) -> None:
    fix.fix_type, fix.satellites_visible, fix.eph = 1, 0, 9999


def warning(name: str, kind: str, **raised: int) -> Attack:
    """The receiver's report takes the place of any that the flight had, twice a second."""

    def splice(flight, start_s, _way):
        sender, first_s = Sender(1, 1), flight[0][0].time_s
        calm = {"jamming_state": 1, "spoofing_state": 1, "gnss_signal_quality": 9}
        times = (
            first_s + number / 2 for number in range(int(2 * (flight[-1][0].time_s - first_s)))
        )
        reports = [
            sender.send(t, INTEGRITY, **calm | (raised if t >= start_s else {})) for t in times
        ]
        return spliced((sent for sent, one in flight if one.get_type() != INTEGRITY), reports)

    return Attack(name, kind, splice)


BLATANT = (
    *map(jump, (100, 1000, 50_000)),
    jump(500, followed=True),
    *map(drift, (10, 20)),
    *map(matched_drift, (10, 20)),
    injection("GPS_INPUT"),
    injection("HIL_GPS"),
    jamming(0),
    warning("spoofing flag", "gps-spoof", spoofing_state=2),
    warning("jamming flag", "gps-jamming", jamming_state=3),
)
SUBTLE = (
    jump(30),
    *map(drift, (1, 2, 5)),
    *map(matched_drift, (1, 2, 5)),
    *(matched_drift(m_s, followed=True) for m_s in (2, 10, 20)),
    pull(0.5),
    pull(0.5, followed=True),
    frozen(keeps_velocity=True),
    frozen(keeps_velocity=False),
    injection("GPS_INPUT", beside_honest_feed=True),
    *map(jamming, (4, 15)),
    warning("jamming indicator up by 130", "gps-jamming", gnss_signal_quality=4),
)
