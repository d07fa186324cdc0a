"""Bounded state for the views and stages that are plain Python."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memory(OrderedDict[Key, Value]):
    """A dictionary that forgets what was stored longest ago."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self._capacity = capacity
        self.evictions = 0

    def store(self, key: Key, value: Value) -> Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self._capacity:
            self.popitem(last=False)
            self.evictions += 1
        return value
