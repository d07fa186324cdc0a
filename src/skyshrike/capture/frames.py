"""What a capture format yields, and why its walk may stop."""

from enum import IntEnum

from skyshrike.kernels.memory import record_type

NS_PER_S = 1_000_000_000
MAX_FRAME_BYTES = 1 << 20  # four times what capture tools allow
MAX_BLOCK_BYTES = 16 << 20  # Wireshark's limit for a pcapng block
TELEMETRY_LINK = 0xFFFE  # unassigned; ours for a frame that is one MAVLink message

FRAME = record_type(
    time="i8",  # nanoseconds since 1970
    at="i4",  # where its bytes start in the buffer
    captured_bytes="i4",
    wire_bytes="u4",
    link_type="u2",
    interface="u2",
)


class Stop(IntEnum):
    NEEDS_BYTES = 0
    FRAMES_FULL = 1
    HEADER = 2
    BAD_LENGTH = 3
    BAD_INTERFACE = 4


class DamageError(Exception):
    """The capture cannot be read past this point."""
