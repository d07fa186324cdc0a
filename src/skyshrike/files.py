"""Writing files so that nothing is lost, and a reader sees all of one or none of it."""

import atexit
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from errno import EDQUOT, EFBIG, EISDIR, ENOSPC, EPIPE
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

from skyshrike.errors import InputError

STANDARD_OUTPUT = Path("-")
NO_ROOM = ENOSPC, EDQUOT
_URL_HEAD = re.compile(r"^(.*::)?((file|local)://)?")  # before the local file that a URL opens
_DESCRIPTORS = "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"

_scratch: set[Path] = set()


def is_ordinary(path: Path) -> bool:
    """Whether it is a file or will be one, and not standard output, a pipe or a device."""
    is_stream = path == STANDARD_OUTPUT or str(path).startswith(_DESCRIPTORS)
    return not is_stream and (path.is_file() or not path.exists())


def protect(inputs: Iterable[str | os.PathLike[str] | None], *outputs: Path | None) -> None:
    """Refuse to write over an input, or to write one file twice."""
    files = [path for path in outputs if path and is_ordinary(path)]
    identities = [_identity(path) or os.path.realpath(path) for path in files]
    taken: set[object] = set()
    if any(path.exists() for path in files):  # there may be ten thousand inputs
        names = (os.fspath(name) for name in inputs if name)
        taken = {_identity(one) for name in names for one in {name, _URL_HEAD.sub("", name)}}
    for path, identity in zip(files, identities, strict=True):
        if identity in taken:
            raise InputError(f"{path}: this run also uses that file; write to another")
        taken.add(identity)


def _identity(path: str | Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def check_writable(out: Path) -> None:
    """Of a model's file, before work that may take minutes."""
    if out == STANDARD_OUTPUT or out.is_dir():
        raise InputError(f"{out}: a model is written to a file; name one")
    try_writing(out)


def try_writing(out: Path) -> None:
    """Raise now the OSError that writing would raise later, as far as that can be told."""
    if out.is_dir():
        raise OSError(EISDIR, os.strerror(EISDIR), str(out))
    try:
        if is_ordinary(out):
            TemporaryFile(dir=out.resolve().parent).close()
    except OSError as error:
        error.filename = str(out)
        raise


@contextmanager
def naming(place: object, alias: Path | None = None) -> Iterator[None]:
    """Put the place in a failure to write that names none, or only its alias."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        for number in *NO_ROOM, EFBIG, EPIPE:
            if f"(os error {number})" in str(error):  # all that Polars keeps of it
                raise OSError(number, os.strerror(number), str(place)) from error
        if isinstance(error, OSError) and error.filename in (None, str(alias)):
            error.strerror, error.filename = error.strerror or str(error), str(place)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, with its mode, only if the block succeeds."""
    if path != STANDARD_OUTPUT and not is_ordinary(path):  # it must not be renamed over
        with naming(path):
            yield path
        return
    target = path.resolve()
    with _scratch_in(target.parent, target.name) as scratch, naming(path, scratch):
        if target.exists():
            mode = stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR
            scratch.touch(mode)
            with suppress(OSError):  # some file systems have no modes
                scratch.chmod(mode)
        yield scratch
        scratch.replace(target)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, which not even Ctrl-C leaves behind."""
    with _scratch_in(Path(gettempdir()), "skyshrike") as folder:
        try:
            folder.mkdir(mode=0o700)
            yield folder
        except OSError as error:
            is_here = Path(error.filename or folder).is_relative_to(folder)
            if not (is_here and error.errno in NO_ROOM):
                raise
            remedy = "set TMPDIR to a folder with more room"
            raise InputError(f"{folder.parent}: {error.strerror}; {remedy}") from None


@atexit.register
def remove_scratch() -> None:
    """For a process that ends without unwinding, or while a reader's thread waits on a pipe."""
    for path in _scratch.copy():
        _remove(path)


@contextmanager
def _scratch_in(folder: Path, name: str) -> Iterator[Path]:
    """The name is random, as processes in two containers may have one id."""
    _scratch.add(path := folder / f".{name[:50]}.{os.urandom(6).hex()}.part")
    try:
        yield path
    finally:
        _remove(path)
        _scratch.remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
