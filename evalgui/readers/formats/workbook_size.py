"""Checks the cell count of a workbook's sheets before they are parsed.

Calamine allocates the whole bounding rectangle of a sheet, and aborts the process if that fails.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from evalgui.data.message import InputError, Message
from evalgui.data.progress import report_progress
from evalgui.readers.formats.memory_limits import validate_fits_in_memory
from evalgui.readers.table.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES

_BYTES_PER_CELL = 16
_CHUNK_BYTES = 1 << 19
_XLSX_DIMENSION_PATTERN = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,8})"')
_XLSX_NONEMPTY_CELL_PATTERN = re.compile(rb' r="([A-Z]{1,3})(\d{1,8})"[^>/]*>')
_ODS_ROWS_REPEATED_PATTERN = re.compile(rb'rows-repeated="(\d{1,12})"')
_ODS_COLUMNS_REPEATED_PATTERN = re.compile(rb'columns-repeated="(\d{1,12})"')


def validate_workbook_size(stream: IO[bytes], file_name: str) -> None:
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            limit = MAX_WORKBOOK_BYTES >> 30
            raise InputError(Message("input.unpacks_too_large", file=file_name, limit=limit))
        for member in archive.namelist():
            is_xlsx = member.startswith("xl/worksheets/") and member.endswith(".xml")
            if not is_xlsx and member != "content.xml":
                continue
            with archive.open(member) as xml:
                cell_count = _count_xlsx_cells(xml) if is_xlsx else _count_ods_cells(xml)
            if cell_count > MAX_SHEET_CELLS:
                raise InputError(
                    Message("input.too_many_cells", file=file_name, limit=MAX_SHEET_CELLS)
                )
            validate_fits_in_memory(cell_count * _BYTES_PER_CELL, file_name)


def _iter_xml_chunks(xml: IO[bytes], delimiter: bytes) -> Iterator[bytes]:
    """Yield the bytes of `xml` in chunks, each split just before an occurrence of `delimiter`."""
    remainder = b""
    for chunk in iter(partial(xml.read, _CHUNK_BYTES), b""):
        report_progress()
        split_offset = chunk.rfind(delimiter)
        if split_offset >= 0:
            yield remainder + chunk[:split_offset]
        remainder = (
            chunk[split_offset:] if split_offset >= 0 else remainder[-32 * _CHUNK_BYTES :] + chunk
        )
    yield remainder


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**exponent for exponent, letter in enumerate(reversed(letters)))


def _count_xlsx_cells(xml: IO[bytes]) -> int:
    """Return the number of cells in the sheet's bounding rectangle.

    Scan the cells if the declared dimension is absent or exceeds `MAX_SHEET_CELLS`: some writers
    omit it, and Excel includes empty cells that are only formatted.
    """
    if dimension := _XLSX_DIMENSION_PATTERN.search(xml.read(4096)):
        cell_count = _parse_column_letters(dimension[1]) * int(dimension[2])
        if cell_count <= MAX_SHEET_CELLS:
            return cell_count
    xml.seek(0)
    height = width = 0
    for chunk in _iter_xml_chunks(xml, b"<"):
        if references := _XLSX_NONEMPTY_CELL_PATTERN.findall(chunk):
            height = max(height, int(references[-1][1]))
            width = max(width, *map(_parse_column_letters, dict(references)))
    return height * width


def _count_ods_cells(xml: IO[bytes]) -> int:
    """Return the total cell count of all sheets, because Calamine loads them all at once."""
    cell_count = row_count = height = width = 0
    for chunk in _iter_xml_chunks(xml, b"<table:table-row"):
        for row in chunk.split(b"<table:table-row")[1:]:
            if row[:1] in b" >/":  # a row element, not a row group
                repeat_match = _ODS_ROWS_REPEATED_PATTERN.search(row, 0, row.find(b">"))
                row_count += int(repeat_match[1]) if repeat_match else 1
            if (last_value_offset := row.rfind(b"office:value-type")) >= 0:
                nonempty_prefix = row[: row.find(b">", last_value_offset)]
                repeated_cell_count = sum(
                    int(count) - 1
                    for count in _ODS_COLUMNS_REPEATED_PATTERN.findall(nonempty_prefix)
                )
                height = row_count
                width = max(width, nonempty_prefix.count(b"<table:") + repeated_cell_count)
            if b"</table:table>" in row:
                cell_count, row_count, height, width = cell_count + height * width, 0, 0, 0
    return cell_count + height * width
