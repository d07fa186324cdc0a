"""Findings to incidents, by the evidential reasoning rule."""
