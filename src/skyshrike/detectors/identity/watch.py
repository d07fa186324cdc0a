"""The watch that these detectors read."""

from skyshrike.detectors.identity.names import any_of, names
from skyshrike.site import Site
from skyshrike.views.radio.watch import Broadcasts
from skyshrike.views.shards import Limits


class DroneBroadcasts(Broadcasts):
    def __init__(self, limits: Limits, _site: Site) -> None:
        super().__init__(limits, any_of(names()))
