"""Rules extracted from a deep belief network and its classifier (Shi and Feng 2023)."""
