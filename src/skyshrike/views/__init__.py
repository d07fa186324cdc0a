"""Packet records to tables with declared schemas.

Each view has a compiled tracker that keeps raw counts in bounded state, and a list of `Column`s
that turns those counts into named features.
"""
