"""Seeded prediction data and assertion helpers for the reader tests."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from evalgui.data.message import InputError
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer

ROW_COUNT = 60
_rng = np.random.default_rng(5)
TRUTH = (_rng.random(ROW_COUNT) < 0.4).astype(int)
SCORE = (1 / (1 + np.exp(-_rng.normal(2 * TRUTH - 1, 1.2)))).round(3)
SECOND_SCORE = (1 / (1 + np.exp(-_rng.normal(TRUTH - 0.5, 1.2)))).round(3)
PRED = (SCORE >= 0.5).astype(int)
CONFIDENCE = np.maximum(SCORE, 1 - SCORE).round(3)
AGE = _rng.integers(18, 90, ROW_COUNT)
IS_MEMBER = _rng.integers(2, size=ROW_COUNT)
"""A 0/1 feature that is independent of the truth."""
RANDOM_FRACTION = _rng.random(ROW_COUNT).round(3)
PRICE = _rng.uniform(500, 250_000, ROW_COUNT).round(2)
PREDICTED_PRICE = (PRICE * _rng.normal(1, 0.1, ROW_COUNT)).round(2)
CLASS_LABELS = np.array(["bird", "cat", "dog"])
TRUE_CODES = _rng.integers(3, size=ROW_COUNT)
"""The truth of the three-class task, as indexes into `CLASS_LABELS`."""
LOGITS = (_rng.normal(size=(ROW_COUNT, 3)) + 1.5 * np.eye(3)[TRUE_CODES]).round(3)
PROBABILITIES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
PREDICTED_CODES = LOGITS.argmax(axis=1)
IDS = np.arange(101, 101 + ROW_COUNT)
PERMUTATION = _rng.permutation(ROW_COUNT)


def to_labels(codes, *labels):
    return np.array(labels)[codes]


def create_frame(**columns):
    return pd.DataFrame(columns)


def to_file_bytes(content):
    """Return a dict or DataFrame as CSV, a string as UTF-8, and bytes unchanged."""
    if isinstance(content, dict):
        content = pd.DataFrame(content)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n")
    return content.encode() if isinstance(content, str) else content


def assert_datasets_equal(actual, expected):
    assert (actual.task, actual.classes, actual.positive_code) == (
        expected.task,
        expected.classes,
        expected.positive_code,
    )
    for name in ("truth", "weights", "counts", "groups"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))
    for actual_model, expected_model in zip(actual.models, expected.models, strict=True):
        for name in ("predicted", "scores", "confidence", "score_class", "has_probabilities"):
            np.testing.assert_array_equal(
                getattr(actual_model, name), getattr(expected_model, name)
            )


def get_positive_scores(dataset, model_index=0):
    model = dataset.models[model_index]
    if model.scores.ndim == 2:
        return model.scores[:, dataset.positive_code]
    return model.scores if model.score_class == dataset.positive_code else 1 - model.scores


def list_excluded_rows(dataset):
    """Return (reason key without "input.", line numbers) for each group of excluded rows."""
    return [
        (excluded.reason.key.removeprefix("input."), excluded.line_numbers.tolist())
        for excluded in dataset.excluded_rows
    ]


def format_error(error, language="en"):
    return strip_bidi_controls(Localizer(language).translate(error.message))


@contextmanager
def assert_input_error(*expected_texts):
    """Assert an `InputError` whose English message contains each of `expected_texts`.

    The message must also have an Arabic translation.
    """
    with pytest.raises(InputError) as error_info:
        yield error_info
    assert format_error(error_info.value, "ar")
    for expected_text in expected_texts:
        assert expected_text in format_error(error_info.value)
