"""Frames to packet records, one protocol a file. `catalogue` lists the protocols."""
