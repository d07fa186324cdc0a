"""Recognising a log, and finding its columns, from its first lines."""

import re
from typing import NamedTuple

from skyshrike.capture.reader import WANTED
from skyshrike.errors import InputError
from skyshrike.flowlogs.argus import ARGUS
from skyshrike.flowlogs.cic import CIC, CIC_PORT
from skyshrike.flowlogs.columns import Columns, DelimitedColumns, JsonColumns, json_values
from skyshrike.flowlogs.eve import EVE
from skyshrike.flowlogs.format import Format
from skyshrike.flowlogs.zeek import ZEEK
from skyshrike.tables.header import Header, find_header
from skyshrike.words import listed

FORMATS = ZEEK, EVE, ARGUS, CIC_PORT, CIC
ZEEK_MARK = b"#"
UNSET = "-"  # a cell with no value, unless Zeek's header names another mark
_ZEEK_FIELDS = re.compile(r'\s*"?#fields"?([\t,;| ])', re.IGNORECASE)
_ZEEK_UNSET = re.compile(r"\s*#unset_field[\t,;| ](.*?)[\t,;| ]*$")


class NotALogError(InputError):
    def __init__(self) -> None:
        super().__init__(f"not a capture or a flow log; {WANTED} with its header, or in JSON")


class Heading(NamedTuple):
    """How to read the rows below a header."""

    format: Format
    fields: tuple[str, ...]  # that the log has
    columns: Columns | None  # None for one of Zeek's other logs
    lines: int  # that it takes up, with those above it
    mark: bytes | None  # with which a further header starts, or which is one of its cells
    separator: str = ""
    unset: str = UNSET


def find_heading(lines: list[str], unset: str = UNSET) -> Heading:
    """Raises NotALogError, or an InputError that names the columns which a log lacks."""
    for at, line in enumerate(lines):
        if directive := _ZEEK_UNSET.match(line):
            unset = directive[1]
        if fields := _ZEEK_FIELDS.match(line):
            names = line[fields.end() :].split(fields[1])
            if not _is_conn_log(names):
                return Heading(ZEEK, (), None, at + 1, ZEEK_MARK, unset=unset)
            return _delimited(ZEEK, names, fields[1], at + 1, ZEEK_MARK, unset)
    if keys := list(dict.fromkeys(keys for line in lines for keys, _ in json_values(line))):
        return _json(keys)
    for at, line in enumerate(lines):
        if (header := _header_on(line)) and (format := _format_of(header.names)):
            return _delimited(format, header.names, header.separator, at + 1, None, unset)
    if any(" SrcAddr " in line for line in lines):
        raise InputError(f"Argus's columns have only spaces between them; {ARGUS.remedy}")
    raise NotALogError


def _header_on(line: str) -> Header | None:
    """Each line is tried alone, as the rows below may be of several logs, unlike in width."""
    try:
        return find_header([line])
    except InputError:
        return None


def _format_of(names: list[str]) -> Format | None:
    return next((one for one in FORMATS if one.fits(names)), None)


def _is_conn_log(names: list[str]) -> bool:
    return _format_of(names) is ZEEK and not {"state", "packets_out"}.isdisjoint(ZEEK.find(names))


def _delimited(
    format: Format, names: list[str], separator: str, lines: int, mark: bytes | None, unset: str
) -> Heading:
    places = format.find(names)
    if lacking := [
        format.fields[name].spellings[0]
        for name in format.needs
        if name not in places and format.stand_ins.get(name) not in places
    ]:
        raise InputError(f"the {format.name} log has no column {listed(lacking)}; {format.remedy}")
    columns = DelimitedColumns(format.kinds(places), places, separator, unset)
    mark = mark or names[places["start"]].encode()
    return Heading(format, tuple(places), columns, lines, mark, separator, unset)


def _json(keys: list[tuple[str, ...]]) -> Heading:
    """A record leaves out what is unset, so a field that the first ones lack may yet come."""
    names = [".".join(one) for one in keys]
    if _format_of(names) is EVE:
        format, usual = EVE, {name: one.spellings[0].split(".") for name, one in EVE.fields.items()}
    elif _is_conn_log(names) or {"ts", "_path"} <= set(names):  # then all logs share the stream
        format, usual = ZEEK, {name: [one.spellings[0]] for name, one in ZEEK.fields.items()}
    elif "ts" in names:
        return Heading(ZEEK, (), None, 0, None)
    else:
        raise NotALogError
    places = {name: tuple(one) for name, one in usual.items()}
    places |= {name: keys[at] for name, at in format.find(names).items()}
    return Heading(format, tuple(places), JsonColumns(format.kinds(places), places), 0, None)
