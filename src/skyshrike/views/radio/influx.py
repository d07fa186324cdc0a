"""New transmitters that come faster than aircraft do, and which of them to report all the same.

In such an influx a newcomer is a drone only once it has stayed, and must stay the longer the more
have been let in. So a forger cannot crowd out a true aircraft, which outlasts the forged ones.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import new_table, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.ledger import Ledger, new_ledger, report, spell_of, spell_type

MOST_AT_ONCE = 200
MOST_PER_S = 2  # in the long run
OVERFLOW = 10 * MOST_PER_S  # so that an influx ends ten seconds after its last newcomer
SAME_ID_SHARE = 1 / 16  # of a newcomer, for an aircraft that only changes its address
LEAST_FRAMES = 3
LEAST_STAY_S = 2
STAY_S_EACH = 0.05  # more, for each that was let in
FORGIVEN_PER_S = 0.1  # of those

_LEVELS = record_type(tick="i8", arrived="f8", admitted="f8", id_key="i8")
SWARM = spell_type(start="i8", end="i8", aircraft="i8")


class Influx(NamedTuple):
    levels: np.ndarray  # of names, and of aircraft: a flood of names must not hold those back
    swarms: Ledger  # of one spell: the new aircraft since the last calm


def new_influx(batch_packets: int) -> Influx:
    # The spell must outlast the level, which falls by whole seconds.
    calm_ns = ((MOST_AT_ONCE + OVERFLOW) // MOST_PER_S + 1) * NS_PER_S
    return Influx(new_table(2, _LEVELS), new_ledger(SWARM, 1, calm_ns, batch_packets))


@inline
def _levels_at(influx: Influx, is_aircraft: bool, tick: int) -> Record:
    levels = influx.levels[int(is_aircraft)]
    seconds, levels.tick = max(tick - levels.tick, 0), max(tick, levels.tick)
    levels.arrived = max(levels.arrived - MOST_PER_S * seconds, 0)
    levels.admitted = max(levels.admitted - FORGIVEN_PER_S * seconds, 0)
    return levels


@inline
def note_newcomer(influx: Influx, frame: Record, claim: Record, tick: int) -> bool:
    """Whether it is one of an influx."""
    levels = _levels_at(influx, claim.schemes != 0, tick)
    was_calm = levels.arrived == 0
    if was_calm:
        levels.admitted = 0
    is_same = claim.id.key != 0 and claim.id.key == levels.id_key
    levels.id_key = claim.id.key
    arrived = levels.arrived + (SAME_ID_SHARE if is_same else 1)
    levels.arrived = min(arrived, MOST_AT_ONCE + OVERFLOW)
    if claim.schemes:
        swarm = spell_of(influx.swarms, 1, frame)
        if was_calm:
            swarm.start, swarm.input, swarm.aircraft = frame.time, frame.input, 0
        swarm.end, swarm.aircraft = frame.time, swarm.aircraft + 1
        if arrived > MOST_AT_ONCE:
            report(influx.swarms, swarm)
    return arrived > MOST_AT_ONCE


@inline
def admits(influx: Influx, sender: Record, tick: int) -> bool:
    """Whether the sender is to be reported. Once it is, it stays so."""
    if not sender.is_admitted:
        levels = _levels_at(influx, sender.claims > 0, tick)
        sender.is_doubted |= levels.arrived > MOST_AT_ONCE
        stay_s = sender.last_tick - sender.heard_since // NS_PER_S
        has_stayed = stay_s >= LEAST_STAY_S + STAY_S_EACH * levels.admitted
        sender.is_admitted = not sender.is_doubted or (has_stayed and sender.seen >= LEAST_FRAMES)
        levels.admitted += sender.is_admitted and sender.is_doubted
    return sender.is_admitted
