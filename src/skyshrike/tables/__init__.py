"""Tables, as published or as people save them, to features and labels.

The readers are imported on first use, as a scan of flow logs needs only this package's small parts.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skyshrike.tables.streaming import FeatureStream
    from skyshrike.tables.table import Table, read_for, read_like, read_table

__all__ = ["FeatureStream", "Table", "read_for", "read_like", "read_table"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{'streaming' if name == 'FeatureStream' else 'table'}:{name}")


def __dir__() -> list[str]:
    return __all__
