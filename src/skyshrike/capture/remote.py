"""Listing and reading what a URL names, through fsspec.

A library's own messages may repeat a URL with its secrets, so only an error's kind is passed on.
"""

import errno
import glob
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from skyshrike.capture.compression import ZIP_METHODS
from skyshrike.capture.urls import is_web, shown
from skyshrike.errors import InputError, missing_extra

try:
    import fsspec
except ImportError as error:
    raise missing_extra("reading a URL needs fsspec", "cluster") from error

# Many files are opened only for their first bytes, so requests start small and grow.
FIRST_FETCH_BYTES = 1 << 16
MOST_FETCH_BYTES = 1 << 23
SILENCE_S = 120  # of a web server


def files_at(url: str) -> Iterator[tuple[str, int, bool]]:
    """Each file's URL and size, and whether `url` is that very file, not a folder or a pattern."""
    with _plain_errors():
        store, path = _store_of(url)
        is_pattern = glob.has_magic(path) and not is_web(url) and not store.exists(path)
        matches = store.glob(path, detail=True) if is_pattern else {path: store.info(path)}
        found = {}
        for match, about in matches.items():
            if about["type"] != "directory":
                found[match] = about
                continue
            for name, inner in store.find(match, detail=True).items():
                if "/." not in "/" + name.removeprefix(match.rstrip("/")):
                    found[name] = inner
    if not is_pattern and list(found) == [path]:
        yield url, found[path]["size"] or 0, True
        return
    # A match is a path, which takes the place of the one in the URL.
    links = url.split("::")  # as fsspec does
    at = next((at for at, link in enumerate(links) if path in link), 0)
    before = links[at][: links[at].rfind(path)]
    for name in sorted(found):
        if not name.endswith("/"):  # which is how a bucket marks a folder
            yield (
                "::".join([*links[:at], before + name, *links[at + 1 :]]),
                found[name]["size"] or 0,
                False,
            )


class RemoteFile(io.RawIOBase):
    """Read from start to end, as a pipe is."""

    _file: Any = None

    def __init__(self, url: str) -> None:
        self._fetch_bytes, self._ahead, self._position = FIRST_FETCH_BYTES, memoryview(b""), 0
        with _plain_errors():
            self._store, path = _store_of(url)  # kept, as an archive closes with its store
            # One response, as a web server may not give ranges.
            options = {"block_size": 0} if is_web(url) else {"cache_type": "none"}
            self._file = self._store.open(path, "rb", **options)
            about = self._store.info(path) if self._store.protocol == "zip" else {}
        if about.get("compress_type", 0) not in ZIP_METHODS:
            raise OSError(errno.EIO, "it is zipped by a method other than deflate; unzip it")

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            with _plain_errors():
                self._ahead = memoryview(self._file.read(self._fetch_bytes))
            self._fetch_bytes = min(16 * self._fetch_bytes, MOST_FETCH_BYTES)
        count = min(len(buffer), len(self._ahead))
        buffer[:count], self._ahead = self._ahead[:count], self._ahead[count:]
        self._position += count
        return count

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()


def _store_of(url: str) -> tuple[Any, str]:
    scheme = url.partition(":")[0]
    try:
        fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise InputError(f"{shown(url)}: unknown kind of URL; give one such as s3://") from None
    except ImportError as error:  # it names the package
        raise InputError(f"{shown(url)}: {error}") from None
    if not is_web(url):
        return fsspec.url_to_fs(url)
    from aiohttp import ClientTimeout

    # By default a response is cut off after five minutes, however well it flows.
    timeout = ClientTimeout(sock_connect=SILENCE_S, sock_read=SILENCE_S)
    return fsspec.url_to_fs(url, client_kwargs={"timeout": timeout})


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each store's library has exceptions of its own
        cause = error.__cause__ or error
        if getattr(cause, "status", None) in (401, 403) or isinstance(error, PermissionError):
            raise OSError(errno.EACCES, "access was refused; check the credentials") from None
        if isinstance(error, FileNotFoundError) and not isinstance(cause.__cause__, OSError):
            raise OSError(errno.ENOENT, "no such file") from None
        kind = type(cause).__name__
        raise OSError(errno.EIO, f"{kind}; check the address and the credentials") from None
