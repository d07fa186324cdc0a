"""Slow denial of service as slowhttptest makes it, and its harmless twin."""

from typing import Literal

from numpy.random import Generator

from skyshrike.samples.packets import Host, Packet, dial, merge
from skyshrike.samples.services import http_request, http_response
from skyshrike.samples.tcp import Connection
from skyshrike.samples.timing import arrivals, log_uniform, ticks

SMALL_WINDOW_BYTES = 512


def slow_dos(
    attacker: Host,
    victim: Host,
    rng: Generator,
    *,
    method: Literal["headers", "body", "read"] = "headers",
    connections: int = 200,
    per_s: float = 50,
    every_s: float = 10,
    seconds: float = 60,
) -> list[Packet]:
    """Hold connections open by never finishing a request, or never reading its answer."""
    opening = {
        "headers": http_request(victim).removesuffix(b"\r\n"),
        "body": http_request(victim, "Content-Length: 8192", method="POST"),
        "read": http_request(victim),
    }[method]
    packets = []
    for start_s in ticks(per_s, connections / per_s, rng):
        connection = Connection(dial(attacker, victim, 80, rng), start_s, rng)
        if method == "read":
            first_part = http_response(50_000)[:SMALL_WINDOW_BYTES]
            connection.advertise(SMALL_WINDOW_BYTES).request(opening).reply(first_part).advertise(0)
        else:
            connection.request(opening)
        while connection.now_s + every_s < seconds:
            connection.wait(every_s)
            if method == "read":
                connection.probe_window()
            else:
                crumb = b"X-a: %d\r\n" if method == "headers" else b"&a=%d"
                connection.request(crumb % rng.integers(5000))
        packets += connection.wait_until(seconds).reset()
    return merge(packets)


def keep_alive_pool(
    client: Host, server: Host, rng: Generator, *, connections: int = 100, seconds: float = 60
) -> list[Packet]:
    """Like slow DoS, it holds many idle connections; but every request is whole, and answered."""
    packets = []
    for start_s in ticks(connections, 1, rng):
        connection = Connection(dial(client, server, 80, rng), start_s, rng)
        for time_s in [start_s, *arrivals(0.05, seconds, rng)]:
            connection.wait_until(time_s).request(http_request(server))
            connection.reply(http_response(int(log_uniform(20, 3000, rng))))
        packets += connection.wait_until(seconds).close()
    return merge(packets)
