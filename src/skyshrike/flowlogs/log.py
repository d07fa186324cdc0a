"""One log: blocks of its lines in, records out, and an account of what was skipped."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from skyshrike.capture.inputs import Input
from skyshrike.errors import InputError
from skyshrike.flowlogs.format import Format
from skyshrike.flowlogs.heading import ZEEK_MARK, Heading, NotALogError, find_heading
from skyshrike.flowlogs.lines import in_runs, text_lines
from skyshrike.flowlogs.mapping import Mapping
from skyshrike.flowlogs.records import Fault, fill_records
from skyshrike.flowlogs.times import LATEST_S
from skyshrike.tables.content import PackingError
from skyshrike.tables.header import SEPARATORS
from skyshrike.tables.text import HEAD_CHARACTERS, HEAD_LINES
from skyshrike.times import NS_PER_S
from skyshrike.words import counted

CAUSES = {
    Fault.NOT_A_FLOW: "not a flow",
    Fault.NOT_IP: "not IP",
    Fault.BAD_TIME: "bad time",
    Fault.BAD_ADDRESS: "bad address",
    Fault.BAD_PORT: "bad port or protocol",
    Fault.BAD_COUNT: "bad count",
}
NOT_JSON, REPEATED_HEADER = "not JSON", "repeated header"
DAMAGE = {NOT_JSON, *(cause for cause in CAUSES.values() if cause.startswith("bad"))}
_PADDING = b' \t\r\n"' + BOM_UTF8
_SEPARATOR = re.compile(f"[{SEPARATORS}]".encode())


class Cells(NamedTuple):
    """Rows as the log has them, between the two halves of reading, which two threads may share."""

    table: pl.DataFrame
    mapping: Mapping


class Log:
    def __init__(self, entry: Input, number: int, forgives: bool = False) -> None:
        self.input, self.number, self._forgives = entry, number, forgives
        self.position = 0  # in the file as stored
        self.flows = self.ip_bytes = 0
        self.first_time, self.last_time = LATEST_S * NS_PER_S, 0
        self.damage: str | None = None  # why reading ended early
        self.heading: Heading | None = None
        self.format: Format | None = None  # None until a header of flows is met
        self._mapping: Mapping | None = None
        self._head = b""
        self._doubt: str | None = None
        # One for each half of reading.
        self._passed: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()

    @property
    def skipped(self) -> Counter[str]:
        return self._faults.copy() + self._passed.copy()

    @property
    def rows(self) -> int:
        return self.flows + sum(self.skipped.values())

    @property
    def is_other(self) -> bool:
        """Whether it is one of Zeek's other logs."""
        return self.heading is not None and not self.format

    @property
    def is_over(self) -> bool:
        """Whether there is no use in reading on. In logs that were joined, conn.log may follow."""
        may_be_joined = self.input.named and bool(self.heading and self.heading.mark)
        return bool(self.damage) or (self.is_other and not may_be_joined)

    @property
    def problem(self) -> str | None:
        if self.damage and not self.flows:
            return f"{self.input.name}: {self.damage}"
        problems = [self.damage] if self.damage else []
        if bad := {cause: count for cause, count in self.skipped.items() if cause in DAMAGE}:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in bad.items())
            problems.append(
                f"skipped {sum(bad.values()):,} of {counted(self.rows, 'row')}: {causes}"
            )
        if self._doubt:
            problems.append(self._doubt)
        return f"{self.input.name}: {'; '.join(problems)}" if problems else None

    def cells(self, block: bytes, is_last: bool) -> Iterator[Cells]:
        """`block` is whole lines. The header may take several to arrive."""
        if not self.heading:
            self._head += block
            block = self._below_header(is_last)
        if not self.heading or self.is_over:
            return
        for rows, header in _sections(block, self.heading.mark):
            if not self.heading.columns:
                self._passed[CAUSES[Fault.NOT_A_FLOW]] += rows.count(b"\n")
            elif self._mapping and rows and not rows.isspace():
                for run in in_runs(rows):
                    yield Cells(self.heading.columns.read(run), self._mapping)
            if header:
                self._meet_header(header, self.heading.unset)
        if is_last:  # thousands of logs may be read, and each is kept for the summary
            self._mapping = None

    def records(self, cells: Cells) -> np.ndarray:
        table, mapping = cells
        if table["source"].has_nulls():
            table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
            if mapping.is_json:  # where blank lines give no row
                self._faults += Counter({NOT_JSON: len(cells.table) - len(table)})
        mapped = mapping.apply(table, self.rows)
        rows, faults = fill_records(mapped, self.number, mapping.format)
        self._doubt = mapping.doubt or self._doubt
        self.flows += len(rows)
        self.ip_bytes += int(rows["bytes_out"].sum() + rows["bytes_back"].sum())
        self.first_time = int(rows["start"].min(initial=self.first_time))
        self.last_time = int(rows["end"].max(initial=self.last_time))
        self._faults += Counter({cause: int(faults[fault]) for fault, cause in CAUSES.items()})
        return rows

    def fail(self, error: InputError) -> None:
        """Raises it if the user named the log, unless that only has a damaged end."""
        self.damage = self.damage or str(error)
        is_only_cut = self.heading and isinstance(error, PackingError)
        if self.input.named and not (is_only_cut or self._forgives):
            raise InputError(f"{self.input.name}: {error}") from None

    def check_used(self) -> None:
        """Once it is read. A header with no rows is only a quiet hour."""
        if self.format and self.rows and not self.flows:
            rows, causes = counted(self.rows, "row"), ", ".join(self.skipped)
            remedy = self.format.remedy
            self.fail(InputError(f"none of its {rows} is a usable flow ({causes}); {remedy}"))

    def _below_header(self, is_last: bool) -> bytes:
        lines = self._head[:HEAD_CHARACTERS].split(b"\n", HEAD_LINES)
        try:
            heading = find_heading([" ".join(text_lines(line)) for line in lines[:HEAD_LINES]])
        except NotALogError:
            if not is_last and len(lines) <= HEAD_LINES and len(self._head) < HEAD_CHARACTERS:
                return b""
            self._head = b""
            raise
        self._adopt(heading)
        head, self._head = self._head, b""
        return head[sum(len(line) + 1 for line in lines[: heading.lines]) :]

    def _meet_header(self, line: bytes, unset: str) -> None:
        """Logs that were joined may differ in their columns."""
        if not line.lstrip(_PADDING).startswith(ZEEK_MARK):
            self._passed[REPEATED_HEADER] += 1
        elif b"#fields" not in line.lower():
            return
        with suppress(NotALogError):
            self._adopt(find_heading(text_lines(line), unset))

    def _adopt(self, heading: Heading) -> None:
        self.heading = heading
        if heading.columns:
            self._mapping = Mapping(heading)
            self.format = heading.format


def _is_header(line: bytes, mark: bytes) -> bool:
    """A row may hold the mark too, as in a label or a random name."""
    if mark == ZEEK_MARK:
        return line.lstrip(_PADDING).startswith(mark)
    return any(cell.strip(_PADDING) == mark for cell in _SEPARATOR.split(line))


def _sections(block: bytes, mark: bytes | None) -> Iterator[tuple[bytes, bytes]]:
    """Runs of rows, each with the header line that ends it, if one does."""
    first = end = 0
    while mark and (at := block.find(mark, end)) >= 0:
        start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
        if _is_header(block[start:end], mark):
            yield block[first:start], block[start:end]
            first = end
    yield block[first:], b""
