"""Positions on a flat map, which errs by under 1% over the distances that a drone flies.

Each function takes numbers or NumPy arrays, in degrees and metres. A kernel calls `inline(it)`.
"""

from typing import Any, TypeAlias

import numpy as np

METRES_PER_DEGREE = 111_195.0  # of latitude; of longitude, times the latitude's cosine

Numbers: TypeAlias = Any


def is_position(latitude: Numbers, longitude: Numbers) -> Numbers:
    """Every protocol sends 0, 0 until it has a fix.

    >>> is_position(47.3, 0), is_position(0, 0), is_position(91, 8.5)
    (True, False, False)
    """
    return (abs(latitude) <= 90) & (abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))


def offset_m(
    latitude: Numbers, longitude: Numbers, to_latitude: Numbers, to_longitude: Numbers
) -> tuple[Numbers, Numbers]:
    """East and north, the short way round. Far apart, it is rough but still large.

    >>> [round(metres) for metres in offset_m(60, 179.999, 60.001, -179.999)]
    [111, 111]
    """
    east = (to_longitude - longitude + 180) % 360 - 180
    east = east * np.cos(np.radians(to_latitude + latitude) / 2)
    return east * METRES_PER_DEGREE, (to_latitude - latitude) * METRES_PER_DEGREE


def moved(
    latitude: Numbers, longitude: Numbers, east_m: Numbers, north_m: Numbers
) -> tuple[Numbers, Numbers]:
    """The position at that offset.

    >>> [round(metres) for metres in offset_m(60, 8, *moved(60, 8, 30_000, -4000))]
    [30000, -4000]
    """
    to_latitude = latitude + north_m / METRES_PER_DEGREE
    east = east_m / METRES_PER_DEGREE / np.cos(np.radians(to_latitude + latitude) / 2)
    return to_latitude, (longitude + east + 180) % 360 - 180
