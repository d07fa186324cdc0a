"""The one exception that bad input raises, and ways to make its message exact."""

import shlex
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line: what, why and the remedy."""


class ClusterError(InputError):
    """A run on a cluster cannot go on. Unlike a stray file, it is never passed over."""


def missing_extra(need: str, extra: str) -> InputError:
    """This Python's pip finds skyshrike installed, from wherever, and adds only what it lacks."""
    line = shlex.join([sys.executable, "-m", "pip", "install", f"skyshrike[{extra}]"])
    return InputError(f"{need}; install it with: {line}")


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def check_known(what: str, name: str, known: Collection[str]) -> None:
    if name in known:
        return
    if nearest := get_close_matches(name.lower(), known, n=1):
        raise InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    raise InputError(f"unknown {what} {name!r}; choose from {', '.join(map(repr, known))}")
