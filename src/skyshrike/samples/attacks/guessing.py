"""Password guessing as hydra does it, and its harmless twin."""

import struct
from base64 import b64encode
from collections.abc import Callable
from typing import Literal, NamedTuple

from numpy.random import Generator

from skyshrike.samples.packets import Host, Packet, dial, merge
from skyshrike.samples.services import http_request, http_response
from skyshrike.samples.tcp import Connection
from skyshrike.samples.timing import ticks

Service = Literal["ftp", "ssh", "telnet", "http"]
Dialogue = list[tuple[bytes, bytes]]  # what the client says and the server answers, in turn
SSH_KEY_OFFER, SSH_NEW_KEYS = b"\x14", b"\x15"


class _Login(NamedTuple):
    port: int
    tries_per_connection: int
    refusal_delay_s: float
    greet: Callable[[Connection, Generator], object]
    dialogue: Callable[[Host, bytes, bool, Generator], Dialogue]


def password_guessing(
    attacker: Host,
    victim: Host,
    rng: Generator,
    *,
    service: Service = "ssh",
    guesses: int = 120,
    per_s: float = 4,
) -> list[Packet]:
    """Overlapping connections, each making as many guesses as the server allows."""
    login = _LOGINS[service]
    tries = login.tries_per_connection
    packets = []
    for time_s in ticks(per_s / tries, guesses / per_s, rng, jitter=0.2):
        connection = Connection(dial(attacker, victim, login.port, rng), time_s, rng)
        login.greet(connection, rng)
        for _ in range(tries):
            _try_password(connection, login, victim, rng, is_right=False)
        packets += connection.close()
    return merge(packets)


def mistyped_password(
    client: Host, server: Host, rng: Generator, *, service: Service = "ssh", mistakes: int = 2
) -> list[Packet]:
    """Like guessing, it is refused more than once; but at a person's pace, and then let in."""
    login = _LOGINS[service]
    packets, now_s = [], 0.0
    for attempt in range(mistakes + 1):
        connection = Connection(dial(client, server, login.port, rng), now_s, rng)
        login.greet(connection, rng)
        connection.wait(rng.uniform(2, 6))
        _try_password(connection, login, server, rng, is_right=attempt == mistakes)
        packets += connection.wait(20 if attempt == mistakes else 1).close()
        now_s = connection.now_s
    return merge(packets)


def _try_password(
    connection: Connection, login: _Login, server: Host, rng: Generator, *, is_right: bool
) -> None:
    password = rng.bytes(int(rng.integers(3, 7))).hex().encode()
    *earlier, (request, verdict) = login.dialogue(server, password, is_right, rng)
    for said, answered in earlier:
        connection.request(said).reply(answered)
    connection.request(request).wait(0 if is_right else login.refusal_delay_s).reply(verdict)


def _ftp(server: Host, password: bytes, is_right: bool, rng: Generator) -> Dialogue:
    verdict = b"230 Login successful.\r\n" if is_right else b"530 Login incorrect.\r\n"
    return [(b"USER admin\r\n", b"331 Password?\r\n"), (b"PASS %s\r\n" % password, verdict)]


def _telnet(server: Host, password: bytes, is_right: bool, rng: Generator) -> Dialogue:
    verdict = b"\r\n# " if is_right else b"\r\nLogin incorrect\r\nlogin: "
    return [(b"root\r\n", b"root\r\nPassword: "), (password + b"\r\n", verdict)]


def _http(server: Host, password: bytes, is_right: bool, rng: Generator) -> Dialogue:
    credentials = b64encode(b"admin:" + password).decode()
    refusal = http_response(120, 'WWW-Authenticate: Basic realm="site"', status="401 Unauthorized")
    request = http_request(server, f"Authorization: Basic {credentials}")
    return [(request, http_response(4000) if is_right else refusal)]


def _ssh(server: Host, password: bytes, is_right: bool, rng: Generator) -> Dialogue:
    """Padding hides the password's length; success shows only in the session that follows."""
    return [(rng.bytes(96), rng.bytes(2400 if is_right else 64))]


def _ssh_greeting(connection: Connection, rng: Generator) -> None:
    connection.request(b"SSH-2.0-libssh_0.10.5\r\n").reply(b"SSH-2.0-OpenSSH_9.2\r\n")
    both_ways = [b"aes128-ctr", b"hmac-sha2-256", b"none", b""]
    names = [b"curve25519-sha256", b"ssh-ed25519", *(name for name in both_ways for _ in "<>")]
    lists = b"".join(len(name).to_bytes(4) + name for name in names)
    offer = _ssh_packet(SSH_KEY_OFFER + rng.bytes(16) + lists + bytes(5), least_padding=240)
    connection.request(offer).reply(offer)
    connection.request(_ssh_packet(SSH_NEW_KEYS)).reply(_ssh_packet(SSH_NEW_KEYS))
    connection.request(rng.bytes(64)).reply(rng.bytes(1100))  # stands in for keys and extensions


def _ssh_packet(payload: bytes, least_padding: int = 4) -> bytes:
    """RFC 4253, section 6."""
    padding = least_padding + -(5 + len(payload) + least_padding) % 8
    return struct.pack("!IB", 1 + len(payload) + padding, padding) + payload + bytes(padding)


_LOGINS = {
    "ftp": _Login(21, 3, 1.0, lambda connection, _: connection.reply(b"220 Ready\r\n"), _ftp),
    "ssh": _Login(22, 3, 2.0, _ssh_greeting, _ssh),
    "telnet": _Login(23, 3, 2.0, lambda connection, _: connection.reply(b"login: "), _telnet),
    "http": _Login(80, 1, 0.005, lambda connection, _: None, _http),
}
