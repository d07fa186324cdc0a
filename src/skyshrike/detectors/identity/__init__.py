"""Detectors of drones that announce themselves, and of forged announcements."""
