"""Detectors of attacks on a MAVLink link."""

DETECTORS: tuple = ()
WATCHES: tuple = ()
