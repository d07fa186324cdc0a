"""Saying where in a file or model a mistake lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from skyshrike.errors import InputError


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
