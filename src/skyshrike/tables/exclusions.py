"""Columns that tell which row this is, not what the traffic was like.

A model that reads them learns one testbed's hosts and timetable, and scores well only there.
"""

import re

import polars as pl

IDENTIFIER, ADDRESS, TIMESTAMP = "identifier", "address", "timestamp"

_SOURCE = "(src|source|orig|client|sender|s)"
_SIDE = f"({_SOURCE}|dst|dest|destination|target|resp|server|receiver|remote|local|external|d)"
_KINDS = "(msg|message|can|arbitration|command|cmd|type|proto|protocol|service)"
_BY_NAME = {
    ADDRESS: [
        rf"({_SIDE}_?)?(ip|ipv4|ipv6|mac|host|hostname|bssid|ssid)(_{_SIDE})?",
        rf"(.*_|{_SIDE}|ip|mac)?(addr|address)(_{_SIDE})?",
        rf"(eth|arp)_{_SIDE}(_.*)?|wlan_(ra|ta|da|sa|bssid|ssid)|id_(orig|resp)_h",
        r"src|source|dst|dest|destination",
        rf"(.*_)?{_SOURCE}_?port|id_orig_p",  # drawn at random, unlike the port of a service
    ],
    IDENTIFIER: [
        rf"(?!(.*_)?{_KINDS}_id$)(.*_)?(id|uid|uuid|guid)",
        r"(row|record|sample|flow|frame|packet|session|serial)_?(id|no|nr|num|number|index)",
        r"|no|nr|row|index|idx|serial|unnamed(_\d+)*|index_level_\d+|level_0|dataset|file(_?name)?",
    ],
    TIMESTAMP: [
        r"(.*_)?(time_?stamp|date_?time|date)(_.*)?",
        r"time|ts|epoch|stime|ltime|start|end|(first|last)_(seen|switched)|(created|updated)_at",
        r"(flow_)?(start|end|first|last|unix|epoch|utc|event)_?(time|ts|milliseconds)",
        r"(frame_)?time_(epoch|utc|relative)|frame_time",
    ],
    "difficulty score": [r"difficulty(_.*)?"],
}

_OCTET = r"(25[0-5]|2[0-4]\d|1?\d?\d)"
_BY_TEXT = {
    TIMESTAMP: (
        r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ t].*)?"
        r"|\d\d?:\d\d:[\d.]+"
    ),
    ADDRESS: (
        rf"{_OCTET}(\.{_OCTET}){{3}}([:/]\d+)?|[\da-f]{{2}}([:-][\da-f]{{2}}){{5}}"
        r"|[\da-f:]*::[\da-f:.]*|[\da-f]{1,4}(:[\da-f]{1,4}){7}"
    ),
    IDENTIFIER: r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
}

SAMPLED_ROWS = 1000
FEWEST_ROWS = 20  # below which a pattern in a column's values may be chance
UNIX_TIMES_S = (0.9e9, 2.2e9)  # 1998 to 2039


def words(name: str) -> str:
    """
    >>> words("pkSeqID"), words(" Flow ID"), words("id.orig_h")
    ('pk_seq_id', 'flow_id', 'id_orig_h')
    """
    return "_".join(re.findall(r"[^\W_]+", re.sub("([a-z])([A-Z])", r"\1 \2", name).casefold()))


def excluded_by_name(name: str) -> str | None:
    """The reason to drop a column so named, if there is one."""
    spellings = words(name), words(name.casefold())  # "IPv4" and "sPort" are not two words
    for reason, patterns in _BY_NAME.items():
        if any(re.fullmatch(pattern, one) for pattern in patterns for one in spellings):
            return reason
    return None


def excluded_by_cells(cells: pl.Series) -> str | None:
    """The reason to drop a column, going by its cells as the file has them."""
    if isinstance(cells.dtype, pl.Date | pl.Datetime | pl.Time):
        return TIMESTAMP
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Boolean)):
        return "neither numbers nor text"
    if cells.dtype == pl.String:
        sample = cells.drop_nulls().gather_every(cells.count() // SAMPLED_ROWS + 1)
        for reason, pattern in _BY_TEXT.items():
            if sample.str.contains(f"(?i)^({pattern})$").sum() > len(sample) / 2:
                return reason
    return None


def excluded_by_values(values: pl.Series) -> str | None:
    """The reason to drop a column of numbers or categories."""
    present = values.drop_nulls()
    if present.is_empty():
        return "no values"
    if len(present) < FEWEST_ROWS:
        return None
    if values.dtype == pl.String:
        return IDENTIFIER if present.n_unique() > 0.9 * len(present) else None
    if present[0] in (0, 1) and (present.diff() == 1).all():
        return "row number"
    for per_s in (1, 1e3, 1e6, 1e9):
        if (present / per_s).is_between(*UNIX_TIMES_S).all() and present.n_unique() >= FEWEST_ROWS:
            return TIMESTAMP
    return None
