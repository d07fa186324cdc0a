"""Detectors of GPS spoofing and jamming."""

from skyshrike.detectors.gps.feed import GpsFeed
from skyshrike.detectors.gps.jamming_flag import GpsJammingFlag
from skyshrike.detectors.gps.motion import GpsMotion
from skyshrike.detectors.gps.outage import GpsOutage
from skyshrike.detectors.gps.spoofing_flag import GpsSpoofingFlag
from skyshrike.views.navigation.watch import Navigation

DETECTORS = GpsMotion, GpsFeed, GpsSpoofingFlag, GpsOutage, GpsJammingFlag
WATCHES = (Navigation,)
