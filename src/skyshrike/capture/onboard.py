"""An onboard log as the telemetry that its autopilot would have sent.

The formats' readers give a `Flight` in MAVLink's names and units, and this writes it as a
telemetry log, so that one set of checks serves both.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from pymavlink.dialects.v20 import all as mavlink

from skyshrike.capture.frames import DamageError
from skyshrike.capture.onboard_frames import Series, messages_of, records
from skyshrike.capture.pipes import STANDARD_INPUT
from skyshrike.errors import InputError
from skyshrike.files import scratch_folder
from skyshrike.kernels.bounded import Memory

MAX_LOG_BYTES = 1 << 30
US_PER_S = 1_000_000
STEP_US = 100_000  # rows are thinned to ten a second, a brisk rate for telemetry
LONGEST_FLIGHT_US = 86_400 * US_PER_S  # a time further than this from the rest is damage
UNDATED_US = 946_684_800 * US_PER_S  # without a GPS date, the vehicle starts on 1 January 2000
LAST_DATE_US = 4_102_444_800 * US_PER_S  # 2100
COPY_BYTES = 1 << 20
STANDARD_GRAVITY = 9.80665
UNKNOWN = 0xFFFF
WORST_INTERFERENCE = 255  # on u-blox's scale
BEST_SIGNAL = 10  # on MAVLink's

Table = dict[str, np.ndarray]  # a log's columns, with `time` in microseconds since boot


class Flight(NamedTuple):
    system: int
    boot_us: int  # since 1970
    series: list[Series]
    damage: str | None


class _Sent(NamedTuple):
    system: int
    messages: np.ndarray
    damage: str | None


# The stream looks at every input's first time before it reads any.
_peeked: Memory[Hashable, _Sent] = Memory(64)


def telemetry(
    read: Callable[[Path], Flight], head: bytes, file: BufferedIOBase, name: str
) -> Iterator[bytes]:
    """The bytes of a telemetry log. `head` has been read from `file`."""
    with _on_disk(head, file, name) as path:
        status = path.stat()
        if status.st_size > MAX_LOG_BYTES:
            raise InputError(f"{name}: an onboard log may hold 1 GiB at most; give a part of it")
        identity = path.resolve(), status.st_size, status.st_ctime_ns
        sent = _peeked.pop(identity, None) or _peeked.store(identity, _read(read, path, name))
    yield from records(sent.messages, sent.system)
    if sent.damage:
        raise DamageError(sent.damage)


def silence(library: ModuleType) -> None:
    """Redirecting standard output would also swallow what other threads write meanwhile."""
    vars(library)["print"] = lambda *_, **__: None


def in_order(table: Table) -> Table:
    """Without the rows whose time is unset or wild."""
    times = table["time"].astype(np.int64)
    rows = np.flatnonzero(times > 0)
    if len(rows):
        rows = rows[abs(times[rows] - np.median(times[rows])) < LONGEST_FLIGHT_US]
    rows = rows[times[rows].argsort(kind="stable")]
    return chosen(table | {"time": times}, rows) if len(rows) else {}


def chosen(table: Table, rows: np.ndarray) -> Table:
    return {name: column[rows] for name, column in table.items()}


def thinned(table: Table) -> Table:
    return chosen(table, _steps(table["time"])) if table else {}


def held(table: Table, column: str, times_us: np.ndarray, before: Any = 0) -> np.ndarray:
    """The column's latest value at each time."""
    if column not in table:
        return np.full(len(times_us), before)
    rows = table["time"].searchsorted(times_us, side="right") - 1
    return np.where(rows >= 0, table[column][rows], before)


def boot_time(times_us: np.ndarray, dates_us: np.ndarray) -> int:
    """By the first fixes that have a date, as a spoofer may falsify later ones."""
    is_dated = (dates_us > UNDATED_US) & (dates_us < LAST_DATE_US)
    boots = np.sort((dates_us.astype(np.int64) - times_us)[is_dated][:9])
    return int(boots[len(boots) // 2]) if len(boots) else UNDATED_US


def every_second(series: list[Series]) -> np.ndarray:
    """The time of the first message in each second that has any."""
    times = np.sort(np.concatenate([one.times_us for one in series]))
    return times[_steps(times, US_PER_S)]


def heartbeats(
    times_us: np.ndarray, autopilot: int, vehicle: int, is_armed: np.ndarray, is_landed: np.ndarray
) -> Series:
    is_active = is_armed & ~is_landed
    fields = {
        "type": vehicle,
        "autopilot": autopilot,
        "base_mode": is_armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED,
        "system_status": np.where(is_active, mavlink.MAV_STATE_ACTIVE, mavlink.MAV_STATE_STANDBY),
        "mavlink_version": 3,
    }
    return Series("HEARTBEAT", times_us, fields)


def accelerations(times_us: np.ndarray, *axes_m_s2: np.ndarray) -> Series:
    """The mean over each step, in which vibration cancels."""
    starts = _steps(times_us)
    counts = np.diff(starts, append=len(times_us))
    fields = {
        name: np.add.reduceat(axis, starts) / counts * 1000 / STANDARD_GRAVITY
        for name, axis in zip(("xacc", "yacc", "zacc"), axes_m_s2, strict=True)
    }
    return Series("SCALED_IMU", times_us[starts], fields)


def integrity(times_us: np.ndarray, interference: np.ndarray, **states: Any) -> Series:
    """MAVLink has no field for u-blox's jamming indicator, so it is given as signal quality."""
    quality = BEST_SIGNAL * (1 - interference / WORST_INTERFERENCE)
    return Series("GNSS_INTEGRITY", times_us, {"gnss_signal_quality": quality, **states})


def _steps(times_us: np.ndarray, step_us: int = STEP_US) -> np.ndarray:
    return np.flatnonzero(np.diff(times_us // step_us, prepend=-1))


@contextmanager
def _on_disk(head: bytes, file: BufferedIOBase, name: str) -> Iterator[Path]:
    """The libraries seek, so a pipe is stored first."""
    if name != STANDARD_INPUT and file.seekable():
        yield Path(name)
        return
    with scratch_folder() as folder:
        path = folder / "log"
        with path.open("wb") as copy:
            copy.write(head)
            while copy.tell() <= MAX_LOG_BYTES and (more := file.read(COPY_BYTES)):
                copy.write(more)
        yield path


def _read(read: Callable[[Path], Flight], path: Path, name: str) -> _Sent:
    remedy = "download it from the vehicle again"
    try:
        with np.errstate(all="ignore"):
            flight = read(path)
            parts = list(map(messages_of, flight.series))  # its columns may be of any type
    except Exception as error:  # the libraries raise anything at damage, even a bare Exception
        raise InputError(f"{name}: the onboard log is too damaged to read; {remedy}") from error
    if not parts:
        raise InputError(f"{name}: the onboard log holds no navigation data; {remedy}")
    messages = np.concatenate(parts)
    times = messages["time_us"]
    is_dated = (times >= -flight.boot_us) & (times < LAST_DATE_US - flight.boot_us)
    times += flight.boot_us
    if is_dated.all():
        return _Sent(flight.system, messages, flight.damage)
    damage = flight.damage or "rows are dated before 1970 or after 2100"
    return _Sent(flight.system, messages[is_dated], damage)
