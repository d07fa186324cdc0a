"""The messages that tell a vehicle what to do, and how much harm each can do."""

import re
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skyshrike.views.mavlink.layouts import ids_of, names, unpack

COMMANDS = ids_of(
    "COMMAND_LONG COMMAND_INT SET_MODE PARAM_SET MISSION_COUNT MISSION_CLEAR_ALL MISSION_ITEM "
    "MISSION_ITEM_INT MISSION_SET_CURRENT MISSION_WRITE_PARTIAL_LIST SET_HOME_POSITION "
    "SET_GPS_GLOBAL_ORIGIN FENCE_POINT RALLY_POINT LOG_ERASE SERIAL_CONTROL SETUP_SIGNING "
    "FILE_TRANSFER_PROTOCOL"
)
STEERING = ids_of(
    "MANUAL_CONTROL RC_CHANNELS_OVERRIDE SET_ATTITUDE_TARGET SET_POSITION_TARGET_LOCAL_NED "
    "SET_POSITION_TARGET_GLOBAL_INT"
)


class Danger(IntEnum):
    ORDINARY = 0
    DANGEROUS = 1  # removes a safeguard
    LETHAL = 2  # brings an aircraft down


ARM = 400
FORCE = 21196
FENCE_MISSION = 1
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
    185: ("terminate the flight", Danger.LETHAL),
    208: ("release the parachute", Danger.LETHAL),
}
_TAMPERING = {
    "FENCE_POINT": "change the fence",
    "LOG_ERASE": "erase the logs",
    "SERIAL_CONTROL": "use a shell or serial port",
    "SET_HOME_POSITION": "move home",
    "SETUP_SIGNING": "change the signing key",
}
# ArduPilot's and PX4's parameters for fences, failsafes and arming checks.
_SAFEGUARD = re.compile(
    r"FENCE_|GF_|A?FS_|.*_FS_|.*FAILSAFE|ARMING_|CBRK_|NAV_(RCL|DLL)_|BATT\d?_(LOW|CRT)_"
    r"|COM_(DL_LOSS|RC_LOSS|RCL_|LOW_BAT|OBL_|ARM_)|SYSID_(MYGCS|ENFORCE)|RTL_"
)


class Order(NamedTuple):
    action: str
    danger: Danger
    system: int  # that it is addressed to; 0 for all


def read_order(message: int, payload: np.ndarray, armed: set[int]) -> Order | None:
    """None if it is harmless or not for an autopilot. `armed` holds the armed systems."""
    name = names()[message]
    record = unpack(payload[np.newaxis], name)[0]
    values = dict(zip(record.dtype.names, record.tolist(), strict=True))
    system = values.get("target_system") or values.get("target") or 0
    if values.get("target_component", 0) > 1:
        return None
    meaning = _meaning(name, values, system in armed if system else bool(armed))
    return Order(*meaning, system) if meaning else None


def _meaning(name: str, values: dict[str, Any], is_armed: bool) -> tuple[str, Danger] | None:
    if name in ("COMMAND_LONG", "COMMAND_INT"):
        return _command(values, is_armed)
    if name == "PARAM_SET":
        parameter = values["param_id"].partition(b"\0")[0].decode("ascii", "replace")
        is_safeguard = _SAFEGUARD.match(parameter)
        return f"set {parameter}", Danger.DANGEROUS if is_safeguard else Danger.ORDINARY
    if name == "FILE_TRANSFER_PROTOCOL":
        is_change = values["payload"][FTP_OPCODE_AT] in FTP_CHANGES
        return ("change a file", Danger.ORDINARY) if is_change else None
    if values.get("mission_type") == FENCE_MISSION:
        return "change the fence", Danger.DANGEROUS
    if name in _TAMPERING:
        return _TAMPERING[name], Danger.DANGEROUS
    return name, Danger.ORDINARY


def _command(values: dict[str, Any], is_armed: bool) -> tuple[str, Danger] | None:
    command = values["command"]
    if command == ARM and values["param1"]:
        return "arm", Danger.ORDINARY
    if command == ARM and values["param2"] == FORCE:
        return "disarm by force", Danger.LETHAL
    if command == ARM:
        return "disarm", Danger.DANGEROUS if is_armed else Danger.ORDINARY
    if command in _HARMLESS:
        return None
    return _ACTIONS.get(command, (f"command {command}", Danger.ORDINARY))
