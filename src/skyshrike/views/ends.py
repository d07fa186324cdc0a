"""Keys that are the same in both directions."""

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline


@inline
def two_way_key(secret: int, packet: Record, source_port: int, target_port: int) -> int:
    """A key for the packet's two ends. Its lowest bit tells the directions apart."""
    source = mix(mix(mix(secret, packet.source_high), packet.source_low), source_port)
    target = mix(mix(mix(secret, packet.target_high), packet.target_low), target_port)
    return (source + target) & ~1 | (source < target)


@inline
def set_ends(row: Record, packet: Record, reverse: bool) -> None:
    """Copy the addresses of `packet`, or of any record that has them, to `row`."""
    source, target = (
        (packet.source_high, packet.source_low),
        (packet.target_high, packet.target_low),
    )
    row.source_high, row.source_low = target if reverse else source
    row.target_high, row.target_low = source if reverse else target
