"""From a log's cells to the columns that every format has in common."""

from collections.abc import Callable

import numpy as np
import polars as pl

from skyshrike.flowlogs.format import BAD
from skyshrike.flowlogs.heading import Heading
from skyshrike.flowlogs.records import COLUMNS
from skyshrike.flowlogs.times import Times, lack_seconds
from skyshrike.tables.cells import Numbers, strays, stripped
from skyshrike.tables.grid import Part

ENDS = "source", "target"
REMEMBERED_WORDS = 1 << 14  # of a column
LONGEST_MICROS = 1e15  # past any duration that is accepted, and short of overflow

_THOUSANDS = r"[.,'\s](\d{3})\b"
_MICROS = (pl.col("duration").fill_null(0) * 1e6 + 0.5).floor().clip(BAD, LONGEST_MICROS)
_END = pl.coalesce("end", pl.col("start") + _MICROS.cast(pl.Int64, strict=False) * 1000)
_COMMON = [
    pl.col(name).cast(pl.Int64, strict=False).fill_null(unset) for name, unset in COLUMNS.items()
]


class _Words:
    """Decodes each of a column's words once, and knows it again by its hash."""

    def __init__(self, decode: Callable[[str], int]) -> None:
        self._decode = decode
        self._hashes, self._codes = np.zeros((2, REMEMBERED_WORDS), np.int64)

    def codes(self, cells: pl.Series) -> pl.Series:
        hashes = cells.hash().to_numpy().view(np.int64)
        places = hashes & REMEMBERED_WORDS - 1
        codes = self._codes.take(places)
        unknown = np.flatnonzero(self._hashes.take(places) != hashes)
        if len(unknown):
            _, firsts, which = np.unique(hashes[unknown], return_index=True, return_inverse=True)
            new = unknown[firsts]
            decoded = np.array([self._code(word) for word in cells[new]], np.int64)
            codes[unknown] = decoded[which]
            self._hashes[places[new]], self._codes[places[new]] = hashes[new], decoded
        return pl.Series(codes)

    def _code(self, word: str | None) -> int:
        code = self._decode((word or "").strip())
        return code if abs(code) < 1 << 63 else BAD


class Mapping:
    def __init__(self, heading: Heading) -> None:
        self.format = format = heading.format
        self.is_json = not heading.separator
        self._times = {name: Times(format.is_day_first) for name in ("start", "end")}
        self._numbers = Numbers(may_have_decimal_commas=heading.separator == ";")
        self._words = {
            name: _Words(one.decode) for name, one in format.fields.items() if one.decode
        }
        absent = {*format.fields, *COLUMNS, "duration"} - {*heading.fields, "is_coarse"}
        self._absent = [
            pl.lit(1 if name == "is_flow" else None, pl.Int64).alias(name) for name in absent
        ]
        self._derived = [one.alias(name) for name, one in format.derive(heading.fields).items()]

    @property
    def doubt(self) -> str | None:
        """Why the times that were read may be wrong."""
        times = self._times["start"]
        if times.lacks_dates:
            return f"its times have no date; {self.format.remedy}"
        if self.format.may_lack_half_days and times.fit_half_a_day:
            return (
                "its times have no AM or PM and no hour past 12, so any afternoon in it is taken"
                " for a morning; if it has one, give the hours from 0 to 23"
            )
        return None

    def apply(self, cells: pl.DataFrame, rows_above: int) -> pl.DataFrame:
        """COLUMNS as integers without nulls, and the addresses as text."""
        values = pl.LazyFrame({one.name: self._values(one, rows_above) for one in cells.rechunk()})
        return (
            values.with_columns(*self._absent, is_coarse=lack_seconds(cells["start"]))
            .with_columns(self._derived)
            .with_columns(_END)
            .select(*ENDS, *_COMMON)
            .collect(engine="in-memory")
        )

    def _values(self, cells: pl.Series, rows_above: int) -> pl.Series:
        if cells.name in self._times:
            return self._times[cells.name].read(cells)
        if cells.dtype != pl.String or cells.name in ENDS:
            return cells
        kind = self.format.fields[cells.name].kind
        if (words := self._words.get(cells.name)) and kind == pl.String:
            return words.codes(cells)
        if words:  # most are plain numbers, and too many to remember
            plain = cells.cast(kind, strict=False)
            return plain.fill_null(words.codes(cells.set(plain.is_not_null(), None)))
        bare = cells.to_frame().select(stripped(pl.first())).to_series()
        if kind == pl.Int64:  # so a mark before three digits parts thousands
            bare = bare.str.replace_all(_THOUSANDS, "$1")
        # Not BAD, which would pass for a duration where those may be negative.
        sound = bare.replace(strays(bare), "-inf" if cells.name == "duration" else str(BAD))
        numbers = self._numbers.read(Part.of_rows(sound.to_frame(), rows_above + 1))
        return numbers.to_series().cast(kind, strict=False)
