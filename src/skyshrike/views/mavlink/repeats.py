"""Recognising a frame that was heard before: a late copy, a replay, or a counter come round."""

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.recent import UNSEEN, new_recent, recall
from skyshrike.kernels.wire import read_i64_le

REMEMBERED_FRAMES = 1 << 19  # half an hour of a busy link


def new_frames() -> np.ndarray:
    return new_recent(REMEMBERED_FRAMES)


@kernel
def mark_repeats(messages: np.ndarray, frames: np.ndarray) -> None:
    for at in range(len(messages)):
        message = messages[at]
        _, heard = recall(frames, _fingerprint(message), message.clock)
        message.repeats_ns = -1 if heard == UNSEEN else max(message.clock - heard, 0)


@inline
def _fingerprint(message: Record) -> int:
    sender = message.system << 16 | message.component << 8 | message.sequence
    key = mix(message.place, widen(message.id << 24 | sender))
    for at in range(0, widen(message.length), 8):
        key = mix(key, read_i64_le(message.payload, at))
    return mix(mix(key, read_i64_le(message.trailer, 0)), read_i64_le(message.trailer, 8))
