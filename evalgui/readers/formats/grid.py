"""Reads rows of Python values, from a sheet or from JSON, through the CSV reader."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from evalgui.data.progress import report_progress
from evalgui.data.roles import Roles
from evalgui.readers.formats.delimited import read_delimited
from evalgui.readers.table.table import Table

_BATCH_CELLS = 20_000
_CHUNK_BYTES = 4 << 20


def read_grid(
    rows: Iterable[Sequence[object]], shape: tuple[int, int], file_name: str, roles: Roles
) -> Table:
    """Serialize `rows` as CSV and parse the result. `shape` is (row count, column count)."""
    rows, rows_per_batch = iter(rows), max(1, _BATCH_CELLS // max(1, shape[1]))
    chunks, row_count = [bytearray()], 0
    while batch := list(islice(rows, rows_per_batch)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(batch)
        if len(chunks[-1]) > _CHUNK_BYTES:
            chunks.append(bytearray())
        chunks[-1] += buffer.getvalue().encode(errors="replace")
        row_count += len(batch)
        report_progress(row_count / max(row_count, shape[0]))
    roles = replace(roles, separator=",")
    return read_delimited(lambda: map(bytes, chunks), file_name, roles, is_grid=True)
