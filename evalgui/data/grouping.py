"""Groups rows by integer code."""

import numpy as np

from evalgui.data.arrays import Integers


def group_rows_by_code(codes: Integers, code_count: int) -> list[Integers]:
    """Return the ascending row indexes of each code from 0 to `code_count` - 1."""
    end_offsets = np.cumsum(np.bincount(codes, minlength=code_count))
    # NumPy's stable sort is a radix sort for integers of up to 16 bits.
    sort_keys = codes.astype(np.min_scalar_type(code_count), copy=False)
    return np.split(np.argsort(sort_keys, kind="stable"), end_offsets[:-1])
