"""Serializes calibration, residuals, slices and weak slices."""

from collections.abc import Iterator

from evalgui.analysis.calibration import compute_reliability_bins
from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.partitions.column_partition import format_slice_number
from evalgui.analysis.partitions.slice_comparison import (
    SliceComparison,
    partition_outcomes,
    resolve_slice_columns,
    tabulate_slices,
)
from evalgui.analysis.partitions.weak_slices import WeakSlice, find_weak_slices
from evalgui.analysis.residuals import (
    RANGE_METRIC_IDS,
    estimate_residual_quantiles,
    find_largest_errors,
)
from evalgui.data.message import Message
from evalgui.export.json_encoding import JsonRecord, to_json_number
from evalgui.export.records.estimates import (
    serialize_estimate,
    serialize_estimates,
    serialize_messages,
)
from evalgui.metrics.calibration import ECE
from evalgui.metrics.outcomes import Outcomes
from evalgui.text.localizer import Localizer


def serialize_diagnostics(
    evaluation: Evaluation, model_index: int, localizer: Localizer
) -> JsonRecord:
    """Return the entries of the model's calibration, residuals and slices that apply."""
    record = _serialize_calibration(evaluation, evaluation.get_outcomes(model_index), localizer)
    if evaluation.task.has_residuals and evaluation.settings.metrics is None:
        record["residuals"] = _serialize_residuals(evaluation, model_index, localizer)
        metrics = [evaluation.get_metric(metric_id) for metric_id in (*RANGE_METRIC_IDS, "rmse")]
        ranges = tabulate_slices(evaluation, model_index, None, metrics)
        record["error_by_range"] = [_serialize_slice_metrics(row, localizer) for row in ranges]
    if columns := resolve_slice_columns(evaluation):
        record["slices"] = [
            entry
            for column in columns
            for entry in _iter_slice_records(evaluation, model_index, column, localizer)
        ]
    if evaluation.settings.find_slices:
        record["weak_slices"] = _serialize_weak_slices(evaluation, model_index, localizer)
    return record


def _serialize_calibration(
    evaluation: Evaluation, outcomes: Outcomes, localizer: Localizer
) -> JsonRecord:
    """Return the reliability bins, or an empty record unless ECE is selected and has its input."""
    if all(metric.id != ECE.id for metric in evaluation.metrics) or ECE.get_missing_input(outcomes):
        return {}
    bins = [
        {
            "from": reliability_bin.low,
            "to": reliability_bin.high,
            "cases": reliability_bin.case_count,
            "mean_probability": reliability_bin.mean_probability,
            "observed": serialize_estimate(localizer, reliability_bin.observed_frequency),
        }
        for reliability_bin in compute_reliability_bins(evaluation, outcomes) or ()
    ]
    return {
        "calibration": {
            "of": "positive_class" if evaluation.task.has_positive_class else "top_label",
            "binning": "equal_count" if evaluation.settings.equal_count_bins else "equal_width",
            "bins": bins,
        }
    }


def _serialize_residuals(
    evaluation: Evaluation, model_index: int, localizer: Localizer
) -> JsonRecord:
    """Return aggregate statistics only, because the extreme residuals expose individual rows."""
    outcomes = evaluation.get_outcomes(model_index)
    largest_errors = find_largest_errors(outcomes)
    level = evaluation.settings.intervals.level if evaluation.has_intervals else None
    quantiles = estimate_residual_quantiles(outcomes, level)
    return {
        "quantiles": {
            str(probability): serialize_estimate(localizer, estimate)
            for probability, estimate in quantiles.items()
        },
        "largest": {
            "rows": len(largest_errors.row_indexes),
            "share_of_squared_error": to_json_number(largest_errors.squared_error_fraction),
            **serialize_messages(localizer, no_interval=Message("errors.share_no_interval")),
        },
    }


def _iter_slice_records(
    evaluation: Evaluation, model_index: int, column: str, localizer: Localizer
) -> Iterator[JsonRecord]:
    headline_metrics = evaluation.select_headline_metrics(
        evaluation.list_model_metrics(model_index)
    )
    rows = tabulate_slices(evaluation, model_index, column, evaluation.metrics, headline_metrics)
    partitioned = partition_outcomes(evaluation, model_index, column)
    assert partitioned is not None
    for row, outcomes in zip(rows, partitioned.slice_outcomes, strict=True):
        yield _serialize_slice_metrics(row, localizer) | _serialize_calibration(
            evaluation, outcomes, localizer
        )


def _serialize_slice_metrics(
    comparisons: dict[str, SliceComparison], localizer: Localizer
) -> JsonRecord:
    def serialize_complement(comparison: SliceComparison) -> JsonRecord:
        estimates = {"rest": comparison.complement_estimate, "difference": comparison.difference}
        return serialize_estimates(
            localizer, {key: value for key, value in estimates.items() if value}
        )

    return _serialize_slice(next(iter(comparisons.values()))) | {
        "metrics": {
            metric_id: serialize_estimate(localizer, comparison.estimate)
            for metric_id, comparison in comparisons.items()
        },
        "against_rest": {
            metric_id: serialize_complement(comparison)
            for metric_id, comparison in comparisons.items()
            if comparison.complement_estimate
        },
    }


def _serialize_weak_slices(
    evaluation: Evaluation, model_index: int, localizer: Localizer
) -> JsonRecord:
    def serialize_weak_slice(weak_slice: WeakSlice) -> JsonRecord:
        complement = weak_slice.comparison.complement_estimate
        return _serialize_slice(weak_slice.comparison) | {
            "metric": weak_slice.metric.id,
            "slice": serialize_estimate(localizer, weak_slice.comparison.estimate),
            "rest": complement and serialize_estimate(localizer, complement),
            "p_adjusted": weak_slice.p_adjusted,
        }

    result = find_weak_slices(evaluation, model_index)
    assert result is not None
    return {
        "columns": result.column_count,
        "slices": result.slice_count,
        "tests": result.test_count,
        "found": [serialize_weak_slice(weak_slice) for weak_slice in result.weak_slices],
        "more": result.unlisted_count,
    }


def _serialize_slice(comparison: SliceComparison) -> JsonRecord:
    """Return the column, value and size of the slice."""
    data_slice = comparison.data_slice
    record: JsonRecord = {"column": data_slice.column, "value": None, "kind": data_slice.kind}
    if data_slice.kind == "value":
        record["value"] = data_slice.value
    elif data_slice.kind == "other":
        record["values"] = data_slice.pooled_value_count
    elif data_slice.kind == "range":
        record["value"] = (
            f"[{format_slice_number(data_slice.low)}, {format_slice_number(data_slice.high)})"
        )
        record |= {"from": to_json_number(data_slice.low), "below": to_json_number(data_slice.high)}
    return record | {"rows": comparison.row_count, "cases": comparison.case_count}
