"""Cutting real captures in two, and putting one's packets among another's under its addresses."""

import re
from collections import Counter
from functools import cache
from ipaddress import IPv4Address
from itertools import chain
from operator import itemgetter
from pathlib import Path

from benchmarks.real_captures import Labelled
from skyshrike.capture.reader import Capture
from skyshrike.samples.packets import Message
from skyshrike.samples.pcap import LINK_ETHERNET, write_frames
from skyshrike.times import NS_PER_S

LINK_NULL, NULL_HEADER_BYTES = 0, 4
ETHERNET_FOR_IPV4 = bytes.fromhex("020000000001 020000000002 0800")
ETHERTYPE, SOURCE, TARGET = slice(12, 14), slice(26, 30), slice(30, 34)


@cache
def frames_of(path: Path) -> list[Message]:
    """As Ethernet frames, from time zero. Those of other links are left out."""
    frames = []
    for data, piece in Capture(str(path)).pieces():
        for time, at, size, link in piece[["time", "at", "captured_bytes", "link_type"]].tolist():
            frame = data[at : at + size].tobytes()
            if link == LINK_NULL:
                frames.append((time, ETHERNET_FOR_IPV4 + frame[NULL_HEADER_BYTES:]))
            elif link == LINK_ETHERNET:
                frames.append((time, frame))
    frames.sort(key=itemgetter(0))
    return [((time - frames[0][0]) / NS_PER_S, frame) for time, frame in frames]


def halves(frames: list[Message]) -> tuple[list[Message], list[Message]]:
    middle_s = frames[-1][0] / 2
    return [one for one in frames if one[0] < middle_s], [
        one for one in frames if one[0] >= middle_s
    ]


def stretched(frames: list[Message], factor: float) -> list[Message]:
    start_s = frames[0][0]
    return [(start_s + (time_s - start_s) * factor, frame) for time_s, frame in frames]


def slowed(frames: list[Message], per_s: float, longest_s: float) -> list[Message]:
    """The first frames, in order and evenly spaced."""
    return [(at / per_s, frame) for at, (_, frame) in enumerate(frames[: int(per_s * longest_s)])]


def conversations(frames: list[Message]) -> Counter[tuple[str, str]]:
    """IPv4 packets by source and target, without those to groups."""
    ends = Counter(
        (IPv4Address(frame[SOURCE]), IPv4Address(frame[TARGET]))
        for _, frame in frames
        if frame[ETHERTYPE] == ETHERNET_FOR_IPV4[ETHERTYPE]
    )
    return Counter(
        {
            (str(source), str(target)): count
            for (source, target), count in ends.items()
            if not (source.is_unspecified or target.is_multicast or target.packed[-1] == 255)
        }
    )


def main_parties(capture: Labelled) -> list[str]:
    """An attack's source and targets, or the ends of ordinary traffic's busiest conversation."""
    facts = dict(fact.partition("=")[::2] for fact in capture.truth.split())
    if "source" in facts:
        named = [facts["source"], *facts["target"].split(",")]
        return [party for party in named if party.count(".") == 3]
    busiest = conversations(frames_of(capture.path)).most_common(1)
    return list(dict.fromkeys(busiest[0][0])) if busiest else []


def moved(frames: list[Message], start_s: float, addresses: dict[str, str]) -> list[Message]:
    """Addresses change wherever they stand: in ARP, and in what an ICMP error quotes too."""
    new = {IPv4Address(old).packed: IPv4Address(own).packed for old, own in addresses.items()}
    pattern = re.compile(b"|".join(map(re.escape, new)))
    return [
        (start_s + time_s, pattern.sub(lambda old: new[old[0]], frame)) for time_s, frame in frames
    ]


def write(path: Path, *parts: list[Message]) -> Path:
    write_frames(path, LINK_ETHERNET, sorted(chain(*parts), key=itemgetter(0)))
    return path
