"""A record of a flight log, which is one MAVLink frame with no header."""

from skyshrike.decode.records import Content, Kind, Layer, Next, set_body
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes


@step
def decode_telemetry(frame: Bytes, at: int, packet: Record) -> Next:
    packet.kind, packet.content = Kind.TELEMETRY, Content.MAVLINK
    set_body(packet, at, len(frame))
    return Layer.DONE, at
