"""Drones' own protocols, recognised by framing and checksum."""
