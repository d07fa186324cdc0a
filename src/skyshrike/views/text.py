"""Addresses as text, a column at a time: dotted IPv4, IPv6 as RFC 5952 has it, lower-case MACs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from skyshrike.decode.addresses import MAC_HIGH, is_ipv4
from skyshrike.kernels.jit import inline, kernel, step
from skyshrike.kernels.wire import Bytes, pattern

LONGEST = 40
DIGITS = pattern(b"0123456789abcdef")
DOT, COLON, SEPARATOR = b".:,"


def address_text(high: np.ndarray, low: np.ndarray) -> pl.Series:
    text = np.empty(LONGEST * len(low), np.uint8)
    length = _write_all(np.array(high, np.int64), np.array(low, np.int64), text)
    return pl.Series([str(text[:length].data, "ascii")]).str.split(",")[0][: len(low)]


def mac_text(macs: np.ndarray) -> pl.Series:
    return address_text(np.full(len(macs), MAC_HIGH), macs)


def end_text(records: np.ndarray | Mapping[str, np.ndarray], *ends: str) -> dict[str, pl.Series]:
    """The addresses that records hold as `<end>_high` and `<end>_low`."""
    return {end: address_text(records[f"{end}_high"], records[f"{end}_low"]) for end in ends}


@inline
def _put(text: Bytes, at: int, character: int) -> int:
    text[at] = character
    return at + 1


@inline
def _group(high: int, low: int, index: int) -> int:
    return (high if index < 4 else low) >> 16 * (3 - index % 4) & 0xFFFF


@step
def _write_ipv6(high: int, low: int, text: Bytes, at: int) -> int:
    gap_end, gap_groups, zeros = -1, 1, 0
    for index in range(8):
        zeros = zeros + 1 if _group(high, low, index) == 0 else 0
        if zeros > gap_groups:
            gap_end, gap_groups = index, zeros
    for index in range(8):
        if gap_end - gap_groups < index <= gap_end:
            if index == 0:
                at = _put(text, at, COLON)
            if index == gap_end:
                at = _put(text, at, COLON)
        else:
            group = _group(high, low, index)
            for shift in range(12, -1, -4):
                if group >> shift or not shift:
                    at = _put(text, at, DIGITS[group >> shift & 0xF])
            at = _put(text, at, COLON)
    return at + (gap_end == 7)


@kernel
def _write_all(highs: np.ndarray, lows: np.ndarray, text: Bytes) -> int:
    """Each form ends in one spare character, which becomes the separator."""
    at = 0
    for row in range(len(lows)):
        high, low = highs[row], lows[row]
        if is_ipv4(high, low):
            for shift in range(24, -1, -8):
                byte = low >> shift & 0xFF
                for power in (100, 10, 1):
                    text[at] = DIGITS[byte // power % 10]
                    at += byte >= power or power == 1
                at = _put(text, at, DOT)
        elif high == MAC_HIGH and low >> 48 == 0:
            for shift in range(40, -1, -8):
                at = _put(text, at, DIGITS[low >> shift + 4 & 0xF])
                at = _put(text, at, DIGITS[low >> shift & 0xF])
                at = _put(text, at, COLON)
        else:
            at = _write_ipv6(high, low, text, at)
        text[at - 1] = SEPARATOR
    return at
