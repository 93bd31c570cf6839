import csv
import io
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgui.export.tables import encode_csv, format_latex_table, format_markdown_table, format_tsv
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Cell, Column, Row, Table, Whisker
from evalgui.views.core.chart import Matrix

ENGLISH, ARABIC = Localizer(), Localizer("ar", arabic_digits=True)


def build_test_table(localizer, label="cat", value=-1 / 3):
    columns = (
        Column("Class", "text"),
        Column("Value"),
        Column("", "whisker"),
        Column("CI", "interval"),
    )
    cells = (
        Cell(localizer.format_label(label)),
        Cell(localizer.format_number(value), value),
        Cell(whisker=Whisker(0.5)),
        Cell(localizer.format_interval(0.1, 2 / 3), (0.1, 2 / 3)),
    )
    return Table(columns, (Row(cells),))


def parse_delimited(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def test_tsv_has_headers_and_full_precision():
    assert parse_delimited(format_tsv(build_test_table(ENGLISH), ENGLISH), delimiter="\t") == [
        ["Class", "Value", "CI, low", "CI, high"],
        ["cat", repr(-1 / 3), "0.1", repr(2 / 3)],
    ]


def test_interval_row_becomes_low_and_high_columns():
    rows = (Cell("forest"), Cell("0.5", 0.5)), (Cell("CI"), Cell("0.4 – 0.6", (0.4, 0.6)))
    block = Table((Column("Model", "text"), Column("F1")), tuple(map(Row, rows)))
    assert parse_delimited(format_tsv(block, ENGLISH), delimiter="\t") == [
        ["Model", "F1", "CI, low", "CI, high"],
        ["forest", "0.5", "0.4", "0.6"],
    ]


def test_mean_and_standard_deviation_become_separate_columns():
    rows = (
        (Cell("a"), Cell("0.333 ± 0.014", 1 / 3, standard_deviation=1 / 70)),
        (Cell("b"), Cell("undefined")),
    )
    block = Table((Column("Model", "text"), Column("Folds", "interval")), tuple(map(Row, rows)))
    assert parse_delimited(format_tsv(block, ENGLISH), delimiter="\t") == [
        ["Model", "Folds, mean", "Folds, standard deviation"],
        ["a", repr(1 / 3), repr(1 / 70)],
        ["b", "undefined", ""],
    ]


def test_arabic_csv_has_bom_ascii_digits_and_no_bidi_controls():
    content = encode_csv(build_test_table(ARABIC, "قطة"), ARABIC)
    assert content.startswith(b"\xef\xbb\xbf")
    assert parse_delimited(content.decode("utf-8-sig"))[1] == [
        "قطة",
        repr(-1 / 3),
        "0.1",
        repr(2 / 3),
    ]


@pytest.mark.parametrize("label", ["=1+2", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_formula_prefix_in_label_is_escaped(label):
    assert (
        parse_delimited(encode_csv(build_test_table(ARABIC, label), ARABIC).decode("utf-8-sig"))[1][
            0
        ]
        == f"'{label}"
    )


@given(st.text('a,"\t\n\r ب', max_size=6), st.floats(allow_nan=False, allow_infinity=False))
def test_labels_and_numbers_round_trip(label, value):
    block = build_test_table(ENGLISH, label, value)
    for text, delimiter in (
        (format_tsv(block, ENGLISH), "\t"),
        (encode_csv(block, ENGLISH).decode(), ","),
    ):
        _, row = parse_delimited(text, delimiter=delimiter)
        assert (row[0], float(row[1])) == (label, value)


def test_matrix_includes_labels_and_totals():
    counts = np.array([[5.0, 1], [2, 1200]])
    totals = {"row_totals": counts.sum(1), "column_totals": counts.sum(0), "total": 1208.0}
    matrix = Matrix(
        "", "Actual", "Predicted", ("-1", "=x"), counts, counts, str, total_title="Total", **totals
    )
    assert parse_delimited(format_tsv(matrix, ENGLISH), delimiter="\t") == [
        ["Actual \\ Predicted", "-1", "'=x", "Total"],
        ["-1", "5", "1", "6"],
        ["'=x", "2", "1200", "1202"],
        ["Total", "7", "1201", "1208"],
    ]


def test_markdown_and_latex_escape_special_characters():
    block = build_test_table(ENGLISH, "a|b <b> 5%_x\\")
    assert format_markdown_table(block).splitlines() == [
        "| Class | Value | CI |",
        "| :-- | --: | --: |",
        r"| a\|b \<b\> 5%\_x\\ | −0.333 | \[0.100, 0.667\] |",
    ]
    assert format_latex_table(block).splitlines()[4] == (
        r"a\textbar{}b \textless{}b\textgreater{} 5\%\_x\textbackslash{}"
        r" & $-$0.333 & {[}0.100, 0.667] \\"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
def test_latex_compiles(tmp_path):
    tables = "\n\n".join(
        format_latex_table(build_test_table(ENGLISH, label))
        for label in ("[a]", "*", "#$%&_{}~^\\ ≈R²")
    )
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(preamble + tables + r"\end{document}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout
