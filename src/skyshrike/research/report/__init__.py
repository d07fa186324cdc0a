"""The page of `evaluate --report`, and its plots."""
