"""Detectors of drones that announce themselves, and of forged announcements."""

DETECTORS: tuple = ()
WATCHES: tuple = ()
