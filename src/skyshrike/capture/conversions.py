"""Files that other libraries read, given to ours as the bytes of a capture or a telemetry log."""

from io import BufferedIOBase
from pkgutil import resolve_name

from skyshrike.capture.compression import Unpacked

# By a file's first bytes. Each is imported on use, and called as `parts(head, file, name)`.
CONVERTERS = {
    b"SQLi": "skyshrike.capture.kismet:parts",
    b"ULog": "skyshrike.capture.ulog:parts",
    b"\xa3\x95\x80\x80": "skyshrike.capture.dataflash:parts",
}


def converted(head: bytes, file: BufferedIOBase, name: str) -> Unpacked | None:
    """`head` has been read from `file`. None if no converter knows it."""
    return (
        Unpacked(resolve_name(CONVERTERS[head])(head, file, name)) if head in CONVERTERS else None
    )
