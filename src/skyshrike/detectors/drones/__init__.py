"""Detectors of drones: by a link's shape, by its protocol, and by its maker."""
