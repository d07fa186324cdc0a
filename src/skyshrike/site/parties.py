"""Addresses as people type them, and whether an incident's party is among them."""

import re
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from skyshrike.errors import InputError
from skyshrike.words import is_mac

Party = str | IPv4Network | IPv6Network  # a MAC address as text, or a network

_MAC = re.compile(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}|[0-9a-f]{12}")
_parsed = lru_cache(1024)(ip_address)  # one incident's parties are held against every entry


def read_mac(text: str) -> str:
    if not _MAC.fullmatch(plain := text.strip().lower()):
        raise InputError(f"{text!r} is no MAC address; write it like 60:60:1f:00:00:01")
    return bytes.fromhex(re.sub("[:.-]", "", plain)).hex(":")


def read_party(text: str) -> Party:
    """
    >>> read_party("60-60-1F-00-00-01"), str(read_party("10.0.0.7"))
    ('60:60:1f:00:00:01', '10.0.0.7/32')
    """
    if _MAC.fullmatch(text.strip().lower()):
        return read_mac(text)
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise InputError(
            f"{text!r} is no IP address, network or MAC address; "
            "write it like 10.0.0.7, 10.0.0.0/24 or 60:60:1f:00:00:01"
        ) from None


def covers(party: Party, *addresses: str | None) -> bool:
    if isinstance(party, str):
        return party in addresses
    return any(_parsed(one) in party for one in addresses if one and not is_mac(one))
