"""Detectors of GPS spoofing and jamming."""
