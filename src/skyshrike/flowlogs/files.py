"""A log that is read once: how it starts, and its blocks of lines."""

from collections.abc import Iterator
from io import BufferedReader

from skyshrike.capture.inputs import Input, open_input
from skyshrike.errors import InputError
from skyshrike.flowlogs.heading import NotALogError, find_heading
from skyshrike.flowlogs.lines import Lines, text_lines
from skyshrike.tables.content import content_of
from skyshrike.tables.text import HEAD_LINES

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 1 << 18
OPENING_BYTES = 4096  # enough for a header and a row, by which a log is known under any name


def head_of(entry: Input, size: int) -> bytes:
    with open_input(entry.name, entry.url) as file, content_of(file) as stream:
        return stream.read(size)


def is_log(entry: Input, of_flows: bool = False) -> bool:
    """Even one that lacks a column, since its reader will say so. Zeek has logs of other things."""
    try:
        heading = find_heading(text_lines(Lines().cut(head_of(entry, HEAD_BYTES)))[:HEAD_LINES])
    except InputError as error:
        return not isinstance(error, NotALogError)
    return bool(heading.columns) or not of_flows


def whole_blocks(file: BufferedReader) -> Iterator[bytes]:
    """Damage to its compression is an InputError, after all that came before it."""
    lines, size = Lines(), 0
    parts: list[bytes] = []
    try:
        with content_of(file) as stream:
            while part := stream.read1(BLOCK_BYTES):
                parts.append(part)
                if (size := size + len(part)) >= BLOCK_BYTES:
                    data, parts, size = b"".join(parts), [], 0
                    yield lines.cut(data)
    except InputError:
        yield lines.cut(b"".join(parts)) if parts else b""
        raise
    yield lines.cut(b"".join(parts)) + lines.finish()
