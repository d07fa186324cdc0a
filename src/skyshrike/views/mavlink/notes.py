"""The noted messages of a batch, for Python to read."""

from ipaddress import IPv6Address
from typing import Any, NamedTuple

import numpy as np

from skyshrike.capture.frames import NS_PER_S
from skyshrike.views.mavlink.layouts import names
from skyshrike.views.mavlink.records import LATEST_COPY_NS, MESSAGE
from skyshrike.views.mavlink.senders import NOTE


class Note(NamedTuple):
    """The fields of a message record, and of its note, that matter here."""

    time: int
    clock: int
    tick: int
    input: int
    id: int
    system: int
    component: int
    sequence: int
    signed: bool
    from_ground: bool
    from_autopilot: bool
    protocol: int
    leap: int
    inbound: bool
    place: int
    repeats_ns: int
    source_high: int
    source_low: int
    target_high: int
    target_low: int
    source_port: int
    trailer: np.ndarray
    payload: np.ndarray
    sender_since: int
    sender_greeted: int
    strand_since: int
    strand_greeted: int
    is_orderly: bool
    resumes: bool
    collides: bool
    is_forged: bool

    @property
    def sender(self) -> tuple[int, int, int, int]:
        return self.source_high, self.source_low, self.system, self.component

    @property
    def is_copy(self) -> bool:
        return 0 <= self.repeats_ns <= LATEST_COPY_NS

    @property
    def is_old(self) -> bool:
        return self.repeats_ns > LATEST_COPY_NS

    @property
    def copy_age_s(self) -> float:
        return max(self.repeats_ns, 0) / NS_PER_S

    def row(self) -> dict[str, Any]:
        """What every row says of the message that it is about."""
        return {
            "start": self.time,
            "end": self.time,
            "input": self.input,
            "place": self.place,
            "source": self._address(self.source_high, self.source_low),
            "target": self._address(self.target_high, self.target_low),
            "system": self.system,
            "component": self.component,
            "message": names().get(self.id, f"UNKNOWN_{self.id}"),
        }

    def _address(self, high: int, low: int) -> str | None:
        address = IPv6Address(high % (1 << 64) << 64 | low % (1 << 64))
        return str(address.ipv4_mapped or address) if self.protocol else None


def read_notes(records: np.ndarray, notes: np.ndarray, forged: np.ndarray) -> list[Note]:
    at = notes["at"]
    columns = [
        *(records[name][at] for name in Note._fields if name in (MESSAGE.names or ())),
        *(notes[name] for name in Note._fields if name in (NOTE.names or ())),
        forged[at],
    ]
    return list(map(Note, *(one.tolist() if one.ndim == 1 else one for one in columns)))
