"""Recognising a frame that was heard before: a late copy, a replay, or a counter come round."""

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import new_record, prefetch, record_type
from skyshrike.kernels.recent import UNSEEN, first_way, new_recent, recall
from skyshrike.kernels.wire import read_i64_le

REMEMBERED_FRAMES = 1 << 19  # half an hour of a busy link
MOST_IN_A_MINUTE = REMEMBERED_FRAMES // 2  # more push out frames that a replay may yet use
AHEAD = 16  # messages, so that the waits for memory overlap

_COUNTS = record_type(minute="i8", frames="i8", evictions="i8")


class Repeats:
    def __init__(self) -> None:
        self._frames, self._counts = new_recent(REMEMBERED_FRAMES), new_record(_COUNTS)

    @property
    def evictions(self) -> int:
        return int(self._counts["evictions"])

    def mark(self, messages: np.ndarray) -> None:
        _mark(messages, np.empty(len(messages), np.int64), self._frames, self._counts)


@kernel
def _mark(messages: np.ndarray, keys: np.ndarray, frames: np.ndarray, counts: Record) -> None:
    for at in range(-AHEAD, len(messages)):
        if at + AHEAD < len(messages):
            keys[at + AHEAD] = _fingerprint(messages[at + AHEAD])
            prefetch(frames[first_way(frames, keys[at + AHEAD])])
        if at >= 0:
            message = messages[at]
            _, heard = recall(frames, keys[at], message.clock)
            message.repeats_ns = -1 if heard == UNSEEN else max(message.clock - heard, 0)
            if counts.minute != message.tick // 60:
                counts.minute, counts.frames = message.tick // 60, 0
            if heard == UNSEEN:
                counts.frames += 1
                counts.evictions += counts.frames > MOST_IN_A_MINUTE


@inline
def _fingerprint(message: Record) -> int:
    sender = message.system << 16 | message.component << 8 | message.sequence
    key = mix(message.place, widen(message.id << 24 | sender))
    for at in range(0, widen(message.length), 8):
        key = mix(key, read_i64_le(message.payload, at))
    return mix(mix(key, read_i64_le(message.trailer, 0)), read_i64_le(message.trailer, 8))
