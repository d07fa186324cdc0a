"""Each sender's messages, summed up by the second."""

import numpy as np

from skyshrike import earth
from skyshrike.kernels.hashing import mix, new_secret
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, new_record, new_table, record_type
from skyshrike.kernels.wire import read_u32_le
from skyshrike.views.ends import set_ends
from skyshrike.views.mavlink.layouts import id_set, ids_of, is_among, offset_of
from skyshrike.views.mavlink.messages import LONGEST_RUN
from skyshrike.views.mavlink.records import DEGREES, sender_key

MOST_SENDERS = 1 << 14  # in one second
FIX_2D = 2

_GREETINGS = id_set(
    "HEARTBEAT PING PARAM_REQUEST_LIST MISSION_REQUEST_LIST LOG_REQUEST_LIST MISSION_CLEAR_ALL"
)
_COMMANDS = id_set("COMMAND_LONG COMMAND_INT SET_MODE REQUEST_DATA_STREAM MISSION_COUNT")
# Transfers and simulated sensors go as fast as the link lets them.
_BULK = id_set(
    "PARAM_VALUE PARAM_EXT_VALUE LOG_DATA LOGGING_DATA FILE_TRANSFER_PROTOCOL ENCAPSULATED_DATA "
    "REMOTE_LOG_DATA_BLOCK REMOTE_LOG_BLOCK_STATUS MISSION_ITEM MISSION_ITEM_INT TERRAIN_DATA "
    "HIL_SENSOR HIL_STATE_QUATERNION HIL_ACTUATOR_CONTROLS TUNNEL"
)
_FUSED, _RAW = ids_of("GLOBAL_POSITION_INT GPS_RAW_INT")
# In both, the longitude and the altitude follow the latitude.
_FUSED_AT, _RAW_AT = offset_of("GLOBAL_POSITION_INT", "lat"), offset_of("GPS_RAW_INT", "lat")
_FIX_TYPE_AT = offset_of("GPS_RAW_INT", "fix_type")

SECOND = record_type(
    **dict.fromkeys(("tick", "start", "end", "place", "session", "source_mac"), "i8"),
    **dict.fromkeys(("source_high", "source_low", "target_high", "target_low"), "i8"),
    **dict.fromkeys(("input", "protocol", "system", "component"), "i4"),
    **dict.fromkeys(("messages", "greetings", "commands", "others", "reports"), "i4"),
    lat="i4",  # the last position in it, by the estimator if that gave one
    lon="i4",
    alt="i4",
    fix_time="i8",
    located="?",
    is_fused="?",
)
_SLOT = record_type(key="i8", second="i4", row="i4")  # free unless it is of the present second
_STATE = record_type(secret="i8", tick="i8", second="i8", first="i8", count="i8", evictions="i8")

_is_position = inline(earth.is_position)


class Seconds:
    """The rows from `first` to `count` are those of the latest second."""

    def __init__(self) -> None:
        self._rows = new_table(MOST_SENDERS + LONGEST_RUN, SECOND)
        self._slots, self._state = new_table(2 * MOST_SENDERS, _SLOT), new_record(_STATE)
        self._state["secret"] = new_secret()

    @property
    def evictions(self) -> int:
        return int(self._state["evictions"])

    def add(self, messages: np.ndarray) -> None:
        """Call `release` before adding more."""
        _add(messages, self._rows, self._slots, self._state)

    def release(self, tick: int) -> np.ndarray:
        """The rows of the seconds before `tick`."""
        state, rows = self._state, self._rows.view(f"V{SECOND.itemsize}")
        count = state["count"]
        over = count if state["tick"] < tick else state["first"]
        released = rows[:over].copy()
        rows[: count - over] = rows[over:count]
        state["first"], state["count"] = 0, count - over
        return released.view(SECOND)


@kernel
def _add(messages: np.ndarray, rows: np.ndarray, slots: np.ndarray, state: Record) -> None:
    for at in range(len(messages)):
        message = messages[at]
        if message.tick != state.tick or not state.count:
            state.tick, state.first = message.tick, state.count
            state.second += 1
        key = mix(mix(state.secret, message.session), sender_key(state.secret, message))
        key = mix(mix(key, message.target_high), message.target_low)
        slot = _slot_of(slots, key, state.second)
        if slot.second != state.second:
            if state.count - state.first == MOST_SENDERS:
                state.evictions += 1
                continue
            slot.key, slot.second, slot.row = key, state.second, state.count - state.first
            _begin(rows[state.count], message)
            state.count += 1
        _count(rows[state.first + slot.row], message)


@inline
def _slot_of(slots: np.ndarray, key: int, second: int) -> Record:
    at = key & len(slots) - 1
    while slots[at].second == second and slots[at].key != key:
        at = at + 1 & len(slots) - 1
    return slots[at]


@inline
def _begin(row: Record, message: Record) -> None:
    clear(row)
    set_ends(row, message, False)
    row.tick, row.start, row.end = message.tick, message.time, message.time
    row.place, row.session, row.input = message.place, message.session, message.input
    row.system, row.component = message.system, message.component
    row.protocol, row.source_mac = message.protocol, message.source_mac


@inline
def _count(row: Record, message: Record) -> None:
    row.start, row.end = min(row.start, message.time), max(row.end, message.time)
    row.messages += 1
    row.greetings += is_among(message, _GREETINGS)
    row.commands += is_among(message, _COMMANDS)
    if not message.from_autopilot:
        row.others += not is_among(message, _BULK)
        return
    row.reports += 1
    is_fused, payload = message.id == _FUSED, message.payload
    if is_fused or (message.id == _RAW and payload[_FIX_TYPE_AT] >= FIX_2D and not row.is_fused):
        at = _FUSED_AT if is_fused else _RAW_AT
        lat, lon = np.int32(read_u32_le(payload, at)), np.int32(read_u32_le(payload, at + 4))
        if _is_position(widen(lat) / DEGREES, widen(lon) / DEGREES):
            row.lat, row.lon, row.alt = lat, lon, read_u32_le(payload, at + 8)
            row.fix_time, row.located, row.is_fused = message.time, True, is_fused
