"""Vehicles that speak MAVLink, and attacks on their links."""
