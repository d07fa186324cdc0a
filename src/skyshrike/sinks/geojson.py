"""Tracks, and the positions of drones and operators, as GeoJSON (RFC 7946)."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from skyshrike.incident import Incident
from skyshrike.sinks.json_lines import write_lines
from skyshrike.sinks.positions import Position, whereabouts

FIELDS = "kind", "severity", "start", "end", "source", "summary", "sensor", "input"
DETAILS = "serial", "operator_id", "make", "ssid", "mac"


def write_geojson(incidents: Iterable[Incident], out: TextIO) -> None:
    features = [feature for incident in incidents for feature in _features(incident)]
    write_lines([{"type": "FeatureCollection", "features": features}], out)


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
    times, altitudes_m = [fix[0] for fix in fixes], [fix[-1] for fix in fixes]
    if len(set(track)) > 1:
        line = [_coordinates(position) for position in track]
        yield feature("track", "LineString", line, times=times, altitudes_m=altitudes_m)
    if drone:
        altitude_m = altitudes_m[-1] if track else details.get("altitude_m")
        yield feature("drone", "Point", _coordinates(drone), altitude_m=altitude_m)
    if operator:
        yield feature("operator", "Point", _coordinates(operator))


def _coordinates(position: Position) -> list[float]:
    return [position.longitude, position.latitude]
