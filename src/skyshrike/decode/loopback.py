"""The loopback header of macOS and the BSDs (LINKTYPE_NULL and LOOP)."""

from skyshrike.decode.records import Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes

FAMILY_BYTES = 4


@step
def decode_loopback(_frame: Bytes, at: int, _packet: Record) -> Next:
    """The family's number differs between systems, and IP's own version tells as much."""
    return Layer.IP, at + FAMILY_BYTES
