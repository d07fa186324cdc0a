"""A video encoder, and the ways its frames cross a network."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from skyshrike.samples.packets import Message, Packet, Route
from skyshrike.samples.tcp import Connection
from skyshrike.samples.timing import log_uniform, pick, ticks

RTP_VERSION_2, RTP_DYNAMIC_TYPE, RTP_CLOCK_HZ = 0x80, 96, 90_000


@dataclass(frozen=True)
class Video:
    bits_per_s: float
    frames_per_s: float
    key_every: int = 30  # frames; 1 is Motion JPEG
    key_ratio: float = 4.0  # a key frame's size over another's
    spread: float = 0.2  # of the logarithm of frame sizes

    @classmethod
    def draw(
        cls,
        rng: Generator,
        mbit_per_s: tuple[float, float] = (0.3, 10),
        frame_rates: Sequence[int] = (15, 20, 25, 30),
    ) -> "Video":
        frames_per_s = pick(frame_rates, rng)
        return cls(
            bits_per_s=log_uniform(*mbit_per_s, rng) * 1e6,
            frames_per_s=frames_per_s,
            key_every=pick([1, frames_per_s // 2, frames_per_s, 2 * frames_per_s], rng),
            key_ratio=rng.uniform(2, 8),
            spread=rng.uniform(0.05, 0.4),
        )

    def frames(self, seconds: float, rng: Generator) -> list[Message]:
        times_s = ticks(self.frames_per_s, seconds, rng, jitter=rng.uniform(0.01, 0.15))
        is_key = np.arange(len(times_s)) % self.key_every == 0
        weights = np.where(is_key, self.key_ratio, 1) * rng.lognormal(0, self.spread, len(times_s))
        sizes = self.bits_per_s / 8 * seconds * weights / weights.sum()
        return [
            (time_s, rng.bytes(int(size) + 1)) for time_s, size in zip(times_s, sizes, strict=True)
        ]


def rtp(messages: list[Message], rng: Generator) -> list[Message]:
    """Put each message under an RTP header (RFC 3550)."""
    stream_id = rng.bytes(4)

    def header(count: int, time_s: float) -> bytes:
        clock = int(time_s * RTP_CLOCK_HZ) % 2**32
        return struct.pack("!BBHI", RTP_VERSION_2, RTP_DYNAMIC_TYPE, count % 2**16, clock)

    return [
        (time_s, header(count, time_s) + stream_id + data)
        for count, (time_s, data) in enumerate(messages)
    ]


def numbered(messages: list[Message]) -> list[Message]:
    """Put each message under a header such as makers invent: marker, counter and length."""
    return [
        (time_s, struct.pack("!2sHI", b"\x5a\xa5", count % 2**16, len(data)) + data)
        for count, (time_s, data) in enumerate(messages)
    ]


def _bursts(frames: list[Message], rng: Generator) -> list[Message]:
    """Cut each frame into datagrams that leave as fast as the link takes them."""
    size = pick([1024, 1200, 1400, 1460], rng)
    gap_s = size * 8 / _link_bits_per_s(rng)
    pieces, now_s = [], 0.0
    for time_s, frame in frames:
        for at in range(0, len(frame), size):
            now_s = max(time_s, now_s + gap_s)
            pieces.append((now_s, frame[at : at + size]))
    return pieces


def over_udp(route: Route, frames: list[Message], rng: Generator) -> list[Packet]:
    return route.datagrams(numbered(_bursts(frames, rng)))


def over_rtp(route: Route, frames: list[Message], rng: Generator) -> list[Packet]:
    return route.datagrams(rtp(_bursts(frames, rng), rng))


def over_tcp(route: Route, frames: list[Message], rng: Generator) -> list[Packet]:
    """The viewer connects, and its acknowledgements are clocked by the frames."""
    connection = Connection(route.back, 0.0, rng, bits_per_s=_link_bits_per_s(rng))
    for time_s, frame in frames:
        connection.wait_until(time_s).reply(frame)
    return connection.packets


def _link_bits_per_s(rng: Generator) -> float:
    return log_uniform(25e6, 150e6, rng)
