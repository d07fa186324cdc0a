"""802.11 management frames as a monitor-mode adapter hears them: beacons, joining and leaving.

A scenario is a list of timed frames under radiotap, for `write_air`.
"""

import struct
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from skyshrike.samples.monitor import LINK_RADIOTAP, RETRY
from skyshrike.samples.packets import EVERYONE, Message
from skyshrike.samples.pcap import write_frames

TIME_UNIT_S = 0.001024
SSID, RATES, CHANNEL, RSN = 0, 1, 3, 48  # element ids
ESS, PRIVACY = 0x01, 0x10
OPEN, WPA2, WPA3 = None, 2, 8  # key management suites
INACTIVE, LEAVING, NOT_ASSOCIATED = 4, 3, 7  # reason codes
REPLY_S = 0.002


class Subtype(IntEnum):
    ASSOCIATION_REQUEST = 0
    ASSOCIATION_RESPONSE = 1
    REASSOCIATION_REQUEST = 2
    REASSOCIATION_RESPONSE = 3
    BEACON = 8
    DISASSOCIATION = 10
    AUTHENTICATION = 11
    DEAUTHENTICATION = 12


class AccessPoint(NamedTuple):
    bssid: str
    ssid: bytes
    channel: int = 6
    security: int | None = WPA2
    uptime_s: float = 5000.0  # at time zero
    signal_dbm: int = -55
    interval_tu: int = 100

    def frame(
        self, subtype: Subtype, sender: str, receiver: str, body: bytes, number: int, flags: int = 0
    ) -> bytes:
        """A frame of this network, with the sequence `number`."""
        mhz = 5 * self.channel + (2407 if self.channel < 14 else 5000)
        # Fields present: flags (no FCS), rate (1 Mbit/s), channel and signal.
        radiotap = struct.pack("<BxHIBBHHb", 0, 15, 0b101110, 0, 2, mhz, 0, self.signal_dbm)
        addresses = bytes.fromhex((receiver + sender + self.bssid).replace(":", ""))
        header = struct.pack("<BB2x18sH", subtype << 4, flags, addresses, number % 4096 << 4)
        return radiotap + header + body

    def beacon(self, time_s: float, number: int, extra: bytes = b"") -> Message:
        """`extra` holds further elements."""
        clock_us = max(round((self.uptime_s + time_s) * 1e6), 0)
        body = struct.pack("<QHH", clock_us, self.interval_tu, self.capabilities) + self.elements
        return time_s, self.frame(Subtype.BEACON, self.bssid, EVERYONE.mac, body + extra, number)

    @property
    def capabilities(self) -> int:
        return ESS if self.security is OPEN else ESS | PRIVACY

    @property
    def elements(self) -> bytes:
        basic = element(SSID, self.ssid) + element(RATES, b"\x82\x84\x8b\x96")
        basic += element(CHANNEL, bytes([self.channel]))
        if self.security is None:
            return basic
        ccmp, keys = b"\x00\x0f\xac\x04", b"\x00\x0f\xac" + bytes([self.security])
        return basic + element(RSN, struct.pack("<H4sH4sH4s2x", 1, ccmp, 1, ccmp, 1, keys))


def element(number: int, content: bytes) -> bytes:
    return bytes([number, len(content)]) + content


def random_mac(rng: Generator) -> str:
    """A locally administered address, such as phones make up."""
    return "02:" + rng.bytes(5).hex(":")


def together(*scenarios: Iterable[Message]) -> list[Message]:
    return sorted(chain(*scenarios), key=itemgetter(0))


def later(frames: Iterable[Message], by_s: float) -> list[Message]:
    return [(time_s + by_s, frame) for time_s, frame in frames]


def write_air(path: Path, *scenarios: Iterable[Message]) -> None:
    write_frames(path, LINK_RADIOTAP, together(*scenarios))


def beacons(point: AccessPoint, seconds: float, rng: Generator) -> list[Message]:
    """Each waits a little for the channel, and is stamped as it leaves."""
    period_s = point.interval_tu * TIME_UNIT_S
    due_s = np.arange(rng.uniform(0, period_s), seconds, period_s)
    times_s = due_s + rng.exponential(0.0005, len(due_s))
    return [point.beacon(*beat) for beat in zip(times_s.tolist(), range(len(due_s)), strict=True)]


def joining(point: AccessPoint, client: str, former: AccessPoint | None = None) -> list[Message]:
    """Authentication and association; reassociation if it comes from a `former` access point."""
    request, response = Subtype.ASSOCIATION_REQUEST, Subtype.ASSOCIATION_RESPONSE
    asked = struct.pack("<HH", point.capabilities, 10)
    if former:
        request, response = Subtype.REASSOCIATION_REQUEST, Subtype.REASSOCIATION_RESPONSE
        asked += bytes.fromhex(former.bssid.replace(":", ""))
    steps = (
        (Subtype.AUTHENTICATION, client, point.bssid, struct.pack("<3H", 0, 1, 0)),
        (Subtype.AUTHENTICATION, point.bssid, client, struct.pack("<3H", 0, 2, 0)),
        (request, client, point.bssid, asked + point.elements),
        (response, point.bssid, client, struct.pack("<3H", point.capabilities, 0, 0xC001)),
    )
    return [(count * REPLY_S, point.frame(*step, count)) for count, step in enumerate(steps)]


def leaving(point: AccessPoint, client: str) -> list[Message]:
    reason = struct.pack("<H", LEAVING)
    return [
        (count * REPLY_S, point.frame(subtype, client, point.bssid, reason, 100 + count))
        for count, subtype in enumerate((Subtype.DISASSOCIATION, Subtype.DEAUTHENTICATION))
    ]


def roaming(points: list[AccessPoint], client: str, stay_s: float) -> list[Message]:
    """The client visits each access point in turn."""
    visits = (
        later(joining(point, client, former) + later(leaving(point, client), stay_s - 0.1), at_s)
        for former, point, at_s in zip(
            [None, *points], points, np.arange(len(points)) * stay_s, strict=False
        )
    )
    return together(*visits)


def dismissal(
    point: AccessPoint, client: str, *, frames: int = 1, tries: int = 8, reason: int = INACTIVE
) -> list[Message]:
    """An access point drops a client that has gone, and so acknowledges none of the tries."""
    fields = Subtype.DEAUTHENTICATION, point.bssid, client, struct.pack("<H", reason)
    return [
        ((count * tries + attempt) * REPLY_S, point.frame(*fields, count, RETRY if attempt else 0))
        for count in range(frames)
        for attempt in range(tries)
    ]
