"""Invalid input raises an `InputError` that states the cause, and no other exception."""

import gzip
import io
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgui.data.message import InputError
from evalgui.data.progress import Cancelled, use_progress_callback
from evalgui.data.roles import Roles, TableAxis
from evalgui.data.tasks import BINARY_TASK, TaskId
from evalgui.readers.formats import memory_limits, sources
from evalgui.readers.formats.sources import FileContents
from evalgui.readers.pipeline import read_dataset
from tests.readers.samples import (
    SCORE,
    TRUTH,
    assert_input_error,
    create_frame,
    format_error,
    to_file_bytes,
)
from tests.readers.test_file_formats import FILE_FACTORIES

TABLE = create_frame(y_true=TRUTH, y_score=SCORE)
PLAIN_CSV = to_file_bytes(TABLE).decode()


def create_oversized_xlsx():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["XFD1048576"] = "y_true", 1
    workbook.save(stream)
    return stream.getvalue()


INVALID_INPUTS = {
    "empty": (b"", ["empty"]),
    "blank": (" \n\n", ["empty"]),
    "header only": ("y_true,y_score\n", ["no rows"]),
    "noise": (np.random.default_rng(0).bytes(5000), ["not a table"]),
    "cut short": (PLAIN_CSV + "1", ["Line 62", "cut short"]),
    "extra cell": (PLAIN_CSV + "1,0,5\n0,0.2\n", ["Line 62", "1,0,5"]),
    "stray quote": (
        'y_true,y_score,note\n1,0.9,"big\n0,0.2,x\n1,0.7,y\n0,0.1,5" disk\n1,0.6,z\n',
        ["Line 2", "quotation"],
    ),
    "open quote": ('y_true,y_pred\na,a\nb,"b\na,b\nb,b\n', ["Line 3", "quotation"]),
    "text among scores": (PLAIN_CSV + "1,high\n", ["y_score", "high", "line 62"]),
    "text first": (PLAIN_CSV.replace("\n", "\n1,high\n", 1), ["y_score", "high", "line 2"]),
    "infinite": (PLAIN_CSV + "1,-inf\n", ["y_score", "-inf", "line 62"]),
    "huge": ("y_true,y_pred\n1.5,2\n2.5,1e300\n", ["y_pred", "line 3"]),
    "negative weight": ("y_true,y_pred,sample_weight\n1,1,2\n0,1,-0.5\n", ["-0.5", "line 3"]),
    "zero weights": ("y_true,y_pred,sample_weight\n1,1,0\n0,1,0\n", ["zero weight"]),
    "all missing": ("y_true,y_score\n1,\n0,\n", ["No row is left", "y_score"]),
    "uneven lists": (
        'label,probs\n0,"[0.5,0.5]"\n1,"[0.5,0.5]"\n1,"[0.2,0.3,0.5]"\n',
        ["probs", "line 4"],
    ),
    "cut gzip": (gzip.compress(PLAIN_CSV.encode())[:-20], ["damaged"]),
    "cut parquet": (TABLE.to_parquet()[:-30], ["damaged"]),
    "cut workbook": (create_oversized_xlsx()[:900], ["workbook"]),
    "vast sheet": (create_oversized_xlsx(), ["limit"]),
    "cut json": (TABLE.to_json(orient="records", lines=True)[:-9], ["JSON", "line 60"]),
    "deep json": ("[" * 100_000, ["nested", "limit"]),
    "json that is no table": (json.dumps([[1, 2], [3]]), ["no table"]),
    "too many classes": (
        "y_true,y_pred\n" + "".join(f"c{n},c{n}\n" for n in range(5001)),
        ["5,000"],
    ),
    "too many columns": ("x," * 20_001 + "\n" + "1," * 20_001, ["20,000"]),
    "two encodings": (
        (PLAIN_CSV + PLAIN_CSV[15:] * 800).encode() + "نعم,0.5\n".encode("cp1256"),
        ["--encoding"],
    ),
}
"""Maps each case name to the file content and the texts expected in the error message."""


@pytest.mark.parametrize("case_name", INVALID_INPUTS)
def test_invalid_input_is_rejected_with_cause(reader, case_name):
    content, expected_texts = INVALID_INPUTS[case_name]
    with assert_input_error(*expected_texts):
        reader(content)


def test_missing_file_and_directory_are_rejected(tmp_path):
    with assert_input_error("no file at", "absent.csv"):
        read_dataset([tmp_path / "absent.csv"])
    with assert_input_error("folder"):
        read_dataset([tmp_path])


def test_file_too_large_for_memory_is_rejected(reader, monkeypatch):
    monkeypatch.setattr(memory_limits, "get_memory_limit", lambda: 3 << 20)
    with assert_input_error("memory"):
        reader(gzip.compress(PLAIN_CSV.encode() + b"1,0.5\n" * 400_000))

    def raise_memory_error(*_):
        raise MemoryError

    monkeypatch.setattr(sources, "_read_text", raise_memory_error)
    with assert_input_error("a.csv", "memory"):
        reader(PLAIN_CSV)


