"""A stray cell far from the table must not make the reader allocate the whole cell range."""

import io
import re
import zipfile

import openpyxl
import pytest

from tests.readers.samples import assert_input_error

ROWS = [["y_true", "y_pred"], ["a", "a"], ["b", "a"], ["b", "b"]]


def create_zip(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def create_xlsx(stray_value, has_dimension):
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.active.cell(200_000, 600, stray_value).number_format = "0.0"
    workbook.save(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if not has_dimension:
        members = {name: re.sub(b"<dimension[^>]*>", b"", xml) for name, xml in members.items()}
    return create_zip(members)


def create_ods(stray_value):
    def format_cell(text):
        if text is None:
            return "<table:table-cell/>"
        paragraph = f"<text:p>{text}</text:p>"
        return f'<table:table-cell office:value-type="string">{paragraph}</table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in ROWS
    )
    empty_cells = '<table:table-cell table:number-columns-repeated="600"/>'
    rows += f'<table:table-row table:number-rows-repeated="200000">{empty_cells}</table:table-row>'
    rows += f"<table:table-row>{empty_cells}{format_cell(stray_value)}</table:table-row>"
    return create_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{rows}</table:table>',
        }
    )


@pytest.mark.parametrize(
    "create_workbook",
    [lambda value: create_xlsx(value, True), lambda value: create_xlsx(value, False), create_ods],
)
def test_size_limit_counts_only_cells_with_values(reader, create_workbook):
    assert reader(create_workbook(None)).row_count == 3
    with assert_input_error("stray cells"):
        reader(create_workbook("x"))
