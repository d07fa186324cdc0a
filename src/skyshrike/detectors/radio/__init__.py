"""Detectors of attacks on the air."""
