"""Tracks, and the positions of drones and operators, as GeoJSON (RFC 7946)."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import copysign
from pathlib import Path
from typing import Any, TextIO

from skyshrike.files import replacing
from skyshrike.incident import Incident
from skyshrike.sinks.json_lines import write_lines
from skyshrike.sinks.positions import Position, whereabouts
from skyshrike.words import counted

FIELDS = "kind", "severity", "start", "end", "source", "summary", "sensor", "input"
DETAILS = "serial", "operator_id", "make", "ssid", "mac"
MOST_LIVE_INCIDENTS = 100  # on a live map

log = logging.getLogger(__name__)


def write_geojson(incidents: Iterable[Incident], out: TextIO) -> None:
    features = [feature for incident in incidents for feature in _features(incident)]
    write_lines([{"type": "FeatureCollection", "features": features}], out)


class LiveMap:
    """The latest revision of each incident that has a position."""

    def __init__(self) -> None:
        self._latest: dict[str, Incident] = {}
        self._has_news, self.crowded_out = True, 0

    def follow(self, revisions: Iterable[Incident]) -> Iterable[Incident]:
        for incident in revisions:
            self._has_news |= self._latest.pop(incident.id, None) is not None
            if incident.stands and whereabouts(incident).positions:
                self._latest[incident.id], self._has_news = incident, True
            if len(self._latest) > MOST_LIVE_INCIDENTS:
                self._make_way()
        return self._latest.values()

    def write_last(self, revisions: Iterable[Incident], out: TextIO) -> None:
        write_geojson(self.follow(revisions), out)

    def save(self, path: Path) -> None:
        """A collection cannot be added to, so the file is replaced."""
        if self._has_news:
            with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
                write_geojson(self._latest.values(), file)
        self._has_news = False

    def _make_way(self) -> None:
        """A closed one if there is any, and of those the least severe with the oldest news."""
        least = min(self._latest.values(), key=lambda one: (not one.is_final, one.severity.rank))
        del self._latest[least.id]
        if not least.is_final:
            self.crowded_out += 1
            if self.crowded_out.bit_count() == 1:
                times = counted(self.crowded_out, "time")
                log.warning(f"warning: the map is full, and has left out an open incident {times}")


def _features(incident: Incident) -> Iterator[dict[str, Any]]:
    track, drone, operator = whereabouts(incident)
    record, details = incident.to_dict(), incident.details
    shared = {name: record[name] for name in FIELDS} | {name: details.get(name) for name in DETAILS}

    def feature(role: str, shape: str, coordinates: list[Any], **own: object) -> dict[str, Any]:
        return {
            "type": "Feature",
            "geometry": {"type": shape, "coordinates": coordinates},
            "properties": {"role": role, "incident": incident.id} | shared | own,
        }

    # Altitudes are properties: a third coordinate must be above the ellipsoid, and not all are.
    fixes = details.get("track", ())
    for part in _cut_at_180(fixes) if len(set(track)) > 1 else ():
        line = [[longitude, latitude] for _, latitude, longitude, _ in part]
        times, altitudes_m = [fix[0] for fix in part], [fix[-1] for fix in part]
        yield feature("track", "LineString", line, times=times, altitudes_m=altitudes_m)
    if drone:
        altitude_m = fixes[-1][-1] if track else details.get("altitude_m")
        yield feature("drone", "Point", _coordinates(drone), altitude_m=altitude_m)
    if operator:
        yield feature("operator", "Point", _coordinates(operator))


def _cut_at_180(fixes: list[list[Any]]) -> Iterator[list[list[Any]]]:
    """Or a map would draw the line round the earth. A cut has the time and height before it."""
    part = fixes[:1]
    for (time, latitude, longitude, altitude_m), fix in pairwise(fixes):
        if abs(step := fix[2] - longitude) > 180:
            edge, short_step = copysign(180, longitude), 360 - abs(step)
            share = abs(edge - longitude) / short_step if short_step else 0
            crossing = latitude + share * (fix[1] - latitude)
            yield [*part, [time, crossing, edge, altitude_m]]
            part = [[time, crossing, -edge, altitude_m]]
        part.append(fix)
    yield part


def _coordinates(position: Position) -> list[float]:
    return [position.longitude, position.latitude]
