"""A steady clock for the stream, whatever the capture's clock did.

A step back is taken out, and a leap forward is cut to an hour, which outlasts every timeout. A
return to the previous timeline is recognised, and so is a leap that the next packet takes back, so
a stray timestamp changes nothing after it.
"""

from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import record_type
from skyshrike.times import NS_PER_S

DISORDER_NS = 2 * NS_PER_S  # packets this late are out of order, not a step
LONGEST_LEAP_NS = 3600 * NS_PER_S
LAST_LEAP_NS = NS_PER_S << 31  # garbled times could leap on until a tick outgrew its 32 bits
START_NS = 10 * NS_PER_S  # keeps late packets' clocks positive

CLOCK = record_type(now="i8", offset="i8", former_offset="i8")


@inline
def stamp(clock: Record, packet: Record, next_time: int) -> None:
    """Set the packet's `clock` and `tick`. `next_time` is its own where no later one is known."""
    ahead = packet.time + clock.offset - clock.now
    if clock.now == 0:
        clock.offset = clock.former_offset = START_NS - packet.time
    elif abs(ahead) > DISORDER_NS:
        is_stray = DISORDER_NS < packet.time - next_time <= ahead + DISORDER_NS
        if abs(packet.time + clock.former_offset - clock.now) <= DISORDER_NS:
            clock.offset, clock.former_offset = clock.former_offset, clock.offset
        elif ahead < 0 or is_stray or clock.now > LAST_LEAP_NS:
            clock.former_offset = clock.offset
            clock.offset -= ahead
        elif ahead > LONGEST_LEAP_NS:
            clock.former_offset = clock.offset
            clock.offset -= ahead - LONGEST_LEAP_NS
    packet.clock = packet.time + clock.offset
    clock.now = max(clock.now, packet.clock)
    packet.tick = clock.now // NS_PER_S
