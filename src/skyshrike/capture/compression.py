"""gzip and zstd, unpacked a part at a time.

The libraries' own readers will not do for a capture that was cut off: one drops the last megabyte
that it unpacked, and the other says nothing.
"""

from collections.abc import Iterator
from io import BufferedIOBase

from skyshrike.capture.frames import DamageError

MAGIC_BYTES = 4
GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SKIPPABLE_MAGICS = [bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60)]  # zstd's

GZIP_PART_BYTES = 1 << 17
ZSTD_FEED_BYTES = 1 << 11  # its output has no limit, and can be 32,768 times its input


class Unpacked:
    """Raises DamageError once all that could be unpacked has been read."""

    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = filter(None, parts)
        self._part = memoryview(b"")

    def readinto1(self, buffer: memoryview) -> int:
        part = self._part or memoryview(next(self._parts, b""))
        count = min(len(part), len(buffer))
        buffer[:count], self._part = part[:count], part[count:]
        return count


def unpacked(head: bytes, file: BufferedIOBase) -> Unpacked | None:
    """The content of a compressed file whose first MAGIC_BYTES have been read. None if plain."""
    if head.startswith(GZIP_MAGIC):
        return Unpacked(_gzip_parts(head, file))
    if head == ZSTD_MAGIC or head in SKIPPABLE_MAGICS:
        return Unpacked(_zstd_parts(head, file))
    return None


def _gzip_parts(data: bytes, file: BufferedIOBase) -> Iterator[bytes]:
    from isal import igzip_lib

    while data:
        member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        try:
            yield member.decompress(data, GZIP_PART_BYTES)
            while not member.eof:
                data = _more(file, GZIP_PART_BYTES) if member.needs_input else b""
                yield member.decompress(data, GZIP_PART_BYTES)
        except igzip_lib.IsalError as error:  # type: ignore[misc]  # its stub says "an instance"
            raise DamageError(f"its compression is damaged ({error})") from None
        data = member.unused_data.lstrip(b"\0")  # zeros may pad a member
        while not data and (more := file.read1(GZIP_PART_BYTES)):
            data = more.lstrip(b"\0")


def _zstd_parts(data: bytes, file: BufferedIOBase) -> Iterator[bytes]:
    import zstandard

    unpacker = zstandard.ZstdDecompressor()
    while data:
        frame = unpacker.decompressobj()
        try:
            yield frame.decompress(data)
            while not frame.eof:
                yield frame.decompress(_more(file, ZSTD_FEED_BYTES))
        except zstandard.ZstdError as error:
            raise DamageError(f"its compression is damaged ({error})") from None
        data = frame.unused_data or file.read1(ZSTD_FEED_BYTES)


def _more(file: BufferedIOBase, size: int) -> bytes:
    if data := file.read1(size):
        return data
    raise DamageError("its compression is cut off")
