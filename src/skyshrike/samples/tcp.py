"""One TCP conversation, as captured beside its client."""

from dataclasses import dataclass
from typing import Self

from numpy.random import Generator

from skyshrike.samples.packets import ACK, FIN, OPEN_WINDOW_BYTES, PSH, RST, SYN, Packet, Route

SEGMENT_BYTES = 1460
CLIENT_LAG_S, DELAYED_ACK_S, LOCAL_ROUND_TRIP_S = 0.0002, 0.04, 0.002
SYN_RETRIES_S = (0, 1, 3)


@dataclass
class _Side:
    route: Route
    lag_s: float  # from a packet in the capture to this side's answer
    sequence: int
    window: int = OPEN_WINDOW_BYTES
    ack_due_s: float | None = None


class Connection:
    """Opens at once; each step then moves the clock on and returns the connection.

    Every second segment is acknowledged, and an odd one by the answer or after a delay.
    """

    def __init__(
        self,
        route: Route,
        start_s: float,
        rng: Generator,
        round_trip_s: float = LOCAL_ROUND_TRIP_S,
        bits_per_s: float = 100e6,
    ) -> None:
        self.packets: list[Packet] = []
        self.now_s = start_s
        self._bits_per_s = bits_per_s
        self._client = _Side(route, CLIENT_LAG_S, int(rng.integers(2**32)))
        self._server = _Side(route.back, round_trip_s, int(rng.integers(2**32)))
        self._speaker = self._client
        self._speak(self._client, SYN)
        self._speak(self._server, SYN | ACK)
        self._speak(self._client, ACK)

    def wait(self, seconds: float) -> Self:
        return self.wait_until(self.now_s + seconds)

    def wait_until(self, time_s: float) -> Self:
        self.now_s = max(self.now_s, time_s)
        for side in (self._client, self._server):
            if side.ack_due_s is not None and side.ack_due_s <= self.now_s:
                self._emit(side, side.ack_due_s, ACK)
        return self

    def request(self, data: bytes) -> Self:
        return self._send(self._client, data)

    def reply(self, data: bytes) -> Self:
        return self._send(self._server, data)

    def advertise(self, window_bytes: int) -> Self:
        """The client announces how much more it will take."""
        self._client.window = window_bytes
        self._speak(self._client, ACK)
        return self

    def probe_window(self) -> Self:
        """The server asks, with an old sequence number, whether a closed window has opened."""
        self._speak(self._server, ACK)
        self.packets[-1] = self.packets[-1]._replace(sequence=self._server.sequence - 1)
        return self.advertise(self._client.window)

    def close(self) -> list[Packet]:
        self._speak(self._client, FIN | ACK)
        self._speak(self._server, FIN | ACK)
        self._speak(self._client, ACK)
        return self.packets

    def reset(self) -> list[Packet]:
        self._speak(self._client, RST | ACK)
        return self.packets

    def _other(self, side: _Side) -> _Side:
        return self._server if side is self._client else self._client

    def _send(self, sender: _Side, data: bytes) -> Self:
        receiver = self._other(sender)
        for at in range(0, len(data), SEGMENT_BYTES):
            piece = data[at : at + SEGMENT_BYTES]
            self._speak(sender, ACK if at + SEGMENT_BYTES < len(data) else PSH | ACK, piece)
            if receiver.ack_due_s is None:
                receiver.ack_due_s = self.now_s + DELAYED_ACK_S
            else:
                self._emit(receiver, self.now_s + receiver.lag_s, ACK)
            self.wait(len(piece) * 8 / self._bits_per_s)
        return self

    def _speak(self, side: _Side, flags: int, payload: bytes = b"") -> None:
        if side is not self._speaker:
            self._speaker = side
            self.wait(side.lag_s)
        self._emit(side, self.now_s, flags, payload)

    def _emit(self, side: _Side, time_s: float, flags: int, payload: bytes = b"") -> None:
        acknowledged = self._other(side).sequence if flags & ACK else 0
        segment = side.route.segment(time_s, flags, side.sequence, acknowledged)
        self.packets.append(segment._replace(payload=payload, window=side.window))
        side.sequence += len(payload) + bool(flags & (SYN | FIN))
        side.ack_due_s = None


def knock(route: Route, time_s: float, rng: Generator, flags: int = SYN) -> Packet:
    """A first segment, outside any connection."""
    return route.segment(time_s, flags, int(rng.integers(2**32)))


def answer(first: Packet, flags: int, sequence: int = 0) -> Packet:
    """The other side's answer to a SYN or a FIN."""
    back = Route(first.target, first.source, first.target_port, first.source_port)
    acknowledged = first.sequence + 1 if flags & ACK else 0
    return back.segment(first.time_s + LOCAL_ROUND_TRIP_S, flags, sequence, acknowledged)


def refused(first: Packet) -> list[Packet]:
    return [first, answer(first, RST | ACK)]


def half_open(syn: Packet, rng: Generator) -> list[Packet]:
    return [syn, answer(syn, SYN | ACK, int(rng.integers(2**32)))]


def unanswered(syn: Packet) -> list[Packet]:
    return [syn._replace(time_s=syn.time_s + after_s) for after_s in SYN_RETRIES_S]
