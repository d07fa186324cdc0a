"""A log's times, however they are spelled, as nanoseconds since 1970. No zone means UTC."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.tables.cells import as_numbers
from skyshrike.times import EPOCH, NS_PER_S

LATEST_S = 4_102_444_800  # the year 2100; ticks have 32 bits
HOUR_NS = 3600 * NS_PER_S
DAY_NS = 24 * HOUR_NS
UNITS_PER_S = 1e9, 1e6, 1e3  # a number of these is past the year 2100 in any coarser unit
SERIAL_DAYS = 36_526, 73_051  # as spreadsheets number the years 2000 to 2099
LONGEST_SERIAL_SPAN = 60  # days; as seconds, that would be a strangely short log

_YEAR_FIRST = "%Y-%m-%dT", "%Y-%m-%d ", "%Y/%m/%d "
_DAY_FIRST, _MONTH_FIRST = ("%d/%m/%Y ", "%d.%m.%Y ", "%d-%m-%Y "), ("%m/%d/%Y ",)
_CLOCKS = "%H:%M:%S%.f%#z", "%H:%M:%S%.f", "%I:%M:%S%.f %p", "%H:%M", "%I:%M %p"
_YEAR_LAST = r"^\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]\d{2,4}\b"  # \d has other scripts' digits
_NO_DAY = datetime(1900, 1, 1)  # before any time that is accepted
_NO_DATE = r"^\s*\d\d?:\d\d:\d\d([.,]\d+)?\s*$"
_NO_SECONDS = r"[ T]\d\d?:\d\d\s*([AaPp][Mm])?\s*$"


class Times:
    """Reads one column of one log."""

    def __init__(self, is_day_first: bool) -> None:
        self.lacks_dates = False
        self._is_day_first: bool | None = None
        self._assumes_day_first = is_day_first
        self._latest = np.empty(0, np.int64)
        self._is_new = True
        self._hours: set[int] = set()  # of times that may be on either kind of clock

    @property
    def fit_half_a_day(self) -> bool:
        """Whether they may be on a clock of 12 hours that does not say so, as in CIC-IDS2017."""
        return bool(self._hours) and self._hours <= set(range(1, 13))

    def read(self, cells: pl.Series) -> pl.Series:
        """Null where a cell is no time."""
        if self._is_new and cells.count():
            self._is_new = False
            _refuse_serial_days(cells)
        if cells.dtype != pl.String:
            return _from_numbers(cells)
        texts = cells.drop_nulls()
        if len(texts) and texts.head(9).str.contains(_NO_DATE).mean() > 0.5:  # type: ignore[operator]
            return self._from_clock(cells)
        times = self._from_dates(cells, texts)
        if times.null_count() > cells.null_count():
            odd = cells.filter(times.is_null()).drop_nulls().unique()
            self._settle_order(odd)
            numbers = odd.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
            spelled = pl.Series([self._spelled(one) for one in odd], dtype=pl.Int64)
            values = _from_numbers(numbers.fill_null(as_numbers(odd))).fill_null(spelled)
            times = times.fill_null(cells.replace_strict(odd, values, default=None))
        if texts.head(1).str.contains(_YEAR_LAST + r"[\s\d:.]*$").any():
            self._hours.update((times.drop_nulls() // HOUR_NS % 24).unique())
        return times

    def _from_dates(self, cells: pl.Series, texts: pl.Series) -> pl.Series:
        """By the pattern that the first of them has, if it is a usual one."""
        if texts.head(1).str.contains(_YEAR_LAST).any():
            self._settle_order(texts)
            dates: tuple[str, ...] = _DAY_FIRST if self._is_day_first else _MONTH_FIRST
        else:
            dates = _YEAR_FIRST
        times = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
        if texts.is_empty():
            return times
        for pattern, offset_ns in _patterns(dates, texts[0]):
            times = times.fill_null(_parsed(cells, pattern) - offset_ns)
            if times.null_count() == cells.null_count():
                break
        return times

    def _settle_order(self, texts: pl.Series) -> None:
        if self._is_day_first is not None:
            return
        dates = texts.filter(texts.str.contains(_YEAR_LAST))
        first, second = (dates.str.extract(_YEAR_LAST, group).cast(int) for group in (1, 2))
        if (first > 12).any() or (second > 12).any():
            self._is_day_first = (first > 12).sum() >= (second > 12).sum()
        elif len(dates) and (self._assumes_day_first or "." in dates[0][:3]):
            self._is_day_first = True
        elif (first != second).any():
            raise InputError(
                f"{dates.filter(first != second)[0]!r} may have the day or the month first;"
                " write dates with the year first, or as seconds since 1970"
            )

    def _spelled(self, text: str) -> int | None:
        """dateutil would take what is missing from today, and swap a day and month to fit."""
        from dateutil import parser  # type: ignore[import-untyped]  # slow, and seldom needed

        if not re.search(r"\d:\d\d|\dT\d{4}", text):
            return None
        figures = re.match(_YEAR_LAST, text)
        with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings(action="error"):
            # It warns of a zone that it lacks.
            time = parser.parse(
                text, default=_NO_DAY, dayfirst=bool(figures and self._is_day_first)
            )
            if figures and time.day != int(figures[1 if self._is_day_first else 2]):
                return None
            since = time.replace(tzinfo=time.tzinfo or UTC) - EPOCH
            if 0 <= since.total_seconds() < LATEST_S:
                return since // timedelta(microseconds=1) * 1000
        return None

    def _from_clock(self, cells: pl.Series) -> pl.Series:
        """Times of day, counted on from 2 January 1970. A step of over 12 hours passes midnight."""
        self.lacks_dates = True
        clock = cells.str.strip_chars().str.replace(",", ".")
        times = _parsed("1970-01-02 " + clock, "%Y-%m-%d %H:%M:%S%.f")
        known = np.concatenate([self._latest, times.drop_nulls().to_numpy()])
        unwrapped = np.unwrap(known, period=DAY_NS)[len(self._latest) :]
        self._latest = np.concatenate([self._latest, unwrapped])[-1:]
        return times.scatter(times.is_not_null().arg_true(), unwrapped)


def lack_seconds(cells: pl.Series) -> pl.Series | bool:
    """Which times are given only to the minute."""
    return cells.str.contains(_NO_SECONDS) if cells.dtype == pl.String else False


def _refuse_serial_days(cells: pl.Series) -> None:
    """Taken for seconds, they would turn a day's flows into one second's flood."""
    numbers = cells if cells.dtype != pl.String else as_numbers(cells.head(100))
    days = numbers.drop_nulls().to_numpy()
    is_in_range = len(days) and SERIAL_DAYS[0] <= days.min() <= days.max() < SERIAL_DAYS[1]
    if is_in_range and np.ptp(days) < LONGEST_SERIAL_SPAN:
        raise InputError(
            f"the time {days[0]} looks like a spreadsheet's count of days; format that column"
            " as a date with the time, and save it again"
        )


def _patterns(dates: tuple[str, ...], text: str) -> Iterator[tuple[str, int]]:
    """Those that fit the text, each with the offset of a zone that it holds as mere letters.

    Polars is five times as fast where every field has a fixed width, so such a pattern is first.
    """
    zone = re.search(r"(?<=\.\d{6})([-+])(\d\d):?(\d\d)$", text)
    minutes = int(zone[1] + "1") * (60 * int(zone[2]) + int(zone[3])) if zone else 0
    fixed = "%H:%M:%S.%6f" + (zone[0] if zone else "Z" * text.endswith("Z"))
    clocks = {fixed: minutes * 60 * NS_PER_S, "%H:%M:%S": 0} | dict.fromkeys(_CLOCKS, 0)
    sample = pl.Series([text])
    for date in dates:
        for clock, offset_ns in clocks.items():
            if sample.str.to_datetime(date + clock, strict=False).count():
                yield date + clock, offset_ns


def _parsed(cells: pl.Series, pattern: str) -> pl.Series:
    micros = cells.str.to_datetime(pattern, time_unit="us", strict=False).dt.epoch("us")
    is_sound = pl.first().is_between(0, LATEST_S * 10**6)
    return micros.to_frame().select(pl.when(is_sound).then(pl.first() * 1000)).to_series()


def _from_numbers(numbers: pl.Series) -> pl.Series:
    micros = pl.first() * 1e6
    if (numbers >= LATEST_S).any():
        for per_s in reversed(UNITS_PER_S):
            is_finer = pl.first() >= LATEST_S * per_s / 1000
            micros = pl.when(is_finer).then(pl.first() * (1e6 / per_s)).otherwise(micros)
    whole = (micros + 0.5).cast(pl.Int64, strict=False).clip(-1, LATEST_S * 10**6)
    return numbers.to_frame().select(whole * 1000).to_series()
