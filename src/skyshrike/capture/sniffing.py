"""Telling a flow log from a capture by its first bytes."""

import io
import re
from contextlib import suppress

from skyshrike.capture.compression import MAGIC_BYTES, unpacked
from skyshrike.capture.frames import DamageError
from skyshrike.capture.inputs import Input, open_input

HEAD_BYTES = 24  # every capture has a control character among these, and text has none
TEXT_MAGICS = b"\xff\xfe", b"\xfe\xff", b"PK\x03\x04"  # UTF-16; zip, under which only text is read

_CONTROL = re.compile(rb"[\x00-\x08]")


def holds_text(entry: Input) -> bool:
    """False where it cannot be told, so that the reader of captures names what is wrong."""
    with (
        suppress(OSError, DamageError),
        entry.pipe.peeking() if entry.pipe else open_input(entry.name, entry.url) as file,
    ):
        return _is_text(file)
    return False


def _is_text(file: io.BufferedIOBase) -> bool:
    head = file.read(MAGIC_BYTES)
    if content := unpacked(head, file):
        start = memoryview(bytearray(HEAD_BYTES))
        head = bytes(start[: content.readinto1(start)])
    else:
        head += file.read(HEAD_BYTES)
    return head.startswith(TEXT_MAGICS) or (len(head) > MAGIC_BYTES and not _CONTROL.search(head))