def test_reading_reports_progress_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(sources, "_CHUNK_BYTES", 1000)
    fractions = []

    def on_progress(fraction):
        fractions.append(fraction or 0)
        if fractions[-1] > 0.5:
            raise Cancelled

    with use_progress_callback(on_progress), pytest.raises(Cancelled):
        read_dataset([FileContents("long.csv", (PLAIN_CSV + PLAIN_CSV[15:] * 40).encode())])
    assert len(set(fractions)) > 5 and max(fractions) < 0.6


def assert_valid_dataset_or_input_error(contents, roles):
    try:
        dataset = read_dataset(
            [FileContents(f"{index}.csv", content) for index, content in enumerate(contents)], roles
        )
    except InputError as error:
        assert format_error(error) and format_error(error, "ar")
        return
    assert dataset.row_count > 0 and (dataset.task is not BINARY_TASK or len(dataset.classes) == 2)
    assert len(dataset.columns.get_line_numbers()) == dataset.row_count
    for name in dataset.columns.column_names:
        assert len(dataset.columns.get_values(name)) == dataset.row_count
    for model in dataset.models:
        arrays = [
            array
            for array in (model.predicted, model.scores, model.confidence)
            if array is not None
        ]
        assert arrays and all(
            len(array) == dataset.row_count and np.isfinite(array).all() for array in arrays
        )


HEADER_NAMES = """y_true y_pred y_score label p_0 p_1 p_a p_b a b id fold n model sample_weight
confidence split probs actual predicted distribution TP none *"""
HEADER_STRATEGY = st.sampled_from([*HEADER_NAMES.split(), ""])
VALUE_POOLS_TEXT = """\
0 1|0 1 2|a b|a A b None|0.2 0.8 0.5 1|1:a 2:b|train test|a;b a b|0|3 14 -2.5 1e99
    |"[0.2,0.8]" "[1,0]" "[0,1]" """
VALUE_POOLS = [pool.split() for pool in VALUE_POOLS_TEXT.split("|")]
UNUSUAL_CELL_STRATEGY = st.sampled_from(
    ["", " ", "NA", "inf", "1e400", '"', "١", "5%", "1,5", "[", "[]", "total", "\n", "-", "9" * 25]
)


@st.composite
def generate_csv(draw):
    headers = draw(st.lists(HEADER_STRATEGY, min_size=1, max_size=5))
    column_strategies = [st.sampled_from(draw(st.sampled_from(VALUE_POOLS))) for _ in headers]
    rows = [list(row) for row in draw(st.lists(st.tuples(*column_strategies), max_size=8))]
    for row in rows[: draw(st.integers(0, 2))]:
        row[draw(st.integers(0, len(row) - 1))] = draw(UNUSUAL_CELL_STRATEGY)
    return "\n".join(map(",".join, [headers, *rows])).encode()


LABEL_STRATEGY = st.sampled_from(["0", "1", "a", "b", ""])
ROLES_STRATEGY = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(
            ["truth", "id", "fold", "group", "weight", "count", "model_column"], HEADER_STRATEGY
        ),
        **dict.fromkeys(["pred", "score"], st.tuples(HEADER_STRATEGY | st.just("p_*"))),
        **dict.fromkeys(["positive", "score_of", "one_label"], LABEL_STRATEGY),
        **dict.fromkeys(["confidence", "match_case", "na_is_class", "pool"], st.booleans()),
        **dict.fromkeys(
            ["score_classes", "class_order"], st.tuples(LABEL_STRATEGY, LABEL_STRATEGY)
        ),
        "merge": st.tuples(st.tuples(LABEL_STRATEGY, LABEL_STRATEGY)),
        "where": st.tuples(st.tuples(HEADER_STRATEGY, LABEL_STRATEGY)),
        "task": st.sampled_from(TaskId),
        "truth_in": st.sampled_from(TableAxis),
    },
)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(generate_csv(), min_size=1, max_size=2), ROLES_STRATEGY, st.integers(0, 3))
def test_random_table_gives_dataset_or_input_error(contents, role_values, role_count):
    assert_valid_dataset_or_input_error(
        contents, Roles(**dict(list(role_values.items())[:role_count]))
    )


VALID_CONTENTS = [
    to_file_bytes(FILE_FACTORIES[variant]())
    for variant in ("title", "utf-16", "gzip", "xlsx", "parquet", "json lines", "json split")
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(VALID_CONTENTS), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=12))
def test_corrupted_file_gives_dataset_or_input_error(
    content, relative_offset, deleted_count, inserted_bytes
):
    offset = int(relative_offset * len(content))
    assert_valid_dataset_or_input_error(
        [content[:offset] + inserted_bytes + content[offset + deleted_count :]], Roles()
    )


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_workbook_with_missing_bytes_is_reported_as_damaged(is_on_disk, tmp_path):
    # A deletion before the central directory makes the first member's offset negative.
    content = to_file_bytes(FILE_FACTORIES["xlsx"]())
    for offset in range(10, len(content) // 2, 97):
        damaged = content[:offset] + content[offset + 2000 :]
        (tmp_path / "a.xlsx").write_bytes(damaged)
        with pytest.raises(InputError, match="broken_workbook"):
            read_dataset([tmp_path / "a.xlsx" if is_on_disk else FileContents("a.xlsx", damaged)])
