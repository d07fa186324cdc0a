"""Bytes to frames: finding inputs, decompressing them and walking their records."""
