"""A steady clock for the stream, whatever the capture's clock did.

A step back is taken out, a leap forward is cut to an hour (which outlasts every timeout), and a
return to the previous timeline is recognised, so one stray timestamp changes nothing after it.
"""

from skyshrike.capture.frames import NS_PER_S
from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import record_type

DISORDER_NS = 2 * NS_PER_S  # packets this late are out of order, not a step
LONGEST_LEAP_NS = 3600 * NS_PER_S
START_NS = 10 * NS_PER_S  # keeps late packets' clocks positive

CLOCK = record_type(now="i8", offset="i8", former_offset="i8")


@inline
def stamp(clock: Record, packet: Record) -> None:
    """Set the packet's `clock` and `tick`."""
    ahead = packet.time + clock.offset - clock.now
    if clock.now == 0:
        clock.offset = clock.former_offset = START_NS - packet.time
    elif abs(ahead) > DISORDER_NS:
        if abs(packet.time + clock.former_offset - clock.now) <= DISORDER_NS:
            clock.offset, clock.former_offset = clock.former_offset, clock.offset
        elif ahead < 0 or ahead > LONGEST_LEAP_NS:
            clock.former_offset = clock.offset
            clock.offset -= ahead if ahead < 0 else ahead - LONGEST_LEAP_NS
    packet.clock = packet.time + clock.offset
    clock.now = max(clock.now, packet.clock)
    packet.tick = clock.now // NS_PER_S
