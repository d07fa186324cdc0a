"""Detectors of GPS spoofing and jamming."""

DETECTORS: tuple = ()
WATCHES: tuple = ()
