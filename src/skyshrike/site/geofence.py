"""The area in which a stranger's drone matters more."""

import math
from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from skyshrike.earth import offset_m
from skyshrike.errors import InputError
from skyshrike.settings import Table

Position = tuple[Annotated[float, Meta(ge=-90, le=90)], Annotated[float, Meta(ge=-180, le=180)]]


class Geofence(Table):
    """A circle or a polygon, small enough to be taken as flat. Positions are latitude first.

    >>> fence = Geofence(centre=(47.0, 8.0), radius_m=100)
    >>> fence.holds(47.0008, 8.0), fence.holds(47.001, 8.0)
    (True, False)
    """

    centre: Position | None = None
    radius_m: Annotated[float, Meta(gt=0, le=500_000)] | None = None
    corners: Annotated[tuple[Position, ...], Meta(max_length=1000)] = ()

    def check(self) -> None:
        is_circle = self.centre and self.radius_m and not self.corners
        is_polygon = len(self.corners) >= 3 and not (self.centre or self.radius_m)
        if not (is_circle or is_polygon):
            raise InputError("give either a centre and radius_m, or three or more corners")

    def holds(self, latitude: float, longitude: float) -> bool:
        origin = self.centre or self.corners[0]
        east, north = map(float, offset_m(*origin, latitude, longitude))
        if self.radius_m:
            return math.hypot(east, north) <= self.radius_m
        corners = [offset_m(*origin, *corner) for corner in (*self.corners, origin)]
        crossings = sum(  # of the edges, by a ray due east
            (y0 > north) != (y1 > north) and x0 + (x1 - x0) * (north - y0) / (y1 - y0) > east
            for (x0, y0), (x1, y1) in pairwise(corners)
        )
        return bool(crossings % 2)
