"""Frames to packet records, one protocol a file.

A decoder takes a frame, the offset of its own header and the packet to fill. It returns the next
`Layer` and where that starts; a layer past `Layer.DONE` names a fault instead.
"""
