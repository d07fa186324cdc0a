"""What a capture format yields, and why its walk may stop."""

from enum import IntEnum, auto

from skyshrike.kernels.memory import record_type

MAX_FRAME_BYTES = 1 << 20  # four times what capture tools allow
MAX_BLOCK_BYTES = 16 << 20  # libpcap's limit for a pcapng block
TELEMETRY_LINK = 0xFFFE  # unassigned; ours for a frame that is one MAVLink message
BAD_FCS = -1

FRAME = record_type(
    time="i8",  # nanoseconds since 1970
    at="i4",  # where its bytes start in the buffer
    captured_bytes="i4",
    wire_bytes="u4",
    link_type="u2",
    interface="u1",
    fcs_bytes="i1",  # of checksum at its end, or BAD_FCS, where the file says
)


class Stop(IntEnum):
    NEEDS_BYTES = 0
    FRAMES_FULL = auto()
    BAD_LENGTH = auto()
    BAD_INTERFACE = auto()
    UNKNOWN_INTERFACE = auto()
    TOO_MANY_INTERFACES = auto()
    UNKNOWN_VERSION = auto()


class DamageError(Exception):
    """The capture cannot be read past this point."""


def untimed_remark(frames: int) -> list[str]:
    """One is no cause, as a simulator's capture starts at 0."""
    if frames < 2:
        return []
    return [
        f"{frames:,} frames have no time, so rates are wrong, "
        "and drones and attacks that are known by their pace are missed"
    ]
