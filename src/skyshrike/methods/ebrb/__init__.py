"""Evidential reasoning feeding a belief rule base (Xie et al. 2022, Heliyon e10481)."""
