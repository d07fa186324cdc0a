"""Where an event's drone has been."""

from typing import Any, Self

import numpy as np

from skyshrike.detectors.base import Track
from skyshrike.fusion.joining import last_of_each, spaced
from skyshrike.incident import MOST_FIXES
from skyshrike.views.radio.senders import FIX

MOST_KEPT = 4 * MOST_FIXES


class Trail:
    """A long one keeps its first fix, and the last of each span of 2^n ns.

    The spans nest, so it is the same in whatever order and groups the fixes came.
    """

    def __init__(self) -> None:
        self._packed = bytearray()
        self._span_bits = 0

    def __bool__(self) -> bool:
        return bool(self._packed)

    def extend(self, track: Track) -> None:
        self._packed += as_records(track).tobytes()
        if len(self._packed) > 2 * MOST_KEPT * FIX.itemsize:
            self._packed = bytearray(self._fixes().tobytes())

    def absorb(self, other: Self) -> None:
        self._span_bits = max(self._span_bits, other._span_bits)
        self.extend(np.frombuffer(other._packed, FIX))

    def as_detail(self) -> list[list[Any]]:
        """Time as text, latitude, longitude and altitude."""
        fixes = self._fixes()
        fixes = fixes[spaced(fixes["time"])]
        times = np.datetime_as_string(fixes["time"].view("M8[ns]"), unit="ms", timezone="UTC")
        altitudes = fixes["altitude_m"].astype(object)
        altitudes[np.isnan(fixes["altitude_m"])] = None
        columns = times.astype(object), fixes["latitude"], fixes["longitude"], altitudes
        return np.column_stack(columns).tolist()

    def _fixes(self) -> np.ndarray:
        """In time order, and without repeats."""
        fixes = np.frombuffer(self._packed, f"V{FIX.itemsize}")
        fixes = fixes[np.argsort(fixes.view(FIX)["time"], kind="stable")]
        fixes = fixes[last_of_each(fixes)].view(FIX)
        if len(fixes) <= MOST_KEPT and not self._span_bits:
            return fixes
        self._span_bits = max(self._span_bits, 1)
        while len(kept := last_of_each(fixes["time"] >> self._span_bits)) > MOST_KEPT:
            self._span_bits += 1
        return fixes[np.append(0, kept[kept > 0])]


def as_records(track: Track) -> np.ndarray:
    return track if isinstance(track, np.ndarray) else np.array(list(track), FIX)
