"""Generates prediction tables of common shapes and writes them in each input format."""

import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

TableFactory = Callable[[int], pd.DataFrame]


def _generate_noise(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=shape)


def _generate_codes(seed: int, code_count: int, row_count: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(code_count, size=row_count)


def _generate_scores(truth: np.ndarray, seed: int) -> np.ndarray:
    return 1 / (1 + np.exp(1.6 - 2.2 * truth - 1.5 * _generate_noise(seed, len(truth))))


def generate_binary(row_count: int, prevalence: float = 0.3) -> pd.DataFrame:
    truth = (np.random.default_rng(0).random(row_count) < prevalence).astype(np.int64)
    return pd.DataFrame({"y_true": truth, "y_score": _generate_scores(truth, 1)})


def generate_regression(row_count: int) -> pd.DataFrame:
    truth = np.exp(4 + _generate_noise(0, row_count) / 2)
    return pd.DataFrame(
        {"y_true": truth, "y_pred": truth * np.exp(_generate_noise(1, row_count) / 8)}
    )


def generate_models(row_count: int, model_count: int) -> pd.DataFrame:
    truth = generate_binary(row_count).y_true.to_numpy()
    return pd.DataFrame(
        {"y_true": truth}
        | {
            f"y_score_model_{chr(97 + index)}": _generate_scores(truth, index + 1)
            for index in range(model_count)
        }
    )


def generate_class_scores(row_count: int, class_count: int = 10) -> pd.DataFrame:
    truth = _generate_codes(0, class_count, row_count)
    logits = _generate_noise(1, row_count, class_count)
    logits[np.arange(row_count), truth] += 2.5
    odds = np.exp(2 * logits)
    probabilities = (odds / odds.sum(axis=1, keepdims=True)).clip(1e-6).round(6)
    return pd.DataFrame(probabilities, columns=[f"p_{code}" for code in range(class_count)]).assign(
        y_true=truth
    )


def generate_class_labels(row_count: int, class_count: int = 1000) -> pd.DataFrame:
    truth = _generate_codes(0, class_count, row_count)
    labels = np.array([f"species {index}" for index in range(class_count)])
    predicted = np.where(
        _generate_codes(1, 5, row_count) > 0, truth, _generate_codes(2, class_count, row_count)
    )
    return pd.DataFrame({"y_true": labels[truth], "y_pred": labels[predicted]})


def generate_text_labels(row_count: int) -> pd.DataFrame:
    frame = generate_binary(row_count)
    return frame.assign(y_true=np.array(["سليم", "مريض"])[frame.y_true])


def generate_with_slices(row_count: int) -> pd.DataFrame:
    """Return two models with an `id` column and the slice columns `site` and `age`."""
    sites = np.array(["north", "south", "east", "west"])[_generate_codes(5, 4, row_count)]
    return generate_models(row_count, 2).assign(
        id=np.arange(row_count), site=sites, age=18 + _generate_codes(6, 70, row_count)
    )


def generate_wide(row_count: int, feature_count: int = 500) -> pd.DataFrame:
    features = pd.DataFrame(_generate_noise(3, row_count, feature_count).round(3)).add_prefix("x")
    return pd.concat([features, generate_binary(row_count)], axis=1)


FACTORIES_BY_SHAPE: dict[str, TableFactory] = {
    "binary": generate_binary,
    "ties": lambda row_count: generate_binary(row_count).round(2),
    "rare": lambda row_count: generate_binary(row_count, 0.001),
    "sorted": lambda row_count: generate_binary(row_count).sort_values("y_score"),
    "text": generate_text_labels,
    "weights": lambda row_count: generate_binary(row_count).assign(
        sample_weight=np.exp(_generate_noise(2, row_count))
    ),
    "folds": lambda row_count: generate_models(row_count, 2).assign(
        fold=_generate_codes(4, 10, row_count)
    ),
    "groups": lambda row_count: generate_binary(row_count).assign(
        patient=_generate_codes(4, max(row_count // 5, 1), row_count)
    ),
    "regression": generate_regression,
    "class-scores": generate_class_scores,
    "class-labels": generate_class_labels,
    "models": lambda row_count: generate_models(row_count, 20),
    "annotated": generate_with_slices,
    "wide": generate_wide,
    "truth": lambda row_count: generate_with_slices(row_count)[["id", "y_true"]],
    "submission": lambda row_count: (
        generate_binary(row_count)[["y_score"]]
        .assign(id=np.arange(row_count))
        .sample(frac=1, random_state=0)
    ),
}


def _serialize_csv(frame: pd.DataFrame) -> bytes:
    sink = pa.BufferOutputStream()
    write_options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), sink, write_options)
    return bytes(sink.getvalue())


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda frame, path: path.write_bytes(_serialize_csv(frame)),
    "1256.csv": lambda frame, path: path.write_bytes(
        _serialize_csv(frame).decode().encode("cp1256")
    ),
    "comma.csv": lambda frame, path: path.write_bytes(
        _serialize_csv(frame).replace(b",", b";").replace(b".", b",")
    ),
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(_serialize_csv(frame), 1)),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
}


def ensure_input_file(
    data_directory: Path, shape: str, row_count: int, file_format: str = "csv"
) -> Path:
    """Return the path of the table of `shape` and `row_count`, writing it if it does not exist."""
    path = data_directory / f"{shape}-{row_count}.{file_format}"
    if not path.exists():
        _WRITERS[file_format](FACTORIES_BY_SHAPE[shape](row_count), path)
    return path
