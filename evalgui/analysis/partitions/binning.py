"""Assigns values to bins."""

import numpy as np

from evalgui.data.arrays import Array, Integers


def assign_bins(values: Array, edges: Array) -> Integers:
    """Return the number of `edges` (at most 255) that are less than or equal to each value.

    With few edges this is faster than a binary search.
    """
    bin_indexes = np.zeros(len(values), dtype=np.uint8)
    for start in range(0, len(values), 1 << 16):
        chunk = slice(start, start + (1 << 16))
        for edge in edges:
            bin_indexes[chunk] += (values[chunk] >= edge).view(np.uint8)
    return bin_indexes
