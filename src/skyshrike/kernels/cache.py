"""Compiled kernels on disk, keyed by the source of everything that they were compiled from.

Numba's own cache looks at the kernel's file alone, so it would keep running a stale copy of a
function or constant from another file. It also imports all of Numba's compiler before a load.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

from skyshrike.files import replacing

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"\n *+(?:from ([\w.]+) )?import (\([^)]*\)|.*)")
_NAMED = re.compile(r'"(skyshrike\.[\w.]+):')  # as a catalogue names a function
_CHECKSUM_BYTES = 4
_OURS = "skyshrike.*-" + "[0-9a-f]" * 32
_KEPT_UNUSED_S = 30 * 86_400  # by age, as two installs may share the folder

log = logging.getLogger(__name__)


class KernelCache(NullCache):
    """One file for each signature of a kernel, in the user's cache folder."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        sources = "".join(map(_source, sorted(_imported(function.__module__))))
        self._sources = hashlib.sha256(sources.encode()).hexdigest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        with suppress(OSError):
            os.utime(path)
        with suppress(OSError):
            stored = path.read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if code and checksum == _checksum(code):  # damaged machine code would load, and run
                return CompileResult._rebuild(context, *pickle.loads(code))
        _announce("compiling for this machine, once; later runs start at once")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.target_context)
        code = numba.core.serialize.dumps(compiled._reduce())
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _prune(path.parent)
            with replacing(path) as scratch:
                scratch.write_bytes(_checksum(code) + code)
        except OSError as error:
            _announce(
                f"cannot keep compiled code in {path.parent} ({error.strerror}); "
                "set SKYSHRIKE_CACHE to a folder that you can write"
            )

    def _path(self, signature: Any, context: Any) -> Path:
        compiler = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
        key = repr((compiler, context.codegen().magic_tuple(), signature, self._sources))
        folder = os.environ.get("SKYSHRIKE_CACHE") or user_cache_path("skyshrike")
        return Path(folder, f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}")


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)


@cache
def _prune(folder: Path) -> None:
    for path in folder.glob(_OURS):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_UNUSED_S:
                path.unlink()


@cache
def _announce(message: str) -> None:
    log.info(message)


@cache
def _modules() -> dict[str, Path]:
    return {
        ".".join(path.relative_to(_PACKAGE.parent).parts)[:-3].removesuffix(".__init__"): path
        for path in _PACKAGE.rglob("*.py")
    }


@cache
def _source(module: str) -> str:
    return _modules()[module].read_text(encoding="utf-8")


@cache
def _imports(module: str) -> list[str]:
    package = ".".join(_modules()[module].parent.relative_to(_PACKAGE.parent).parts)
    found = _NAMED.findall(_source(module))
    for origin, listed in _IMPORT.findall("\n" + _source(module)):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            parent = resolve_name(origin, package)
            names = [parent, *(f"{parent}.{name}" for name in names)]
        found += names
    return [name for name in found if name in _modules()]


def _imported(module: str) -> set[str]:
    """`module` and all of ours that it imports, directly or not."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            if name != __name__:  # nothing that the cache itself uses is compiled
                waiting += _imports(name)
    return found
