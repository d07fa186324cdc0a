"""Order statistics without allocation."""

import numpy as np

from skyshrike.kernels.jit import step


@step
def select(values: np.ndarray, rank: int) -> float:
    """The value that would stand at `rank` if `values` were sorted. Reorders them."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[rank], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < rank:
            low = left
        if rank < left:
            high = right
    return values[rank]


@step
def median(values: np.ndarray) -> float:
    """Of at least one value. Reorders them."""
    return (select(values, (len(values) - 1) // 2) + select(values, len(values) // 2)) / 2
