"""The elements that end a management frame: an id, a length and a value each (802.11, 9.4.2)."""

import zlib

import numpy as np

from skyshrike.decode.radio_headers import FCS_BYTES
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32_be, read_u32_le
from skyshrike.views.radio.records import MAX_SSID_BYTES, Security

SSID = 0
CHANNEL = 3
RSN = 48
HT_OPERATION = 61
VENDOR = 221

VENDOR_BYTES = 4  # an OUI and a type
WPA = 0x0050F201
ASTM = 0xFA0BBC0D
ASTM_BY_PARROT = 0x903AE60D
FRENCH = 0x6A5C3501
DJI_OUI = 0x263712
DJI_COMMAND_AT = 6
DJI_FLIGHT_RECORD = 0x10

RSN_VERSION_BYTES = 2
RSN_CIPHERS_AT = 6
SUITE_BYTES = 4
STANDARD_SUITES = 0x000FAC
# Sets of key management suites, a bit for each.
PSK_SUITES = 1 << 2 | 1 << 4 | 1 << 6 | 1 << 19 | 1 << 20
SAE_SUITES = 1 << 8 | 1 << 9 | 1 << 24 | 1 << 25
OWE_SUITES = 1 << 18

ALL_ONES = 0xFFFFFFFF
CRC_TABLE = np.array([zlib.crc32(bytes([byte]), ALL_ONES) ^ ALL_ONES for byte in range(256)])


@step
def parse_elements(body: Bytes, at: int, body_at: int, frame: Record) -> None:
    """`body` is the whole frame, which stands at `body_at` in its batch."""
    is_named = False
    frame.damaged |= at >= len(body)
    while at < len(body) and not (len(body) - at == FCS_BYTES and _ends_in_fcs(body)):
        if at + 2 > len(body) or at + 2 + read_u8(body, at + 1) > len(body):
            is_padding = is_named and read_u8(body, at) == 0 and at + 1 == len(body)
            frame.damaged |= not is_padding
            return
        element, start = read_u8(body, at), at + 2
        at = start + read_u8(body, at + 1)
        value = body[start:at]
        if element == SSID and not is_named:
            is_named = True
            _parse_name(value, frame)
        elif element in (CHANNEL, HT_OPERATION) and len(value) and not frame.channel:
            frame.channel = value[0]
        elif element == RSN:
            _parse_rsn(value, frame)
        elif element == VENDOR and len(value) >= VENDOR_BYTES:
            _parse_vendor(value, body_at + start, frame)


@step
def hashed(key: int, data: Bytes) -> int:
    key = mix(key, len(data) + 1)
    for at in range(0, len(data) - 3, 4):
        key = mix(key, read_u32_le(data, at))
    for at in range(len(data) & ~3, len(data)):
        key = mix(key, read_u8(data, at))
    return key


@inline
def _ends_in_fcs(body: Bytes) -> bool:
    """Bare 802.11, Prism and some radiotap captures keep the checksum without saying so."""
    crc = ALL_ONES
    for at in range(len(body) - FCS_BYTES):
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ read_u8(body, at)) & 0xFF]
    return read_u32_le(body, len(body) - FCS_BYTES) == crc ^ ALL_ONES


@inline
def _parse_name(name: Bytes, frame: Record) -> None:
    if len(name) > MAX_SSID_BYTES:
        frame.damaged = True
        return
    bits = 0
    for at in range(len(name)):
        frame.ssid[at] = name[at]
        bits |= read_u8(name, at)
    if bits:
        frame.ssid_key = hashed(0, name) | 1


@inline
def _parse_rsn(value: Bytes, frame: Record) -> None:
    """A version, a group cipher, then counted lists of ciphers and of key management suites."""
    frame.damaged |= len(value) < RSN_VERSION_BYTES
    at, suites = RSN_CIPHERS_AT, 0
    if at + 2 <= len(value):
        at += 2 + SUITE_BYTES * read_u16_le(value, at)
    if at + 2 <= len(value):
        first, at = at + 2, at + 2 + SUITE_BYTES * read_u16_le(value, at)
        for suite_at in range(first, min(at, len(value)) - SUITE_BYTES + 1, SUITE_BYTES):
            suite = read_u32_be(value, suite_at)
            if suite >> 8 == STANDARD_SUITES and suite & 0xFF < 32:
                suites |= 1 << (suite & 0xFF)
    frame.damaged |= at > max(len(value), RSN_CIPHERS_AT)

    if suites & SAE_SUITES:
        frame.security = Security.WPA2_WPA3 if suites & PSK_SUITES else Security.WPA3
    elif suites & PSK_SUITES:
        frame.security = Security.WPA2
    else:
        frame.security = Security.OWE if suites & OWE_SUITES else Security.ENTERPRISE


@inline
def _parse_vendor(value: Bytes, at: int, frame: Record) -> None:
    vendor = read_u32_be(value, 0)
    if vendor == WPA and frame.security <= Security.WEP:
        frame.security = Security.WPA
    elif vendor in (ASTM, ASTM_BY_PARROT):
        frame.astm_at, frame.astm_bytes = at + VENDOR_BYTES, len(value) - VENDOR_BYTES
    elif vendor == FRENCH:
        frame.french_at, frame.french_bytes = at + VENDOR_BYTES, len(value) - VENDOR_BYTES
    elif vendor >> 8 == DJI_OUI and len(value) > DJI_COMMAND_AT:
        is_flight_record = value[DJI_COMMAND_AT] == DJI_FLIGHT_RECORD
        if is_flight_record or not frame.dji_bytes:  # it says more than a flight purpose does
            frame.dji_at, frame.dji_bytes = at + DJI_COMMAND_AT, len(value) - DJI_COMMAND_AT
