"""Where an incident says that a drone and its operator were."""

from typing import NamedTuple

from skyshrike.incident import Incident


class Position(NamedTuple):
    latitude: float
    longitude: float


class Whereabouts(NamedTuple):
    track: list[Position]
    drone: Position | None  # the latest
    operator: Position | None

    @property
    def positions(self) -> list[Position]:
        return [*self.track, *filter(None, (self.drone, self.operator))]


def whereabouts(incident: Incident) -> Whereabouts:
    def position(prefix: str) -> Position | None:
        latitude, longitude = (incident.details.get(prefix + name) for name in Position._fields)
        return None if latitude is None or longitude is None else Position(latitude, longitude)

    fixes = incident.details.get("track", ())
    track = [Position(latitude, longitude) for _, latitude, longitude, _ in fixes]
    return Whereabouts(track, track[-1] if track else position(""), position("operator_"))
