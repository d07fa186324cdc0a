"""Tracks and operator positions on a plan to scale, with north up."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import floor, log10
from threading import Lock
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from skyshrike import earth
from skyshrike.sinks.page import COLOURS, FAINT_INK, INK, PLOT_STYLE, inline_svg
from skyshrike.sinks.positions import Position, Whereabouts
from skyshrike.site.geofence import Geofence

NEARBY_M = 20_000  # drones further apart get plans of their own, or each would be a dot
MOST_PLANS = 6
LEAST_SPAN_M = 40
MARGIN = 1.4  # leaves room for the scale bar and the arrow
WIDTH_IN, HEIGHT_IN = 5.2, 4.2
GROUND = "#f8fafc"
DIRECTIONS = (
    *("north", "north-east", "east", "south-east"),
    *("south", "south-west", "west", "north-west"),
)
CIRCLE_CORNERS = 90
_DRAWING = Lock()  # Matplotlib's settings are global, and the console draws in threads


class Entry(NamedTuple):
    """One incident in a plan's legend."""

    number: int
    place: Whereabouts
    colour: str
    track_length: str | None
    from_operator: str | None  # the drone's last position, as a distance and direction


class Plan(NamedTuple):
    svg: Markup
    entries: list[Entry]
    square: str  # the side of one in the grid
    has_fence: bool


def plans(places: Mapping[int, Whereabouts], fence: Geofence | None = None) -> list[Plan]:
    """`places` are by incident number, and each has a position. The site's plan comes first."""
    outline = _outline(fence) if fence else []
    groups: dict[Position, dict[int, Whereabouts]] = {corner: {} for corner in outline[:1]}
    for number, place in places.items():
        here = place.positions[0]
        near = (origin for origin in groups if np.hypot(*_metres([here], origin)[0]) < NEARBY_M)
        groups.setdefault(next(near, here), {})[number] = place
    shown = [(origin, group) for origin, group in groups.items() if group or not places]
    return [
        _plan(group, origin, outline if origin in outline[:1] else [])
        for origin, group in shown[:MOST_PLANS]
    ]


def _outline(fence: Geofence) -> list[Position]:
    if not (fence.centre and fence.radius_m):
        return [Position(*corner) for corner in fence.corners]
    angles = np.linspace(0, 2 * np.pi, CIRCLE_CORNERS, endpoint=False)
    east, north = fence.radius_m * np.array([np.sin(angles), np.cos(angles)])
    return list(map(Position, *earth.moved(*fence.centre, east, north)))


def _metres(positions: Sequence[Position], origin: Position) -> np.ndarray:
    """East and north of `origin`."""
    return np.column_stack(earth.offset_m(*origin, *np.reshape(positions, (-1, 2)).T))


def _plan(places: dict[int, Whereabouts], origin: Position, fence: list[Position]) -> Plan:
    positions = [one for place in places.values() for one in place.positions]
    points = _metres([*positions, *fence], origin)
    shape = np.array([1, HEIGHT_IN / WIDTH_IN])
    width_m = MARGIN * max(*np.ptp(points, axis=0) / shape, LEAST_SPAN_M)
    corner = (points.min(axis=0) + points.max(axis=0) - width_m * shape) / 2
    square_m = _round_below(width_m / 4)
    entries = list(map(_entry, places, places.values(), cycle(COLOURS)))

    with _DRAWING, matplotlib.rc_context(PLOT_STYLE):
        figure = Figure(figsize=(WIDTH_IN, HEIGHT_IN))
        axes = figure.add_axes((0, 0, 1, 1), facecolor=GROUND, axisbelow=True)
        axes.set(xlim=(0, width_m), ylim=(0, width_m * shape[1]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MultipleLocator(square_m))
        axes.tick_params(length=0, labelbottom=False, labelleft=False)
        if fence:
            bounds = _metres(fence, origin) - corner
            axes.fill(*bounds.T, color=FAINT_INK, alpha=0.07)
            axes.fill(*bounds.T, fill=False, edgecolor=FAINT_INK, linestyle="--", gid="geofence")
        for number, place, colour, *_ in reversed(entries):  # the worst on top
            _draw_place(axes, number, place, colour, origin, corner)
        _draw_scale(axes, square_m, square_m / width_m)
        _draw_north(axes)
        return Plan(inline_svg(figure), entries, _length_text(square_m), bool(fence))


def _entry(number: int, place: Whereabouts, colour: str) -> Entry:
    track_length = from_operator = None
    if len(set(place.track)) > 1:
        steps = np.diff(_metres(place.track, place.track[0]), axis=0)
        track_length = _length_text(np.hypot(*steps.T).sum())
    if place.drone and place.operator:
        east, north = _metres([place.drone], place.operator)[0]
        direction = DIRECTIONS[round(np.degrees(np.arctan2(east, north)) / 45)]
        from_operator = f"{_length_text(np.hypot(east, north))} {direction}"
    return Entry(number, place, colour, track_length, from_operator)


def _draw_place(
    axes: Axes, number: int, place: Whereabouts, colour: str, origin: Position, corner: np.ndarray
) -> None:
    def draw(positions: Sequence[Position | None], style: str, **look: Any) -> np.ndarray:
        points = _metres([one for one in positions if one], origin) - corner
        axes.plot(*points.T, style, color=colour, **look)
        return points

    draw([place.operator, place.drone], ":", linewidth=1)
    draw(place.track, "-", linewidth=2.2, gid=f"track-{number}")
    draw(place.track[:1], "o", markerfacecolor="white", markeredgewidth=1.6)
    pin = {"markersize": 17, "markeredgecolor": "white", "zorder": 3}
    marked = (
        (draw([place.operator], "s", **pin), "operator"),
        (draw([place.drone], "o", **pin), "drone"),
    )
    label = {"ha": "center", "va": "center_baseline", "color": "white", "weight": "bold"}
    for points, role in marked:
        for east, north in points:
            axes.text(east, north, str(number), label, zorder=3, gid=f"{role}-{number}")


def _draw_scale(axes: Axes, length_m: float, share: float) -> None:
    left, height, where = 0.04, 0.045, axes.transAxes
    ends = [left, left + share], [height, height]
    axes.plot(*ends, color=INK, linewidth=4, solid_capstyle="butt", transform=where, gid="scale")
    axes.text(left, height + 0.025, _length_text(length_m), color=INK, size=11, transform=where)


def _draw_north(axes: Axes) -> None:
    across, where = 0.95, axes.transAxes
    arrow = [across, across + 0.016, across, across - 0.016], [0.92, 0.84, 0.86, 0.84]
    axes.fill(*arrow, color=INK, transform=where)
    axes.text(across, 0.935, "N", color=INK, size=11, ha="center", weight="bold", transform=where)


def _round_below(length: float) -> float:
    """
    >>> _round_below(14), _round_below(499), _round_below(5000)
    (10, 200, 5000)
    """
    power = 10 ** floor(log10(length))
    return max(count * power for count in (1, 2, 5) if count * power <= length)


def _length_text(length_m: float) -> str:
    return f"{round(length_m / 1000, 1):,g} km" if length_m >= 1000 else f"{length_m:.0f} m"
