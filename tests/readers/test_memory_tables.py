"""Tests reading from DataFrames and arrays."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evalgui.data.roles import DecimalMark, Roles
from evalgui.data.tasks import TaskId
from evalgui.readers.pipeline import read_arrays, read_dataset
from tests.readers.samples import (
    CLASS_LABELS,
    PRED,
    PROBABILITIES,
    SCORE,
    SECOND_SCORE,
    TRUE_CODES,
    TRUTH,
    assert_datasets_equal,
    assert_input_error,
    create_frame,
    list_excluded_rows,
    to_file_bytes,
    to_labels,
)


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "float32", "Int64", "object", "str", "category", "int64[pyarrow]"]
)
def test_frame_of_any_dtype_matches_its_csv(reader, dtype):
    table = create_frame(y_true=TRUTH, y_pred=PRED, y_score=SCORE, when=pd.Timestamp("2024-05-01"))
    assert_datasets_equal(
        read_dataset([table.astype({"y_true": dtype, "y_pred": dtype})]), reader(table)
    )


def test_frame_with_missing_and_mixed_values_is_read():
    table = create_frame(y_true=pd.array([True, None, False, True]), y_pred=[1, "0", 0.0, None])
    dataset = read_dataset([table])
    assert dataset.classes == ("False", "True")
    assert list_excluded_rows(dataset) == [("missing_in", [2]), ("missing_in", [4])]


def test_arrays_lists_and_series_are_accepted():
    for truth in (
        to_labels(TRUTH, "no", "yes"),
        pd.Series(TRUTH == 1),
        TRUTH.tolist(),
        TRUTH[:, None],
    ):
        dataset = read_arrays(truth=truth, score=SCORE, weight=SECOND_SCORE)
        assert (dataset.truth == dataset.positive_code).tolist() == (TRUTH == 1).tolist()
        assert dataset.weights.tolist() == SECOND_SCORE.tolist()


def test_score_matrix_uses_column_names_or_sorted_class_order():
    labeled_frame = pd.DataFrame(PROBABILITIES, columns=CLASS_LABELS).iloc[:, ::-1]
    for score in (PROBABILITIES, labeled_frame, pd.DataFrame(PROBABILITIES), list(PROBABILITIES)):
        np.testing.assert_array_equal(
            read_arrays(truth=CLASS_LABELS[TRUE_CODES], score=score).models[0].scores, PROBABILITIES
        )


def test_dict_keys_become_model_names():
    dataset = read_arrays(
        Roles(), truth=TRUTH, pred={"a": PRED}, score={"a": SCORE, "truth": SECOND_SCORE}
    )
    assert [(model.name, model.predicted is not None) for model in dataset.models] == [
        ("a", True),
        ("truth", False),
    ]
    assert read_arrays(truth=TRUTH, score={"run 0": SCORE}).models[0].score_class == 1


def test_invalid_arrays_are_rejected():
    with assert_input_error("truth: 60", "score: 59"):
        read_arrays(truth=TRUTH, score=SCORE[1:])
    with assert_input_error("shape"):
        read_arrays(truth=TRUTH, score=np.zeros((60, 2, 2)))
    with assert_input_error("no rows"):
        read_arrays(truth=[], score=[])


def test_pyarrow_and_pandas_are_imported_lazily(tmp_path):
    (tmp_path / "a.csv").write_bytes(
        to_file_bytes({"y_true": to_labels(TRUTH, "no", "yes"), "y_score": SCORE})
    )
    script = (
        "import sys; from evalgui.readers.pipeline import *\n"
        "read_arrays(truth=[0, 1], score=[0.2, 0.7]); assert 'pyarrow' not in sys.modules\n"
        "read_dataset(['a.csv']).columns.get_values('y_true'); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("source_kind", ["frame", "mapping", "arrow", "parquet", "json", "csv"])
@pytest.mark.parametrize(("decimal", "scale"), [(DecimalMark.COMMA, 1), (DecimalMark.POINT, 1000)])
def test_decimal_option_applies_to_every_source(source_kind, decimal, scale, tmp_path):
    frame = pd.DataFrame(
        {"y_true": ["1,250", "2,500", "3,125"], "y_pred": ["1,500", "2,250", "3,000"]}
    )
    frame.to_parquet(tmp_path / "parquet")
    frame.to_json(tmp_path / "json", orient="records")
    frame.to_csv(tmp_path / "csv", sep=";", index=False)
    in_memory = {"frame": frame, "mapping": frame.to_dict("list"), "arrow": pa.table(frame)}
    source = in_memory.get(source_kind, tmp_path / source_kind)
    dataset = read_dataset([source], Roles(task=TaskId.REGRESSION, decimal=decimal))
    assert dataset.truth.tolist() == [1.25 * scale, 2.5 * scale, 3.125 * scale]
