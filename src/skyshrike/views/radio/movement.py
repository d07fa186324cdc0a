"""Whether each position that is claimed for a serial follows from the ones before.

One position out of reach may be a damaged frame, so it is only a rival to the trusted one. It
becomes a jump when a second frame bears it out, or when its transmitter sends several in a row
that agree with nothing.
"""

from math import isnan

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import copy, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.ledger import Ledger, spell_of, spell_type
from skyshrike.views.radio.identification.claim import ID, Status, distance_m

# Reach is generous: the stated speed may be stale or always 0, and a position a second late.
SPEED_MARGIN = 1.5
SPARE_M_PER_S = 40
UNSTATED_M_PER_S = 40
FASTEST_M_PER_S = 150
LATENESS_S = 1
ERROR_M = 50
# A trusted position is kept this long, or short steps at a high rate could add up to any speed.
TRUST_NS = 2 * NS_PER_S
RIVAL_NS = 10 * NS_PER_S
STRAYS_IN_A_ROW = 3
JUMPS_NS = 60 * NS_PER_S  # jumps further apart are counted afresh
FORGOTTEN_NS = 86_400 * NS_PER_S  # by then it may have been carried anywhere

SPOT = record_type(
    time="i8",
    latitude="f8",
    longitude="f8",
    speed_m_per_s="f8",
    fix_time="i8",
    transmitter="i8",
    heard_since="i8",  # the clock at which its transmitter was first heard
    is_grounded="?",
)
MOVER = spell_type(
    trusted=SPOT, rival=SPOT, has_rival="?", strays="i8", jumps="i8", jumped_at="i8", told_at="i8"
)
JUMP = record_type(
    start="i8",
    end="i8",
    tick="i8",
    input="i8",
    id=ID,
    transmitter="i8",  # of the two, the one that came later
    other="i8",
    was_grounded="?",
    distance_m="f8",
    seconds="f8",
    jumps="i8",
)

FOLLOWS, STRAYS, JUMPS = range(3)


@inline
def set_spot(spot: Record, frame: Record, claim: Record, heard_since: int) -> None:
    spot.time, spot.transmitter, spot.heard_since = frame.time, frame.transmitter, heard_since
    spot.latitude, spot.longitude, spot.fix_time = claim.latitude, claim.longitude, claim.fix_time
    spot.speed_m_per_s = UNSTATED_M_PER_S if isnan(claim.speed_m_per_s) else claim.speed_m_per_s
    spot.is_grounded = claim.status == Status.GROUND


@inline
def find_mover(movers: Ledger, key: int, frame: Record, spot: Record) -> Record:
    mover = spell_of(movers, key, frame)
    if not mover.trusted.heard_since:
        copy(mover.trusted, spot)
    return mover


@step
def follow(mover: Record, spot: Record, jump: Record) -> int:
    """Take in a position. If it JUMPS, describe that in `jump`."""
    trusted, rival = mover.trusted, mover.rival
    if _is_within_reach(trusted, spot):
        if spot.transmitter == rival.transmitter:
            mover.strays = 0
        if abs(spot.time - trusted.time) >= TRUST_NS and not _is_repeat(trusted, spot):
            copy(trusted, spot)
        return FOLLOWS

    has_rival = mover.has_rival and abs(spot.time - rival.time) <= RIVAL_NS
    mover.strays = mover.strays + 1 if has_rival else 1
    if not (has_rival and (_is_within_reach(rival, spot) or mover.strays >= STRAYS_IN_A_ROW)):
        copy(rival, spot)
        mover.has_rival = True
        return STRAYS

    mover.jumps = mover.jumps + 1 if abs(spot.time - mover.jumped_at) <= JUMPS_NS else 1
    mover.jumped_at = spot.time
    _describe(trusted, spot, jump)
    jump.start, jump.jumps = min(rival.time, spot.time), mover.jumps
    copy(trusted, spot)
    mover.has_rival = False
    return JUMPS


@step
def _is_within_reach(earlier: Record, spot: Record) -> bool:
    stated = max(earlier.speed_m_per_s, spot.speed_m_per_s)
    speed = min(SPEED_MARGIN * stated + SPARE_M_PER_S, FASTEST_M_PER_S)
    return _between_m(earlier, spot) <= speed * (_between_s(earlier, spot) + LATENESS_S) + ERROR_M


@inline
def _is_repeat(earlier: Record, spot: Record) -> bool:
    """A transmitter that loses its fix repeats the last one, while the aircraft flies on."""
    return earlier.fix_time == spot.fix_time and _between_m(earlier, spot) == 0


@inline
def _between_m(earlier: Record, spot: Record) -> float:
    return distance_m(earlier.latitude, earlier.longitude, spot.latitude, spot.longitude)


@inline
def _between_s(earlier: Record, spot: Record) -> float:
    return abs(spot.time - earlier.time) / NS_PER_S


@inline
def _describe(earlier: Record, spot: Record, jump: Record) -> None:
    older, newer = (earlier, spot) if earlier.heard_since <= spot.heard_since else (spot, earlier)
    jump.transmitter, jump.other, jump.end = newer.transmitter, older.transmitter, spot.time
    jump.distance_m, jump.seconds = _between_m(earlier, spot), _between_s(earlier, spot)
    jump.was_grounded = earlier.is_grounded
