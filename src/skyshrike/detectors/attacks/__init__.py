"""Detectors of attacks on the ground network."""
