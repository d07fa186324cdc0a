"""The messages that tell a vehicle what to do, and how much harm each can do."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from skyshrike.kernels.memory import record_type
from skyshrike.views.mavlink.layouts import id_set, layout_of, names, unpack

COMMANDS = id_set(
    "COMMAND_LONG COMMAND_INT SET_MODE PARAM_SET MISSION_COUNT MISSION_CLEAR_ALL MISSION_ITEM "
    "MISSION_ITEM_INT MISSION_SET_CURRENT MISSION_WRITE_PARTIAL_LIST SET_HOME_POSITION "
    "SET_GPS_GLOBAL_ORIGIN FENCE_POINT RALLY_POINT LOG_ERASE SERIAL_CONTROL SETUP_SIGNING "
    "FILE_TRANSFER_PROTOCOL"
)
STEERING = id_set(
    "MANUAL_CONTROL RC_CHANNELS_OVERRIDE SET_ATTITUDE_TARGET SET_POSITION_TARGET_LOCAL_NED "
    "SET_POSITION_TARGET_GLOBAL_INT"
)
ORDERS = COMMANDS | STEERING


class Danger(IntEnum):
    ORDINARY = 0
    DANGEROUS = 1  # removes a safeguard
    LETHAL = 2  # brings an aircraft down


ARM, TERMINATE, PARACHUTE = 400, 185, 208
FORCE = 21196
RELEASE = 2  # the parachute's other actions switch its automatic release
FENCE_MISSIONS = 1, 255  # the fence alone, and all types
FTP_OPCODE_AT = 3
FTP_CHANGES = {6, 7, 8, 9, 10, 11, 12, 13}  # from CreateFile to Rename

# By MAV_CMD number. Asking for data and working a camera or a gimbal do not fly the vehicle.
_HARMLESS = {
    *(410, 32000, 42428),
    *chain(range(200, 207), range(510, 535), range(1000, 1002), range(2000, 2511)),
}
_ACTIONS = {
    20: ("return to launch", Danger.ORDINARY),
    21: ("land", Danger.ORDINARY),
    22: ("take off", Danger.ORDINARY),
    176: ("change mode", Danger.ORDINARY),
    192: ("reposition", Danger.ORDINARY),
    179: ("move home", Danger.DANGEROUS),
    207: ("switch the fence", Danger.DANGEROUS),
    209: ("test a motor", Danger.DANGEROUS),
    241: ("calibrate", Danger.DANGEROUS),
    245: ("reset or store parameters", Danger.DANGEROUS),
    246: ("reboot", Danger.DANGEROUS),
    TERMINATE: ("terminate the flight", Danger.LETHAL),
    PARACHUTE: ("release the parachute", Danger.LETHAL),
}
_TAMPERING = {
    "FENCE_POINT": "change the fence",
    "LOG_ERASE": "erase the logs",
    "SERIAL_CONTROL": "use a shell or serial port",
    "SET_HOME_POSITION": "move home",
    "SETUP_SIGNING": "change the signing key",
}
# ArduPilot's and PX4's parameters for fences, failsafes and arming checks. ArduPilot ignores case.
_SAFEGUARD = re.compile(
    r"FENCE_|GF_|A?FS_|.*_FS_|.*FAILSAFE|ARMING_|CBRK_|NAV_(RCL|DLL)_|BATT\d?_(LOW|CRT)_"
    r"|COM_(DL_LOSS|RC_LOSS|RCL_|LOW_BAT|OBL_|ARM_)|RTL_"
    r"|SYSID_(MYGCS|ENFORCE)|MAV_(GCS_SYSID|OPTIONS)",
    re.IGNORECASE,
)


ORDER = record_type(
    is_order="?",  # not if it is harmless
    system="u1",  # these two are its target; 0 for all
    component="u1",
    danger="u1",
    armed_danger="u1",  # to an armed vehicle
    action="S59",  # in UTF-8
)


def read_orders(messages: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """An ORDER for each of those rows."""
    orders, ids = np.zeros(len(rows), ORDER), messages["id"][rows]
    for number in np.unique(ids[ORDERS.take(ids, mode="clip")]).tolist():
        at, name = np.flatnonzero(ids == number), names()[number]
        sent = unpack(messages["payload"], rows[at], name)
        read = [_read(name, one) for one in sent.view(f"V{sent.itemsize}").tolist()]
        orders.view(f"V{ORDER.itemsize}")[at] = read
    return orders


@lru_cache(1024)  # a flood repeats itself
def _read(name: str, payload: bytes) -> bytes:
    """The bytes of an ORDER."""
    layout = layout_of(name)
    values = dict(zip(layout.names or (), np.frombuffer(payload, layout).item(), strict=True))
    if not (meaning := _meaning(name, values)):
        return bytes(ORDER.itemsize)
    action, danger = meaning
    armed_danger = Danger.DANGEROUS if action == "disarm" else danger
    system = values.get("target_system") or values.get("target") or 0
    order = True, system, values.get("target_component", 0), danger, armed_danger, action.encode()
    return np.array(order, ORDER).tobytes()


def _meaning(name: str, values: dict[str, Any]) -> tuple[str, Danger] | None:
    if name in ("COMMAND_LONG", "COMMAND_INT"):
        return _command(values["command"], values["param1"], values["param2"])
    if name == "PARAM_SET":
        parameter = values["param_id"].partition(b"\0")[0].decode("ascii", "replace")
        is_safeguard = _SAFEGUARD.match(parameter)
        return f"set {parameter}", Danger.DANGEROUS if is_safeguard else Danger.ORDINARY
    if name == "FILE_TRANSFER_PROTOCOL":
        is_change = values["payload"][FTP_OPCODE_AT] in FTP_CHANGES
        return ("change a file", Danger.ORDINARY) if is_change else None
    if values.get("mission_type") in FENCE_MISSIONS:
        return "change the fence", Danger.DANGEROUS
    if name in _TAMPERING:
        return _TAMPERING[name], Danger.DANGEROUS
    return name, Danger.ORDINARY


def _command(command: int, first: float, second: float) -> tuple[str, Danger] | None:
    """PX4 rounds these, and keeps one byte of the first, so that 0.3 and 256 both disarm."""
    if command == ARM and 0.5 <= first < 1.5:
        return "arm", Danger.ORDINARY
    if command == ARM and abs(second - FORCE) <= 0.5:
        return "disarm by force", Danger.LETHAL
    if command == ARM:
        return "disarm", Danger.ORDINARY
    if command == TERMINATE and first <= 0.5:
        return "end flight termination", Danger.DANGEROUS
    if command == PARACHUTE and first < RELEASE - 0.5:
        return "switch the parachute", Danger.DANGEROUS
    if command in _HARMLESS:
        return None
    return _ACTIONS.get(command, (f"command {command}", Danger.ORDINARY))
