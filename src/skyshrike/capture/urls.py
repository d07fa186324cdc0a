"""Recognising a URL, and naming it without its secrets."""

import re

_SCHEME = re.compile(r"(?:\w+::)*[A-Za-z][\w+.-]+://")
# A password may hold a slash or an @ that nobody escaped, so it is told from a host with a port.
_USER = re.compile(r"(?<=://)(?:[^/:\[]*:(?!\d+/).*@|[^/]*@)")
_QUERY = re.compile(r"\?[^/@]*=.*")  # with no `=`, a question mark may be a wildcard


def is_url(name: str) -> bool:
    return _SCHEME.match(name) is not None


def shown(url: str) -> str:
    """
    >>> shown("https://ann:se/cr@t@example.org/a.pcap?Signature=ab/c")
    'https://example.org/a.pcap'
    >>> shown("s3://bucket/ann@gate/day-?.pcap")
    's3://bucket/ann@gate/day-?.pcap'
    """
    parts = [_USER.sub("", _QUERY.sub("", part)) for part in _links_of(url)]
    return "::".join(part.partition("?")[0] if is_web(part) else part for part in parts)


def _links_of(url: str) -> list[str]:
    """fsspec chains URLs, as in `zip://*.pcap::s3://bucket/day.zip`."""
    return re.split(r"::(?=\w+://)", url)


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
