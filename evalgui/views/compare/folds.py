"""Metric values per cross-validation fold, as a table and a strip plot."""

import math
from collections.abc import Callable

import numpy as np

from evalgui.analysis.comparison.differences import compute_pooled_value
from evalgui.analysis.partitions.folds import (
    MAX_FOLDS,
    FoldSummary,
    compute_fold_summary,
    has_folds,
)
from evalgui.data.dataset import Dataset
from evalgui.metrics.definition import Metric
from evalgui.text.localizer import Localizer
from evalgui.views.compare.common import list_headline_metrics
from evalgui.views.core.blocks import Block, Cell, Column, Note, Row, Table
from evalgui.views.core.cells import build_pending_note, format_metric_name
from evalgui.views.core.chart import Axis, Chart, Layer, Points, Whiskers
from evalgui.views.core.view import ReportSection, View, ViewContext

_MAX_DISPLAYED_FOLDS = 100


def get_fold_labels(context: ViewContext) -> tuple[str, ...]:
    folds = context.evaluation.dataset.folds
    assert folds is not None
    return folds.labels


def _build_number_cell(
    localizer: Localizer, metric: Metric, value: float | None, is_bold: bool
) -> Cell:
    if value is None or math.isnan(value):
        return Cell(
            localizer.translate("undefined.word"),
            tooltip=localizer.translate(f"undefined.{metric.undefined_key}"),
            tone="muted",
        )
    return Cell(localizer.format_number(value), value, is_bold=is_bold)


def _build_undefined_fold_notes(
    localizer: Localizer, summaries: dict[Metric, FoldSummary]
) -> list[Block]:
    return [
        Note(
            localizer.translate(
                "compare.fold_footnote",
                metric=format_metric_name(localizer, metric),
                left_out=localizer.translate("compare.folds_left_out", n=summary.undefined_count),
                reason=localizer.translate(f"undefined.{metric.undefined_key}"),
            ),
            "muted",
        )
        for metric, summary in summaries.items()
        if summary.undefined_count
    ]


def _build_fold_table_view(context: ViewContext) -> list[Block]:
    localizer, evaluation, labels = context.localizer, context.evaluation, get_fold_labels(context)
    if not has_folds(evaluation.dataset):
        return [
            Note(
                localizer.translate("compare.unusable_folds", most=MAX_FOLDS, folds=len(labels)),
                "muted",
            )
        ]
    optional_summaries = {
        metric: compute_fold_summary(evaluation, context.model_index, metric)
        for metric in list_headline_metrics(context)
    }
    summaries = {
        metric: summary for metric, summary in optional_summaries.items() if summary is not None
    }
    if not summaries or context.is_incomplete:
        return [build_pending_note(context)] if context.is_incomplete else []

    def build_row(label: str, values: list[float | None], is_bold: bool = False) -> Row:
        value_cells = (
            _build_number_cell(localizer, metric, value, is_bold)
            for metric, value in zip(summaries, values, strict=True)
        )
        return Row((Cell(label, is_bold=is_bold), *value_cells))

    displayed_labels = labels if context.is_report else labels[:_MAX_DISPLAYED_FOLDS]
    pooled_values = [
        compute_pooled_value(evaluation, context.model_index, metric) for metric in summaries
    ]
    rows = [
        build_row(localizer.translate("compare.pooled"), [*pooled_values], True),
        build_row(
            localizer.translate("compare.mean"),
            [summary.mean for summary in summaries.values()],
            True,
        ),
        build_row(
            localizer.translate("compare.sd"), [summary.sd for summary in summaries.values()], True
        ),
        *(
            build_row(
                localizer.format_label(label),
                [float(summary.values[fold_index]) for summary in summaries.values()],
            )
            for fold_index, label in enumerate(displayed_labels)
        ),
    ]
    columns = (
        Column(localizer.translate("compare.fold"), "text"),
        *(Column(format_metric_name(localizer, metric)) for metric in summaries),
    )
    notes = _build_undefined_fold_notes(localizer, summaries)
    if len(displayed_labels) < len(labels):
        notes.append(
            Note(
                localizer.translate(
                    "compare.first_folds", shown=len(displayed_labels), all=len(labels)
                ),
                "muted",
            )
        )
    title = (
        context.format_model_name(context.model_index) if len(evaluation.model_indexes) > 1 else ""
    )
    return [Table(columns, tuple(rows), "" if context.is_report else title), *notes]


def _create_tooltip_formatter(context: ViewContext, summary: FoldSummary) -> Callable[[int], str]:
    localizer, labels = context.localizer, get_fold_labels(context)
    fold_indexes = np.flatnonzero(~np.isnan(summary.values))
    return lambda point_index: localizer.translate(
        "compare.fold_point",
        fold=labels[fold_indexes[point_index]],
        value=summary.values[fold_indexes[point_index]],
    )


def _build_strip_layers(
    context: ViewContext, summary: FoldSummary, model_index: int, show_legend_label: bool
) -> list[Layer]:
    localizer = context.localizer
    values = summary.defined_values
    mean_position = np.array([model_index + 0.22])
    if summary.mean is None:
        return []
    # Offset the points so that folds with equal values do not overlap.
    point_positions = model_index - 0.08 + np.linspace(-0.14, 0.14, len(values))
    layers: list[Layer] = [
        Points(
            values,
            point_positions,
            model_index,
            format_tooltip=_create_tooltip_formatter(context, summary),
        )
    ]
    mean = np.array([summary.mean])
    label = localizer.translate("compare.mean_and_sd") if show_legend_label else ""
    if summary.sd is not None:
        layers.append(
            Whiskers(mean_position, mean - summary.sd, mean + summary.sd, "text", "", True)
        )
    return [*layers, Points(mean, mean_position, "text", label, symbol="square")]


def _build_fold_plot_view(context: ViewContext) -> list[Block]:
    localizer = context.localizer
    evaluation = context.evaluation
    metric = context.evaluation.primary_metric
    summaries = {
        model_index: compute_fold_summary(evaluation, model_index, metric)
        for model_index in evaluation.model_indexes
    }
    if context.is_incomplete:
        return [build_pending_note(context)]
    layers: list[Layer] = []
    for model_index, summary in summaries.items():
        layers += (
            []
            if summary is None
            else _build_strip_layers(context, summary, model_index, not layers)
        )
    sparsest_summary = max(
        filter(None, summaries.values()), key=lambda summary: summary.undefined_count, default=None
    )
    notes = _build_undefined_fold_notes(
        localizer, {metric: sparsest_summary} if sparsest_summary else {}
    )
    if not layers:
        return notes
    x_axis = Axis(
        localizer.translate("compare.in_each_fold", metric=format_metric_name(localizer, metric))
    )
    y_axis = Axis(
        categories=tuple(
            context.format_model_name(model_index) for model_index in evaluation.model_indexes
        )
    )
    return [Chart("", x_axis, y_axis, tuple(layers), min_height=90 + 24 * len(summaries)), *notes]


def _has_fold_column(dataset: Dataset) -> bool:
    return dataset.folds is not None


FOLD_TABLE_VIEW = View(
    "fold_table",
    "compare.fold_table",
    _build_fold_table_view,
    _has_fold_column,
    report_section=ReportSection(lambda scope: scope.is_workbook),
)
FOLD_PLOT_VIEW = View(
    "fold_plot", "compare.fold_plot", _build_fold_plot_view, has_folds, is_per_model=False
)
