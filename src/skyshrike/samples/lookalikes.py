"""Ordinary traffic that shares part of a drone link's shape: a steady sender, video, or both."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from skyshrike.samples.packets import ROUTER, Host, Packet, Route, dial, merge, neighbours, remote
from skyshrike.samples.services import look_up, resolve, tls
from skyshrike.samples.tcp import SEGMENT_BYTES, Connection
from skyshrike.samples.timing import (
    app_ticks,
    arrivals,
    in_spells,
    log_uniform,
    noise,
    pick,
    ticks,
)
from skyshrike.samples.video import Video, numbered, over_rtp, over_tcp, over_udp, rtp

QUIC_HEADER, QUIC_BYTES = b"\x40" + bytes(range(8)), 1250  # short form, with a connection id


class _Codec(NamedTuple):
    per_s: float
    bytes_per_s: int
    spread: float


def cloud_gaming(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    """The nearest thing to a drone: a gamepad polled on a clock, and video coming back."""
    up = dial(client, remote(rng), 49_005, rng)
    polls_s = app_ticks(pick([60, 100, 125, 250], rng), seconds, rng)
    inputs_s = polls_s if rng.random() < 0.5 else in_spells(polls_s, 0.6, rng)
    inputs = noise(inputs_s, int(rng.integers(40, 130)), rng, spread=pick([0, 0.2], rng))
    frames = Video.draw(rng, (3, 20), (30, 60, 60)).frames(seconds, rng)
    return merge(
        up.datagrams(rtp(inputs, rng)),
        _reports(up, pick([10, 20], rng), seconds, rng),
        _audio(up.back, seconds, rng),
        over_rtp(up.back, frames, rng),
    )


def screen_casting(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    """Video to a television, which reports seldom (Miracast) or on each frame (Cast)."""
    out = dial(client, _neighbour(client, rng), 19_000, rng)
    video = replace(Video.draw(rng, (1, 12), (30, 60)), spread=rng.uniform(0.3, 1))
    frames = video.frames(seconds, rng)
    if rng.random() < 0.5:
        feedback = _reports(out.back, 1, seconds, rng)
    else:
        decoded_s = [time_s + 0.004 + len(frame) * 2e-7 for time_s, frame in frames]
        feedback = out.back.datagrams(rtp(noise(decoded_s, int(rng.integers(30, 80)), rng), rng))
    return merge(over_rtp(out, frames, rng), _audio(out, seconds, rng), feedback)


def udp_camera(
    client: Host, seconds: float, rng: Generator, video: Video | None = None
) -> list[Packet]:
    up = dial(client, _neighbour(client, rng), 5004, rng)
    frames = (video or Video.draw(rng)).frames(seconds, rng)
    sound = _audio(up.back, seconds, rng) if rng.random() < 0.5 else []
    return merge(over_rtp(up.back, frames, rng), sound, _reports(up, 0.3, seconds, rng))


def tcp_camera(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    down = dial(client, _neighbour(client, rng), 34_567, rng).back
    frames = Video.draw(rng, frame_rates=(10, 15, 20, 25, 30)).frames(seconds, rng)
    return merge(over_tcp(down, frames, rng))


def call(client: Host, seconds: float, rng: Generator, cameras: int = 0) -> list[Packet]:
    """Sound both ways. With one camera, it is the far side's."""
    up = dial(client, _near_or_far(client, rng), 16_384, rng)
    packets, codec = [], _codec(rng)
    for side, route in enumerate([up.back, up]):
        packets += _audio(route, seconds, rng, codec, pauses=rng.random() < 0.3)
        packets += _reports(route, pick([1, 10, 20], rng) if cameras else 0.2, seconds, rng)
        if side < cameras:
            video = replace(Video.draw(rng, (0.3, 3), (15, 24, 30)), key_every=300)
            packets += over_rtp(route, video.frames(seconds, rng), rng)
    return merge(packets)


