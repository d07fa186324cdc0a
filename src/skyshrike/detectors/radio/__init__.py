"""Detectors of attacks on the air."""

DETECTORS: tuple = ()
WATCHES: tuple = ()
