"""MAVLink messages made by pymavlink, and flight logs and captures to splice them into."""

import struct
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from pymavlink import mavutil
from pymavlink.dialects.v20 import all as dialect

from skyshrike.files import replacing
from skyshrike.samples.packets import Route
from skyshrike.samples.pcap import EPOCH_S, write_pcap

SIGNING_EPOCH_S = 1_420_070_400
SIGNING_TICKS_PER_S = 100_000


class Sent(NamedTuple):
    time_s: float  # since 1970
    frame: bytes
    route: Route | None = None  # a flight log has none


class Sender:
    """One component, with its sequence number and perhaps a signing key."""

    def __init__(
        self,
        system: int,
        component: int,
        *,
        sequence: int = 0,
        key: bytes | None = None,
        route: Route | None = None,
        version: int = 2,
    ) -> None:
        self.route, self._version = route, version
        self._link = dialect.MAVLink(None, system, component)
        self._link.seq = sequence % 256
        self._link.signing.secret_key, self._link.signing.sign_outgoing = key, key is not None

    def send(self, time_s: float, name: str, /, **fields: Any) -> Sent:
        """Fields that are not named are zero."""
        kind = getattr(dialect, f"MAVLink_{name.lower()}_message")
        return self.relay(time_s, kind(**_blank(kind) | fields))

    def relay(self, time_s: float, message: Any) -> Sent:
        """A pymavlink message, under this sender's header."""
        self._link.signing.timestamp = round((time_s - SIGNING_EPOCH_S) * SIGNING_TICKS_PER_S)
        frame = message.pack(self._link, force_mavlink1=self._version == 1)
        self._link.seq = (self._link.seq + 1) % 256
        return Sent(time_s, bytes(frame), self.route)

    def command(self, time_s: float, command: int, *params: float, target: int = 1) -> Sent:
        named = {f"param{number}": value for number, value in enumerate(params, start=1)}
        return self.send(
            time_s,
            "COMMAND_LONG",
            target_system=target,
            target_component=1,
            command=command,
            **named,
        )


def _blank(kind: Any) -> dict[str, Any]:
    lengths = dict(zip(kind.ordered_fieldnames, kind.array_lengths, strict=True))
    return {
        name: b"" if type_ == "char" else [0] * lengths[name] if lengths[name] else 0
        for name, type_ in zip(kind.fieldnames, kind.fieldtypes, strict=True)
    }


def decode(frame: bytes) -> Any:
    return dialect.MAVLink(None).decode(bytearray(frame))


def edited(sent: Sent, change: Callable[[Any], None]) -> Sent:
    """With the fields that `change` sets on its pymavlink message, and the same header."""
    message = decode(sent.frame)
    change(message)
    link = dialect.MAVLink(None, message.get_srcSystem(), message.get_srcComponent())
    link.seq = message.get_seq()
    is_v1 = sent.frame[0] == dialect.PROTOCOL_MARKER_V1
    return sent._replace(frame=bytes(message.pack(link, force_mavlink1=is_v1)))


def read_tlog(path: Path) -> list[tuple[Sent, Any]]:
    """Each sound record, with its pymavlink message."""
    log = mavutil.mavlogfile(str(path))
    log.mav = dialect.MAVLink(None)
    log.mav.robust_parsing, log.first_byte = True, False
    try:
        messages = [one for one in iter(log.recv_msg, None) if one.get_type() != "BAD_DATA"]
    finally:
        log.close()
    return [(Sent(one._timestamp, bytes(one.get_msgbuf())), one) for one in messages]


def spliced(*streams: Iterable[Sent]) -> list[Sent]:
    return sorted((sent for stream in streams for sent in stream), key=attrgetter("time_s"))


def write_tlog(path: Path, records: Iterable[Sent]) -> None:
    with replacing(path) as scratch:
        parts = (struct.pack(">Q", round(sent.time_s * 1e6)) + sent.frame for sent in records)
        scratch.write_bytes(b"".join(parts))


def write_datagrams(path: Path, records: Iterable[Sent]) -> None:
    """A capture with one UDP datagram for each record that has a route."""
    write_pcap(
        path, (route.datagram(time_s - EPOCH_S, frame) for time_s, frame, route in records if route)
    )
