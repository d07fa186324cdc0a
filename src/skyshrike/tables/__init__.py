"""Tables, as published or as people save them, to features and labels."""

from skyshrike.tables.streaming import FeatureStream
from skyshrike.tables.table import Table, read_for, read_like, read_table

__all__ = ["FeatureStream", "Table", "read_for", "read_like", "read_table"]
