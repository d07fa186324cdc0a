"""What a live sensor says of itself, so that its silence cannot read as all clear."""

from datetime import datetime
from typing import Any

import msgspec

from skyshrike.times import as_text

MOST_INPUTS = 1000  # that a report names; a folder that is followed may have more


class Health(msgspec.Struct, frozen=True, kw_only=True):
    sensor: str
    time: datetime
    state: str  # "listening", "deaf" or "stopped"
    reason: str = ""  # why it is deaf, or stopped unasked
    frames: int = 0  # since it started, as are the drops
    dropped: int = 0  # by the kernel
    inputs: list[str] = []
    channels: list[int] = []  # MHz

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self) | {"time": as_text(self.time)}
