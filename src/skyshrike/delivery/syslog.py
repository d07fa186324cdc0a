"""Syslog (RFC 5424) over UDP (RFC 5426), TCP (RFC 6587) or TLS (RFC 5425)."""

import json
import re
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from skyshrike.delivery.address import Address
from skyshrike.delivery.parcel import Parcel, health_body
from skyshrike.delivery.receiver import ANSWER_S, CONNECT_S, Answer, Receiver
from skyshrike.health import Health

LOCAL0 = 16 << 3
CRITICAL, ERROR, WARNING, NOTICE, INFORMATIONAL = range(2, 7)
LEVELS = INFORMATIONAL, NOTICE, WARNING, ERROR, CRITICAL  # by the severity's rank
MOST_BYTES = 7_600  # of JSON; with the header, rsyslog's default of 8,096 holds it
MOST_HOST_BYTES = 255
OBJECTION_S = 0.02


class Syslog(Receiver):
    """Syslog acknowledges nothing, so a message counts as delivered if no error comes back."""

    kind = "syslog"
    most_in_batch = 20  # a larger burst overflows a UDP listener's buffer

    def __init__(self, url: str) -> None:
        ports = {"udp": 514, "tcp": 514, "tls": 6514}
        self.address = Address(url if "://" in url else f"udp://{url}", ports)
        self._socket: socket.socket | None = None

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Answer]:
        self._send([_message(LEVELS[one.rank], "incident", one.body) for one in parcels])
        return ((index, None) for index in range(len(parcels)))

    def report(self, health: Health) -> None:
        level = ERROR if health.state == "deaf" else NOTICE
        self._send([_message(level, "health", health_body(health))])

    def close(self) -> None:
        if isinstance(self._socket, ssl.SSLSocket):
            with suppress(OSError):  # RFC 5425 demands a close_notify, but no wait for the reply
                self._socket.settimeout(OBJECTION_S)
                self._socket.unwrap()
        if self._socket:
            self._socket.close()
            self._socket = None

    def _send(self, messages: list[bytes]) -> None:
        try:
            if self._socket and _has_ended(self._socket, 0):
                self.close()
            self._socket = link = self._socket or self._connect()
            link.settimeout(ANSWER_S)
            for message in messages:
                is_datagram = self.address.scheme == "udp"
                link.sendall(message if is_datagram else b"%d %b" % (len(message), message))
            if _has_ended(link, OBJECTION_S):
                self.close()
        except OSError:
            self.close()
            raise

    def _connect(self) -> socket.socket:
        place = self.address.host, self.address.port
        if self.address.scheme == "udp":
            # Nothing shows which family is listened on, and IPv4, which sorts first, is likelier.
            family, kind, *_, target = min(socket.getaddrinfo(*place, type=socket.SOCK_DGRAM))
            link = socket.socket(family, kind)
            link.connect(target)  # so that a closed port is an error
            return link
        link = socket.create_connection(place, CONNECT_S)
        if self.address.is_secure:
            return ssl.create_default_context().wrap_socket(link, server_hostname=place[0])
        return link


def _has_ended(link: socket.socket, wait_s: float) -> bool:
    """A refusal or a reset raises OSError."""
    link.settimeout(wait_s)
    try:
        return not link.recv(4096)
    except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
        return False


def _message(level: int, subject: str, body: bytes) -> bytes:
    """JSON in printable ASCII, so no text from the air can start a line or reach a terminal."""
    record = json.loads(body)
    host = re.sub(r"[^!-~]", "_", record["sensor"])[:MOST_HOST_BYTES] or "-"
    time = record.get("end") or record["time"]
    return f"<{LOCAL0 + level}>1 {time} {host} skyshrike - {subject} - {_fitted(record)}".encode()


def _fitted(record: dict[str, Any]) -> str:
    """Leave out the track, then the longest fields, so that what arrives is still JSON."""
    left_out = []
    while len(text := json.dumps(record, separators=(",", ":"))) > MOST_BYTES:
        if record.get("details", {}).pop("track", None):
            left_out.append("details.track")
        else:
            longest = max(record, key=lambda name: len(json.dumps(record[name])))
            del record[longest]
            left_out.append(longest)
        record["left_out"] = left_out
    return text
