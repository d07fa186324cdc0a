"""gzip, zstd, bzip2 and xz, unpacked a part at a time.

The libraries' own readers will not do for a capture that was cut off, as they drop the last
megabyte that they unpacked.
"""

import sys
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from typing import Any, TypeAlias

from skyshrike.capture.frames import DamageError

MAGIC_BYTES = 4
GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SKIPPABLE_MAGICS = [bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60)]  # zstd's

# Many files are opened only for their first bytes, so parts start small and grow.
FIRST_PART_BYTES, PART_BYTES = 1 << 12, 1 << 19
# gzip cannot pass 1,032 to 1, but a megabyte of the others can hold many gigabytes. A real flood of
# identical 64 KiB packets reaches 6,600 under zstd.
MOST_GROWTH, UNCHECKED_BYTES = 8000, 256 << 20
MOST_WINDOW_BYTES = 128 << 20  # zstd's own limit
_TOO_WIDE = f"its compression needs a window of over {MOST_WINDOW_BYTES >> 20} MiB"
_TOO_LARGE = f"it unpacks to over {MOST_GROWTH:,} times its size (unpack it first to read on)"
ZIP_METHODS = 0, 8  # stored and deflated; Python unpacks the others without bound

Codec: TypeAlias = tuple[Callable[[], Any], Any]  # what unpacks one member, and its exception
Ahead: TypeAlias = Callable[[Iterator[bytes]], Iterator[bytes]]  # makes parts in another thread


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


def unpacked(head: bytes, file: BufferedIOBase, ahead: Ahead = iter) -> Unpacked | None:
    """The content of a compressed file whose first MAGIC_BYTES have been read. None if plain."""
    if not is_packed(head):
        return None
    codec = next(codec for magics, codec in _CODECS.items() if head.startswith(magics))
    return Unpacked(ahead(_parts(head, file, *codec())))


def is_packed(head: bytes) -> bool:
    return head.startswith(_MAGICS)


def _gzip() -> Codec:
    from isal import igzip_lib

    return lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP), igzip_lib.IsalError


def _zstd() -> Codec:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdDecompressor, zstd.ZstdError


def _bzip2() -> Codec:
    import bz2

    return bz2.BZ2Decompressor, OSError


def _xz() -> Codec:
    import lzma

    return lambda: lzma.LZMADecompressor(memlimit=MOST_WINDOW_BYTES), lzma.LZMAError


_CODECS: dict[tuple[bytes, ...], Callable[[], Codec]] = {
    (GZIP_MAGIC,): _gzip,
    (ZSTD_MAGIC, *SKIPPABLE_MAGICS): _zstd,
    tuple(b"BZh%d" % level for level in range(1, 10)): _bzip2,
    (b"\xfd7zX",): _xz,
}
_MAGICS = tuple(magic for magics in _CODECS for magic in magics)


def _parts(
    data: bytes, file: BufferedIOBase, new_member: Callable[[], Any], fault: type[Exception]
) -> Iterator[bytes]:
    allowance = UNCHECKED_BYTES
    while data:
        member, size = new_member(), FIRST_PART_BYTES
        while not member.eof:
            if member.needs_input and not (data := data or file.read1(size)):
                raise DamageError("its compression is cut off")
            try:
                part = member.decompress(data, size)
            except fault as error:
                if "too much memory" in str(error) or "usage limit" in str(error):
                    raise DamageError(_TOO_WIDE) from None
                raise DamageError(f"its compression is damaged ({error})") from None
            yield part
            if (allowance := allowance + MOST_GROWTH * len(data) - len(part)) < 0:
                raise DamageError(_TOO_LARGE)
            data, size = b"", min(2 * size, PART_BYTES)
        allowance -= MOST_GROWTH * len(member.unused_data)
        data = member.unused_data.lstrip(b"\0")  # zeros may pad a member
        while not data and (more := file.read1(FIRST_PART_BYTES)):
            data = more.lstrip(b"\0")
