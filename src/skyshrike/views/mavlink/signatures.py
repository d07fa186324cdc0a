"""MAVLink 2 signatures: six bytes of SHA-256 over a key, the frame, its link and its timestamp."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from skyshrike.capture.mavlink import CHECKSUM_BYTES, SIGNATURE_BYTES, SIGNED, V2

LINK_AT = CHECKSUM_BYTES  # in a record's trailer
TIMESTAMP_AT = LINK_AT + 1
DIGEST_AT = TIMESTAMP_AT + 6
END = CHECKSUM_BYTES + SIGNATURE_BYTES
TICKS_PER_S = 100_000

_HEADER = ["length", "compatible", "sequence", "system", "component", "id"]


def timestamp_s(trailer: np.ndarray) -> float:
    return int.from_bytes(trailer[TIMESTAMP_AT:DIGEST_AT].tobytes(), "little") / TICKS_PER_S


def forgeries(records: np.ndarray, keys: Sequence[bytes]) -> np.ndarray:
    """Which messages are signed, but by none of the keys. Without keys, none is known to be."""
    forged = np.zeros(len(records), bool)
    if keys:
        at = np.flatnonzero(records["signed"])
        parts = records[_HEADER][at].tolist(), records["payload"][at], records["trailer"][at]
        forged[at] = [not _holds(*message, keys) for message in zip(*parts, strict=True)]
    return forged


def _holds(
    header: tuple[int, ...], payload: np.ndarray, trailer: np.ndarray, keys: Sequence[bytes]
) -> bool:
    length, *middle, message = header
    signed = bytes((V2, length, SIGNED, *middle)) + message.to_bytes(3, "little")
    signed += payload[:length].tobytes() + trailer[:DIGEST_AT].tobytes()
    digest = trailer[DIGEST_AT:END].tobytes()
    return any(sha256(key + signed).digest().startswith(digest) for key in keys)
