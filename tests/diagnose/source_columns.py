"""Attaches extra source columns to a dataset, for slicing."""

from dataclasses import replace

import numpy as np
import pyarrow as pa


class InMemoryColumns:
    """Implements `SourceColumns` for a dict of arrays."""

    def __init__(self, columns):
        self._table = pa.table(columns)
        self.column_names = tuple(columns)

    def get_values(self, name):
        return self._table[name]

    def get_line_numbers(self):
        return np.arange(len(self._table)) + 2


def with_columns(dataset, **columns):
    return replace(dataset, columns=InMemoryColumns(columns))
