"""The page of `scan --report`."""
