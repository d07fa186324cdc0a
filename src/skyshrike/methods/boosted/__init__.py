"""LightGBM, the baseline to beat."""
