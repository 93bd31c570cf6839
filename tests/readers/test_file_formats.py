"""Each file format and formatting variant gives the same dataset as a plain CSV file."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
import xlwt

from evalgui.data.roles import DecimalMark, Roles
from evalgui.readers.formats import delimited, sources
from evalgui.readers.formats.sources import FileContents
from evalgui.readers.pipeline import read_dataset
from tests.readers.samples import (
    PREDICTED_PRICE,
    PRICE,
    ROW_COUNT,
    SCORE,
    TRUTH,
    assert_datasets_equal,
    assert_input_error,
    create_frame,
    list_excluded_rows,
    to_file_bytes,
    to_labels,
)

TABLE = create_frame(id=range(ROW_COUNT), y_true=to_labels(TRUTH, "no", "yes"), y_score=SCORE)
PLAIN_CSV = to_file_bytes(TABLE).decode()
HEADER, BODY = PLAIN_CSV.split("\n", 1)
ARABIC_CSV = to_file_bytes({"الفعلي": to_labels(TRUTH, "سليم", "مريض"), "الاحتمال": SCORE}).decode()
ARABIC_DIGITS = str.maketrans("0123456789.", "٠١٢٣٤٥٦٧٨٩٫")
PERSIAN_DIGITS = str.maketrans("0123456789", "۰۱۲۳۴۵۶۷۸۹")


def transform_lines(transform):
    return "".join(transform(line) + "\n" for line in PLAIN_CSV.splitlines())


def format_csv(format_score, **options):
    """Return `TABLE` as CSV text, with `format_score` applied to each score."""
    return TABLE.assign(y_score=[format_score(score) for score in SCORE.tolist()]).to_csv(
        index=False, **options
    )


def write_to_bytes(write, **options):
    stream = io.BytesIO()
    write(stream, **options)
    return stream.getvalue()


def create_xls():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Sheet")
    for row_index, cells in enumerate([list(TABLE), *TABLE.to_numpy().tolist()]):
        for column_index, cell in enumerate(cells):
            sheet.write(row_index, column_index, cell)
    return write_to_bytes(workbook.save)


def create_xlsx(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return stream.getvalue()


FILE_FACTORIES = {
    **{
        f"separator {separator!r}": lambda separator=separator: PLAIN_CSV.replace(",", separator)
        for separator in ";\t| ؛،"
    },
    **{
        encoding: lambda encoding=encoding: PLAIN_CSV.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "cp1252")
    },
    "crlf": lambda: PLAIN_CSV.replace("\n", "\r\n"),
    "cr": lambda: PLAIN_CSV.replace("\n", "\r"),
    "doubled line ends": lambda: PLAIN_CSV.replace("\n", "\r\r\n"),
    "no last line end": lambda: PLAIN_CSV.rstrip(),
    "sep line": lambda: "sep=;\n" + PLAIN_CSV.replace(",", ";"),
    "title": lambda: "Predictions, second run\n\n" + PLAIN_CSV,
    "padded title": lambda: "Report,,\nModel:,forest,\n,,\n" + PLAIN_CSV,
    "comments": lambda: "# made by train.py\n# seed: 1\n" + PLAIN_CSV + "# end\n",
    "commented header": lambda: "# " + PLAIN_CSV,
    "footnote": lambda: PLAIN_CSV + "(60 rows)\n",
    "blank rows": lambda: "\n" + PLAIN_CSV.replace("\n5,", "\n\n,,\n   \n5,") + "\n\n",
    "empty columns": lambda: transform_lines(lambda line: f",{line},,"),
    "trailing separator in the body": lambda: HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": lambda: HEADER + ",\n" + BODY,
    "spaces": lambda: PLAIN_CSV.replace(",", " , "),
    "quotes after spaces": lambda: transform_lines(
        lambda line: '"' + line.replace(",", '", "') + '"'
    ),
    "whole lines quoted": lambda: transform_lines(lambda line: f'"{line}"'),
    "aligned": lambda: TABLE.to_string(index=False),
    "markdown": lambda: transform_lines(lambda line: f"| {line.replace(',', ' | ')} |").replace(
        "\n", "\n|---|---|---|\n", 1
    ),
    "upper-case header": lambda: HEADER.upper() + "\n" + BODY,
    "no header": lambda: BODY,
    "numbered header": lambda: "0,1,2\n" + BODY,
    "repeated header": lambda: PLAIN_CSV.replace("\n30,", f"\n{HEADER}\n30,"),
    "repeated column name": lambda: transform_lines(lambda line: f"{line},{line.split(',')[0]}"),
    "R row names": lambda: "y_true,y_score\n" + BODY,
    "figures below": lambda: PLAIN_CSV + "\n,Accuracy,0.83\n,AUC,0.9\n",
    "fenced": lambda: f"```csv\n{PLAIN_CSV}```\n",
    "savetxt": lambda: "# " + PLAIN_CSV.replace(",", " "),
    "totals": lambda: PLAIN_CSV + "Total,60,25.3\n",
    "decimal comma": lambda: TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": lambda: TABLE.to_csv(index=False, decimal=","),
    "percent": lambda: format_csv(lambda score: f"{100 * score:.1f}%"),
    "percent with comma": lambda: format_csv(
        lambda score: f"{100 * score:.1f} %".replace(".", ","), sep=";"
    ),
    "exponents": lambda: format_csv(lambda score: f"{score:.2E}"),
    "tensors": lambda: format_csv(lambda score: f"tensor({score}, device='cuda:0')"),
    "lists of one": lambda: format_csv(lambda score: f"[{score}]"),
    "Arabic digits": lambda: HEADER + "\n" + BODY.translate(ARABIC_DIGITS),
    "Persian digits": lambda: HEADER + "\n" + BODY.translate(PERSIAN_DIGITS),
    "direction marks": lambda: PLAIN_CSV.replace(",", "\u200f,\u200e"),
    "mixed case": lambda: PLAIN_CSV.replace("yes", "Yes ", 3).replace(",no", ",NO", 2),
    "gzip": lambda: gzip.compress(PLAIN_CSV.encode()),
    "zip": lambda: write_to_bytes(
        TABLE.to_csv, index=False, compression={"method": "zip", "archive_name": "a.csv"}
    ),
    "xlsx": lambda: write_to_bytes(TABLE.to_excel, index=False),
    "xlsx off the corner": lambda: write_to_bytes(TABLE.to_excel, startrow=3, startcol=2),
    "xlsx with a sheet of notes": lambda: create_xlsx(
        Notes=create_frame(about=["run 2", "by Lina"]), Data=TABLE
    ),
    "xlsx in one column": lambda: create_xlsx(Data=pd.DataFrame({HEADER: BODY.splitlines()})),
    "xls": create_xls,
    "ods": lambda: write_to_bytes(TABLE.to_excel, index=False, engine="odf"),
    "parquet": lambda: TABLE.astype({"y_true": "category"}).to_parquet(),
    "json lines": lambda: TABLE.to_json(orient="records", lines=True),
    "json with mixed types": lambda: TABLE.to_json(orient="records", lines=True).replace(
        '"id":3,', '"id":"x",'
    ),
    **{
        f"json {orient}": lambda orient=orient: TABLE.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table", "values")
    },
    "json fenced": lambda: f"```json\n{TABLE.to_json(orient='records')}\n```\n",
    "json lists": lambda: json.dumps({"model": "rf", **TABLE.to_dict("list")}),
    "json wrapped": lambda: json.dumps({"run": 2, "results": TABLE.to_dict("records")}),
}


@pytest.mark.parametrize("variant", FILE_FACTORIES)
def test_every_file_variant_gives_same_dataset(reader, variant):
    dataset = reader(FILE_FACTORIES[variant]())
    assert dataset.classes == ("no", "yes")
    assert dataset.truth.tolist() == TRUTH.tolist()
    assert [model.scores.tolist() for model in dataset.models] == [SCORE.tolist()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1256"])
def test_arabic_text_is_decoded(reader, encoding):
    dataset = reader(ARABIC_CSV.encode(encoding), names=["نتائج الفحص"])
    assert dataset.classes[dataset.positive_code] == "مريض"
    assert_datasets_equal(dataset, reader(ARABIC_CSV))


def test_cp1252_labels_keep_accents(reader):
    labels = to_labels(TRUTH, "élevé", "modéré")
    text = to_file_bytes({"y_true": labels, "y_pred": labels[::-1]}).decode()
    assert reader(text.encode("cp1252")).classes == ("modéré", "élevé")


@pytest.mark.parametrize(
    "reformat_number",
    [
        lambda text: text,
        lambda text: "$" + text,
        lambda text: text + " ر.س",
        lambda text: text.translate(str.maketrans(",.", ".,")),
        lambda text: text.translate(str.maketrans(",.", "\u202f,")),
        lambda text: text.replace(",", "'"),
        lambda text: text.replace(",", "٬").translate(ARABIC_DIGITS),
    ],
)
def test_thousands_separators_are_parsed(reader, reformat_number):
    cells = [
        [reformat_number(f"{value:,.2f}") for value in column]
        for column in (PRICE, PREDICTED_PRICE)
    ]
    dataset = reader(create_frame(actual=cells[0], predicted=cells[1]).to_csv(index=False, sep=";"))
    assert dataset.truth.tolist() == PRICE.tolist()
    assert dataset.models[0].predicted.tolist() == PREDICTED_PRICE.tolist()


def test_ambiguous_decimal_mark_is_inferred_from_other_cells_or_rejected(reader):
    assert reader(
        "actual;predicted\n1.200;1.190,5\n2.500;980,25\n3.100;3.000\n"
    ).truth.tolist() == [1200, 2500, 3100]
    for text in ("1,200;1,190\n2,500;980\n3,100;3,000\n", "1.200;1.190\n2.500;980\n3.100;3.000\n"):
        with assert_input_error("--decimal", "line 2"):
            reader("actual;predicted\n" + text)
    assert reader("actual;predicted\n" + text, decimal=DecimalMark.COMMA).truth[0] == 1200
    assert reader("actual;predicted\n" + text, decimal=DecimalMark.POINT).truth[0] == 1.2


def test_workbook_with_two_candidate_sheets_is_ambiguous(reader):
    workbook = create_xlsx(First=TABLE, Second=TABLE[:20])
    with assert_input_error("First, Second", "--sheet"):
        reader(workbook)
    assert reader(workbook, sheet="second").row_count == 20
    with assert_input_error("no sheet", "First, Second"):
        reader(workbook, sheet="Third")


def test_line_numbers_refer_to_source_file(reader):
    text = 'Title\n\nnote,y_true,y_score\n"two\nlines",1,0.9\n\n  \nb,0,\nc,,0.4\nd,0,0.1\n# end\n'
    dataset = reader(text)
    assert list_excluded_rows(dataset) == [
        ("remark_rows", [11]),
        ("missing_in", [9]),
        ("missing_in", [8]),
    ]
    assert dataset.columns.get_line_numbers().tolist() == [4, 10]


def test_workbook_line_numbers_are_sheet_rows(reader):
    table = create_frame(note=["a\nb", "c", "d"], y_true=[1, 0, 0], y_score=[0.9, None, 0.2])
    assert list_excluded_rows(reader(write_to_bytes(table.to_excel, index=False, startrow=2))) == [
        ("missing_in", [5])
    ]


def test_chunks_of_long_file_are_concatenated(monkeypatch):
    """Later chunks contain wider integers, a percentage, new labels and multiline cells."""
    row_count = 3000
    table = create_frame(
        note=[
            f'line "{row_index}"\nmore, text' if row_index % 7 == 0 else ""
            for row_index in range(row_count)
        ],
        y_true=["a", "b"] * 1499 + ["c", "c"],
        y_pred=["a"] * row_count,
        n_visits=[1] * 2990 + [70_000] * 10,
        dose=[0.5] * 2999 + ["25%"],
    )
    monkeypatch.setattr(sources, "_CHUNK_BYTES", 7001)
    dataset = read_dataset([FileContents("long.csv", to_file_bytes(table))], Roles())
    assert to_labels(dataset.truth, *dataset.classes).tolist() == table.y_true.tolist()
    assert dataset.columns.get_values("n_visits").to_pylist() == table.n_visits.tolist()
    assert dataset.columns.get_values("dose").to_pylist()[-2:] == [0.5, 0.25]
    assert dataset.columns.get_line_numbers()[-1] == row_count + 1 + len(range(0, row_count, 7))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_plain_numbers_are_parsed_by_arrow(options):
    content = create_frame(y_true=TRUTH, y_score=SCORE).to_csv(index=False, **options).encode()
    table = delimited.read_delimited(lambda: iter([content]), "clean.csv", Roles())
    assert [column.stored_cells.dtype for column in table.columns] == [np.int8, np.float64]