def online_game(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    up = dial(client, _near_or_far(client, rng), 27_115, rng)
    per_s = pick([20, 30, 60, 64, 128], rng)
    moves = noise(app_ticks(per_s, seconds, rng), int(rng.integers(30, 160)), rng, rng.random() / 3)
    states_s = ticks(per_s / pick([1, 1, 2], rng), seconds, rng, jitter=0.1)
    states = noise(states_s, int(log_uniform(80, 900, rng)), rng, spread=0.5)
    return merge(up.datagrams(numbered(moves)), up.back.datagrams(numbered(states)))


def polling(
    client: Host, seconds: float, rng: Generator, reply_bytes: tuple[int, int]
) -> list[Packet]:
    """One reply to each request, over UDP or TCP: a register, or a camera's snapshot."""
    up = dial(client, _neighbour(client, rng), 20_500, rng)
    asked_s = app_ticks(log_uniform(5, 50, rng), seconds, rng)
    request, work_s = rng.bytes(int(rng.integers(8, 120))), log_uniform(0.001, 0.01, rng)
    replies = noise(asked_s, int(log_uniform(*reply_bytes, rng)), rng, pick([0, 0.1], rng))
    if rng.random() < 0.5:
        late = [(time_s + work_s * rng.uniform(1, 1.5), reply) for time_s, reply in replies]
        requests = up.datagrams(numbered([(time_s, request) for time_s in asked_s]))
        return merge(requests, over_udp(up.back, late, rng))
    connection = Connection(up, 0.0, rng)
    for time_s, reply in replies:
        connection.wait_until(time_s).request(request).wait(work_s).reply(reply)
    return merge(connection.close())


def tcp_download(client: Host, seconds: float, rng: Generator, paced: bool) -> list[Packet]:
    connection = _secure(client, remote(rng), 0.0, rng)
    for time_s, size in _deliveries(seconds, rng, paced):
        connection.wait_until(time_s)
        if not paced:
            connection.request(tls(400, rng))
        connection.reply(tls(size, rng))
    return merge(connection.close())


def quic_download(client: Host, seconds: float, rng: Generator, paced: bool) -> list[Packet]:
    up = dial(client, remote(rng), 443, rng)
    gap_s = QUIC_BYTES * 8 / log_uniform(30e6, 200e6, rng)
    data_s = [
        time_s + piece * gap_s
        for time_s, size in _deliveries(seconds, rng, paced)
        for piece in range(size // QUIC_BYTES)
    ]
    acks_s = [time_s + rng.exponential(0.0005) for time_s in data_s[:: pick([2, 10], rng)]]
    packets = up.back.datagrams(noise(data_s, QUIC_BYTES, rng))
    packets += up.datagrams(noise(acks_s, 25, rng, spread=0.05))
    return merge(packet._replace(payload=QUIC_HEADER + packet.payload) for packet in packets)


def remote_desktop(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    """While the mouse moves, it is sampled on a clock and the screen is redrawn."""
    connection = _secure(client, _near_or_far(client, rng), 0.0, rng, round_trip_s=0.003)
    event_bytes, update_bytes = rng.integers(30, 90), log_uniform(300, 8000, rng)
    for time_s in in_spells(app_ticks(pick([30, 60, 125], rng), seconds, rng), 0.8, rng):
        connection.wait_until(time_s).request(tls(int(event_bytes), rng))
        if rng.random() < 0.4:
            connection.reply(tls(update_bytes * rng.lognormal(0, 1), rng))
    return merge(connection.close())


def web_browsing(client: Host, seconds: float, rng: Generator) -> list[Packet]:
    packets = resolve(0.0, client, ROUTER)
    for page_s in [0.01, *arrivals(0.15, seconds, rng)]:
        for start_s in page_s + rng.exponential(0.2, rng.integers(1, 6)):
            server = remote(rng)
            packets += look_up(start_s, client, f"site{rng.integers(99)}.example", server, rng)
            connection = _secure(client, server, packets[-1].time_s, rng)
            for _ in range(rng.integers(1, 5)):
                connection.request(tls(rng.uniform(100, 700), rng))
                connection.reply(tls(log_uniform(300, 60_000, rng), rng))
            packets += connection.wait(rng.uniform(0.1, 3)).close()
    return merge(packets)


def _neighbour(client: Host, rng: Generator) -> Host:
    return pick(neighbours(client, 9), rng)


def _near_or_far(client: Host, rng: Generator) -> Host:
    return _neighbour(client, rng) if rng.random() < 0.25 else remote(rng)


def _secure(
    client: Host, server: Host, start_s: float, rng: Generator, round_trip_s: float | None = None
) -> Connection:
    """A connection that has exchanged as much as a TLS handshake does."""
    round_trip_s = round_trip_s or log_uniform(0.008, 0.08, rng)
    connection = Connection(dial(client, server, 443, rng), start_s, rng, round_trip_s)
    return connection.request(tls(512, rng)).reply(tls(4000, rng))


def _codec(rng: Generator) -> _Codec:
    """One of fixed (G.711, G.729) or varying (Opus) size."""
    per_s = pick([100, 50, 50, 50, 1 / 0.03, 1 / 0.06], rng)
    return _Codec(per_s, *pick([(8000, 0.0), (1000, 0.0), (4000, 0.3), (2500, 0.3)], rng))


def _audio(
    route: Route, seconds: float, rng: Generator, codec: _Codec | None = None, pauses: bool = False
) -> list[Packet]:
    per_s, bytes_per_s, spread = codec or _codec(rng)
    times_s = ticks(per_s, seconds, rng, jitter=log_uniform(0.005, 0.2, rng))
    if pauses:
        times_s = in_spells(times_s, 1.5, rng)
    return route.datagrams(rtp(noise(times_s, round(bytes_per_s / per_s), rng, spread), rng))


def _reports(route: Route, per_s: float, seconds: float, rng: Generator) -> list[Packet]:
    """A receiver's reports on loss and delay."""
    times_s = ticks(per_s, seconds, rng, jitter=0.15)
    return route.datagrams(rtp(noise(times_s, 60, rng, spread=0.4), rng))


def _deliveries(seconds: float, rng: Generator, paced: bool) -> list[tuple[float, int]]:
    """Times and sizes: a few segments on a rate limiter's clock, or seconds of film at once."""
    bytes_per_s = log_uniform(0.5e6, 10e6, rng) / 8
    per_s = bytes_per_s / SEGMENT_BYTES / pick([2, 4, 10], rng) if paced else rng.uniform(0.3, 1)
    return [(time_s, round(bytes_per_s / per_s)) for time_s in ticks(per_s, seconds, rng)]


LOOKALIKES: dict[str, Callable[[Host, float, Generator], list[Packet]]] = {
    "cloud-gaming": cloud_gaming,
    "screen-casting": screen_casting,
    "camera-udp": udp_camera,
    "camera-tcp": tcp_camera,
    "voice-call": call,
    "video-call": partial(call, cameras=2),
    "video-call-camera-off": partial(call, cameras=1),
    "online-game": online_game,
    "polling-small": partial(polling, reply_bytes=(10, 250)),
    "polling-bulk": partial(polling, reply_bytes=(2000, 30_000)),
    "download-tcp-paced": partial(tcp_download, paced=True),
    "download-tcp-bursty": partial(tcp_download, paced=False),
    "download-quic-paced": partial(quic_download, paced=True),
    "download-quic-bursty": partial(quic_download, paced=False),
    "remote-desktop": remote_desktop,
    "web-browsing": web_browsing,
}
