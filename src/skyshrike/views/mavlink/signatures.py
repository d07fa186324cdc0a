"""MAVLink 2 signatures: six bytes of SHA-256 over a key, the frame, its link and its timestamp."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from skyshrike.capture.mavlink import CHECKSUM_BYTES, SIGNATURE_BYTES, SIGNED, V2
from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.wire import read_i64_le

LINK_AT = CHECKSUM_BYTES  # in a record's trailer
TIMESTAMP_AT = LINK_AT + 1
DIGEST_AT = TIMESTAMP_AT + 6
END = CHECKSUM_BYTES + SIGNATURE_BYTES
TICKS_PER_S = 100_000

_HEADER = ["length", "compatible", "sequence", "system", "component", "id"]


@inline
def timestamp_of(message: Record) -> int:
    return read_i64_le(message.trailer, TIMESTAMP_AT) & (1 << 48) - 1


def mark_forgeries(messages: np.ndarray, keys: Sequence[bytes]) -> None:
    """Without keys, no signature is known to be bad."""
    if keys:
        at = np.flatnonzero(messages["signed"])
        parts = messages[_HEADER][at].tolist(), messages["payload"][at], messages["trailer"][at]
        messages["forged"][at] = [not _holds(*one, keys) for one in zip(*parts, strict=True)]


def _holds(
    header: tuple[int, ...], payload: np.ndarray, trailer: np.ndarray, keys: Sequence[bytes]
) -> bool:
    length, *middle, message = header
    signed = bytes((V2, length, SIGNED, *middle)) + message.to_bytes(3, "little")
    signed += payload[:length].tobytes() + trailer[:DIGEST_AT].tobytes()
    digest = trailer[DIGEST_AT:END].tobytes()
    return any(sha256(key + signed).digest().startswith(digest) for key in keys)
