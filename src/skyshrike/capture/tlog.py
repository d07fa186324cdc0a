"""Telemetry logs: no header; each MAVLink frame follows big-endian microseconds since 1970."""

import numpy as np

from skyshrike.capture.frames import FRAME, TELEMETRY_LINK, Stop
from skyshrike.capture.mavlink import Framing, check_frame
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import new_record, record_type
from skyshrike.kernels.wire import Bytes, read_i64_be
from skyshrike.words import counted

STAMP_BYTES = 8
SHORTEST_RECORD_BYTES = 16
LATEST_MICROS = 1 << 52  # the year 2112
NEAR_MICROS = 60_000_000
HEAD_BYTES = 4096
LEAST_SOUND_SHARE = 0.25  # of the head, so that a log may begin with damage

_STATE = record_type(micros="i8", is_lost="?", stretches="i8", skipped_bytes="i8")


class Tlog:
    """Skips what is not a record, up to the next one that is."""

    interface_count = 1

    def __init__(self) -> None:
        self._state = new_record(_STATE)

    def damage(self, ending: str | None, unread_bytes: int) -> str | None:
        """What was skipped, and then `ending`, unless the log ended while skipping."""
        stretches, size = self._state["stretches"], self._state["skipped_bytes"]
        if not stretches:
            return ending
        if self._state["is_lost"]:
            ending, size = None, size + unread_bytes
        skipped = f"skipped {counted(size, 'unreadable byte')} in {counted(stretches, 'place')}"
        return f"{skipped}, then {ending or 'reached the end'}"

    def walk(self, data: Bytes, at: int, frames: np.ndarray) -> tuple[int, int, Stop]:
        """Describe the frames from `at` on. Return their number, their end and why they end."""
        count, at, stop = _walk(data, at, frames, self._state)
        return count, at, Stop(stop)


def is_tlog(data: Bytes) -> bool:
    head, frames = data[:HEAD_BYTES], np.empty(HEAD_BYTES // SHORTEST_RECORD_BYTES, FRAME)
    if head.all():  # every time starts with a zero, and text has none
        return False
    count, _, _ = Tlog().walk(head, 0, frames)
    sound = int(frames["captured_bytes"][:count].sum()) + count * STAMP_BYTES
    return sound >= LEAST_SOUND_SHARE * len(head)


@kernel
def _walk(data: Bytes, at: int, frames: np.ndarray, state: Record) -> tuple[int, int, int]:
    count = 0
    while count < len(frames):
        if at + STAMP_BYTES >= len(data):
            return count, at, Stop.NEEDS_BYTES.value
        micros = read_i64_be(data, at)
        framing, length = Framing.BROKEN, 0
        if 0 <= micros < LATEST_MICROS:
            framing, length = check_frame(data[at + STAMP_BYTES :])
        if framing == Framing.PARTIAL:
            return count, at, Stop.NEEDS_BYTES.value

        if framing == Framing.SOUND or (framing == Framing.UNKNOWN_ID and _is_due(state, micros)):
            frame = frames[count]
            frame.time, frame.at = micros * 1000, at + STAMP_BYTES
            frame.captured_bytes = frame.wire_bytes = length
            frame.link_type, frame.interface = TELEMETRY_LINK, 0
            state.micros, state.is_lost = micros, False
            at += STAMP_BYTES + length
            count += 1
        else:
            state.stretches += not state.is_lost
            state.skipped_bytes += 1
            state.is_lost = True
            at += 1
    return count, at, Stop.FRAMES_FULL.value


@inline
def _is_due(state: Record, micros: int) -> bool:
    """Without a checksum, only its place or its time shows that a record is one."""
    return not state.is_lost or (micros > NEAR_MICROS > abs(micros - state.micros))
