"""Passwords that a web form sends in the clear. Only a hash is kept, to tell one from the next."""

from skyshrike.decode.records import Content
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u32_be, word

SEARCHED_BYTES = 256
GET, POST = word(b"GET "), word(b"POST")
EQUALS, COLON, QUOTE, AMPERSAND, SPACE, COMMA, NEWLINE = b'=:"& ,\n'
LETTER, LOWER_CASE = 0x40, 0x20


def _name(text: bytes) -> tuple[int, int]:
    return int.from_bytes(text[-7:]), (1 << 8 * len(text[-7:])) - 1


# The ends of field names, each with a mask for its length.
NAMES = _name(b"password"), _name(b"passwd"), _name(b"pwd"), _name(b"&pass"), _name(b"?pass")


@inline
def recognise_form(payload: Bytes, packet: Record) -> Content:
    """In a request line, at the end of a POST, or in a short body that was sent by itself."""
    first = read_u32_be(payload, 0)
    if first == GET:
        return _find_password(payload[:SEARCHED_BYTES], True, packet)
    is_body = len(payload) <= SEARCHED_BYTES and first & 0xC0008080 == LETTER << 24
    if first == POST or is_body:
        return _find_password(payload[max(len(payload) - SEARCHED_BYTES, 0) :], False, packet)
    return Content.UNKNOWN


@step
def _find_password(text: Bytes, in_first_line: bool, packet: Record) -> Content:
    latest = 0  # the last seven characters, without quotes
    for at in range(len(text)):
        byte = read_u8(text, at)
        if byte == EQUALS or byte == COLON:
            for name, mask in NAMES:
                if latest & mask == name:
                    packet.detail = _hash_of_value(text[at + 1 :])
                    return Content.PASSWORD
        if byte >= 0x80 or (in_first_line and byte == NEWLINE):
            break
        if byte != QUOTE:
            latest = (latest & (1 << 48) - 1) << 8 | byte | LOWER_CASE
    return Content.UNKNOWN


@inline
def _hash_of_value(text: Bytes) -> int:
    value = 1
    for at in range(len(text)):
        byte = read_u8(text, at)
        if byte == AMPERSAND or byte == COMMA or byte == NEWLINE or (byte == SPACE and at):
            break
        value = mix(value, byte)
    return value
