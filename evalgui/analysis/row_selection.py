"""Row selections, and the rows that they match with the worst errors first."""

from dataclasses import dataclass

import numpy as np

from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.partitions.column_partition import compute_slice_mask
from evalgui.analysis.partitions.partition import Slice
from evalgui.data.arrays import Array, Floats, Integers, Mask
from evalgui.data.dataset import Dataset
from evalgui.data.progress import report_progress
from evalgui.metrics.calibration import get_forecasts
from evalgui.metrics.outcomes import Outcomes


@dataclass(frozen=True)
class ErrorSelection:
    """All misclassified rows; in a regression, all rows with a nonzero residual."""


@dataclass(frozen=True)
class AllRowsSelection:
    pass


@dataclass(frozen=True)
class MatrixCellSelection:
    """Uses the dataset's class codes, so it stays valid if the positive class changes."""

    actual: int
    predicted: int


@dataclass(frozen=True)
class RangeSelection:
    """Closed ranges (name, low, high), where name is "truth", "predicted" or "residual"."""

    ranges: tuple[tuple[str, float, float], ...]


@dataclass(frozen=True)
class ProbabilityBinSelection:
    """Probabilities in (low, high]. The first bin also includes 0."""

    low: float
    high: float
    is_first: bool
    data_slice: Slice | None = None


RowSelection = (
    ErrorSelection
    | AllRowsSelection
    | MatrixCellSelection
    | RangeSelection
    | ProbabilityBinSelection
    | Slice
)


def find_selected_rows(
    evaluation: Evaluation, model_index: int, selection: RowSelection
) -> Integers:
    """Return the indexes of the rows that match `selection`, in display order.

    Errors come first, by descending confidence, then correct rows by ascending confidence.
    Regression rows are sorted by descending absolute error.
    """
    outcomes = evaluation.get_outcomes(model_index)
    threshold = evaluation.get_threshold(model_index)
    mask = _compute_selection_mask(evaluation, outcomes, threshold, selection)
    report_progress()
    if outcomes.task.has_residuals:
        row_indexes = np.flatnonzero(mask)
        return row_indexes[sort_indexes_stably(-np.abs(outcomes.residuals[row_indexes]))]
    is_error = _compute_error_mask(outcomes, threshold)
    sorted_blocks = []
    for row_indexes in np.flatnonzero(mask & is_error), np.flatnonzero(mask & ~is_error):
        margins = _compute_margins(outcomes, threshold, row_indexes)
        sorted_blocks.append(
            row_indexes if margins is None else row_indexes[sort_indexes_stably(margins)]
        )
        report_progress()
    return np.concatenate(sorted_blocks)


def sort_indexes_stably(keys: Array) -> Integers:
    """Return a stable argsort of `keys`.

    For keys over 2 bytes, two unstable sorts are about 3 times as fast as NumPy's stable sort.
    """
    if keys.itemsize <= 2:
        return np.argsort(keys, kind="stable")
    order = np.argsort(keys)
    sorted_keys = keys[order]
    is_run_start = sorted_keys[1:] != sorted_keys[:-1]
    if is_run_start.all():
        return order
    report_progress()
    # Cast first: `cumsum` holds the GIL if it has to convert the mask itself.
    order[1:] += np.cumsum(is_run_start.astype(np.int64)) << 32
    order.sort()
    return order & 0xFFFFFFFF


def _compute_error_mask(outcomes: Outcomes, threshold: float | None) -> Mask:
    if outcomes.task.has_residuals:
        return np.asarray(outcomes.residuals != 0)
    return np.asarray(outcomes.predict_labels(threshold) != outcomes.truth)


def _compute_selection_mask(
    evaluation: Evaluation, outcomes: Outcomes, threshold: float | None, selection: RowSelection
) -> Mask:
    mask = np.ones(len(outcomes), dtype=bool)
    match selection:
        case ErrorSelection():
            mask = _compute_error_mask(outcomes, threshold)
        case Slice():
            mask = compute_slice_mask(evaluation.dataset, selection)
        case MatrixCellSelection(actual, predicted):
            mask &= outcomes.truth == evaluation.class_codes.index(actual)
            mask &= outcomes.predict_labels(threshold) == evaluation.class_codes.index(predicted)
        case RangeSelection(ranges):
            for name, low, high in ranges:
                values = getattr(outcomes, "residuals" if name == "residual" else name)
                mask &= (values >= low) & (values <= high)
        case ProbabilityBinSelection(low, high, is_first, data_slice):
            if not outcomes.has_probabilities and outcomes.confidence is None:
                return ~mask
            probabilities = get_forecasts(outcomes)[0]
            mask &= ((probabilities > low) | is_first) & (probabilities <= high)
            if data_slice is not None:
                mask &= compute_slice_mask(evaluation.dataset, data_slice)
    return mask


def get_prediction_scores(outcomes: Outcomes, row_indexes: Integers) -> Floats | None:
    """Return the positive class's score, or the predicted class's if multi-class; else None.

    `outcomes.confidence` takes precedence if it is set.
    """
    if outcomes.confidence is not None:
        return outcomes.confidence[row_indexes]
    if not outcomes.has_scores:
        return None
    if outcomes.task.has_positive_class:
        return outcomes.scores[row_indexes]
    return np.asarray(outcomes.scores[row_indexes, outcomes.predict_labels(None)[row_indexes]])


def _compute_margins(
    outcomes: Outcomes, threshold: float | None, row_indexes: Integers
) -> Floats | None:
    """Return the classification margins, lowest for confident errors; None without scores."""
    scores = get_prediction_scores(outcomes, row_indexes)
    if scores is None:
        return None
    if outcomes.task.uses_one_vs_rest or outcomes.confidence is not None:
        return np.where(
            outcomes.predict_labels(None)[row_indexes] == outcomes.truth[row_indexes],
            scores,
            -scores,
        )
    if outcomes.has_probabilities:
        decision_boundary = 0.5
    else:
        decision_boundary = float(np.median(outcomes.scores)) if threshold is None else threshold
    with np.errstate(invalid="ignore"):
        return np.where(
            outcomes.is_positive[row_indexes],
            scores - decision_boundary,
            decision_boundary - scores,
        )


def get_line_numbers(dataset: Dataset, row_indexes: Integers) -> Integers:
    """Return the source line number of each row, or its 1-based index for array input."""
    if dataset.columns is None:
        return np.asarray(row_indexes + 1)
    return dataset.cache.get_or_compute("source line numbers", dataset.columns.get_line_numbers)[
        row_indexes
    ]
