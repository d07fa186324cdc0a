"""How a program's log is mapped to our columns, and the words that several programs share."""

import re
import socket
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from skyshrike.decode.records import ICMP, ICMPV6, SCTP, TCP, UDP
from skyshrike.flowlogs.columns import Kinds
from skyshrike.views.hosts.view import ARP

BAD = -1  # stands for a cell that cannot be read
NOT_IP = -2  # stands for a protocol that is not known by that name
UNKNOWN = 0x100  # among TCP's flags: the log does not give them, and the others are only hints
BACK_SHIFT = 16  # of the target's flags, where one number holds both sides'
ETHERNET_BYTES = 14
VOLUMES = "packets_out", "packets_back", "bytes_out", "bytes_back"

_PROTOCOLS = {
    "icmp": ICMP,
    "igmp": 2,
    "tcp": TCP,
    "udp": UDP,
    "gre": 47,
    "esp": 50,
    "sctp": SCTP,
    **dict.fromkeys(("arp", "2054"), ARP),  # `ra -nn` gives the Ethernet type of what is not IP
    **dict.fromkeys(("ipv6-icmp", "ipv6-i", "ipv6-*", "icmp6", "icmpv6"), ICMPV6),
    **dict.fromkeys(("rtp", "rtcp", "udt"), UDP),  # Argus names what it finds inside
    **dict.fromkeys(("unknown_transport", "unas"), 0),
}


class Field(NamedTuple):
    """One column of a log."""

    spellings: tuple[str, ...]
    kind: type[pl.DataType] = pl.Int64
    decode: Callable[[str], int] | None = None  # of a cell that is text; "" where it is unset


@dataclass(frozen=True, kw_only=True)
class Format:
    """`derive` gives the columns of `records.COLUMNS` that are not fields as they stand.

    It is told which fields the log has; the others are null. Times are nanoseconds by then.
    """

    name: str
    fields: Mapping[str, Field]
    marks: tuple[str, ...]  # fields that no other format spells so
    is_own: Callable[[list[str]], bool] = lambda _names: True  # where the marks are not enough
    needs: tuple[str, ...]
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # for fields that it needs
    derive: Callable[[Collection[str]], dict[str, pl.Expr]]
    remedy: str  # for a log that lacks something
    has_payloads: bool = False
    splits_flows: bool = False  # into several rows
    is_day_first: bool = False
    may_lack_half_days: bool = False  # its clock may have 12 hours without AM or PM

    def find(self, names: Iterable[str]) -> dict[str, int]:
        """Where each field stands among a log's column names."""
        places = {_key(name): at for at, name in reversed(list(enumerate(names)))}
        return {
            name: places[key]
            for name, one in self.fields.items()
            for key in map(_key, reversed(one.spellings))
            if key in places
        }

    def fits(self, names: list[str]) -> bool:
        return self.find(names).keys() >= set(self.marks) and self.is_own(names)

    def kinds(self, names: Iterable[str]) -> Kinds:
        return {name: self.fields[name].kind for name in names}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def count(*spellings: str) -> Field:
    return Field(spellings)


def amount(*spellings: str) -> Field:
    return Field(spellings, pl.Float64)


def text(*spellings: str) -> Field:
    return Field(spellings, pl.String)


def coded(decode: Callable[[str], int], *spellings: str) -> Field:
    return Field(spellings, pl.String, decode)


def port(*spellings: str) -> Field:
    return Field(spellings, pl.Int64, port_number)


def port_number(cell: str) -> int:
    """
    >>> [port_number(cell) for cell in ("80", "0x0008", "443.0", "49,152", "*", "no such")]
    [80, 8, 443, 49152, 0, -1]
    """
    digits = re.sub(r"[.,]0$|[.,'\s](?=\d{3}\b)", "", cell)
    with suppress(ValueError):
        return min(int(digits, 16 if "x" in digits.lower() else 10), 1 << 16)
    with suppress(OSError, ValueError):
        return socket.getservbyname(cell.lower())
    return 0 if cell in ("", "*", "-") else BAD


def protocol_number(cell: str) -> int:
    """
    >>> [protocol_number(cell) for cell in ("TCP", "17", "IPv6-ICMP", "llc")]
    [6, 17, 58, -2]
    """
    if (name := cell.lower()) in _PROTOCOLS:
        return _PROTOCOLS[name]
    with suppress(ValueError, OverflowError):
        return int(float(name)) if 0 <= float(name) < ARP else NOT_IP
    with suppress(OSError, ValueError):
        return socket.getprotobyname(name)
    return NOT_IP if name else BAD


def is_ssh(service: str) -> int:
    return "ssh" in service.lower()


def without_link_header(size: pl.Expr, packets: pl.Expr) -> pl.Expr:
    """Logs do not name the link, so it is taken for Ethernet."""
    bare = (size - ETHERNET_BYTES * packets).clip(lower_bound=0)
    return pl.when(size < 0).then(BAD).otherwise(bare)


def is_icmp() -> pl.Expr:
    return pl.col("protocol").is_in([ICMP, ICMPV6])
