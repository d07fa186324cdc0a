"""Drones' own protocols, recognised by framing and checksum.

A recogniser takes a payload of at least two bytes. If it knows the payload it says which protocol
that is, and sets `packet.from_drone`.
"""
