import csv
import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from evalgui.analysis.row_selection import AllRowsSelection
from evalgui.data.settings import Settings
from evalgui.session.rows.query import RowQuery, SortOrder
from evalgui.text.localizer import Localizer
from tests import datasets
from tests.diagnose.source_columns import with_columns

NOTES = ["=1+1", "مرحبا، بكم", None, 'a "b",\nc', "-3.5", " @home", "Zebra", "apple"]
IDS = [12345678901234.0, 2.5, np.nan, -7.0, 1e300, 2.5, 0.1, 40.0]
NOTE_COLUMN, ID_COLUMN = 4, 5


@pytest.fixture
def query():
    notes = pa.chunked_array([NOTES[:3], [], NOTES[3:5], NOTES[5:]], pa.string())
    dataset = with_columns(datasets.create_binary(8), **{"=note": notes, "id": IDS})
    return RowQuery(dataset, 0, AllRowsSelection(), Settings(), Localizer())


def list_matching_rows(query, **query_changes):
    return replace(query, **query_changes).fetch_rows().row_set.row_indexes.tolist()


def test_chunked_column_is_read_in_selection_order(query):
    sheet = query.fetch_rows().row_set
    assert sheet.row_indexes.tolist() != sorted(sheet.row_indexes)
    assert sheet.fields[NOTE_COLUMN].read_values(sheet.row_indexes).to_pylist() == [
        NOTES[row] for row in sheet.row_indexes
    ]
    assert sheet.format_cells(0, 0, 8).cells == [str(row + 2) for row in sheet.row_indexes]


def test_sort_is_case_insensitive_and_stable_with_empty_cells_last(query):
    assert list_matching_rows(query, order=SortOrder(NOTE_COLUMN, False)) == [
        5,
        4,
        0,
        3,
        7,
        6,
        1,
        2,
    ]
    assert list_matching_rows(query, order=SortOrder(NOTE_COLUMN, True)) == [1, 6, 7, 3, 0, 4, 5, 2]
    tied_rows = [row for row in list_matching_rows(query) if IDS[row] == 2.5]
    assert list_matching_rows(query, order=SortOrder(ID_COLUMN, False)) == [
        3,
        6,
        *tied_rows,
        7,
        0,
        4,
        2,
    ]
    assert list_matching_rows(query, order=SortOrder(ID_COLUMN, True)) == [
        4,
        0,
        7,
        *tied_rows,
        6,
        3,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [("ZEB", [6]), ("مرحبا،", [1]), ("٢٫٥", [1, 5]), ("678901234", [0]), (".*", []), ("nan", [])],
)
def test_search_is_literal_and_accepts_arabic_digits(query, text, expected_rows):
    assert sorted(list_matching_rows(query, text=text)) == expected_rows
    assert (
        sorted(list_matching_rows(query, text=text, order=SortOrder(NOTE_COLUMN, True)))
        == expected_rows
    )


def test_export_has_bom_and_escapes_spreadsheet_formulas(query):
    sheet = (
        replace(query, order=SortOrder(0, False), localizer=Localizer("ar", True))
        .fetch_rows()
        .row_set
    )
    content = b"".join(sheet.iter_csv_chunks())
    assert content.startswith(b"\xef\xbb\xbf")
    headers, *records = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert [headers[0], *headers[NOTE_COLUMN:]] == ["السطر", "'=note", "id"]
    expected_notes = ["'=1+1", "مرحبا، بكم", "", 'a "b",\nc', "-3.5", "' @home", "Zebra", "apple"]
    assert [record[NOTE_COLUMN] for record in records] == expected_notes
    assert [record[ID_COLUMN] for record in records[:4]] == ["12345678901234", "2.5", "", "-7"]
    assert [float(record[3]) for record in records] == query.dataset.models[0].scores.tolist()
    assert (
        list(csv.reader(io.StringIO(sheet.to_tsv(include_headers=False)), delimiter="\t"))
        == records
    )


def test_in_memory_dataset_shows_row_numbers_and_counts(query):
    query_with_counts = replace(
        query, dataset=datasets.create_regression(3, counts=np.array([5.0, 1, 2]))
    )
    result = replace(query_with_counts, order=SortOrder(0, False)).fetch_rows()
    assert [result.row_set.format_cells(column_index, 0, 3).cells for column_index in (0, 4)] == [
        ["1", "2", "3"],
        ["5", "1", "2"],
    ]
    assert result.case_count == 8
