"""Residual diagnostics: residual plot, Q-Q plot, error by target range and largest errors."""

import math

import numpy as np

from evalgui.analysis.partitions.slice_comparison import (
    SliceComparison,
    tabulate_slices,
)
from evalgui.analysis.residuals import (
    RANGE_METRIC_IDS,
    compute_qq_plot_data,
    find_largest_errors,
)
from evalgui.analysis.row_selection import ErrorSelection, get_line_numbers
from evalgui.data.results import Estimate
from evalgui.views.core.blocks import Block, Cell, Column, Note, Row, Table
from evalgui.views.core.cells import (
    build_pending_note,
    create_count_cell,
    create_optional_interval_cells,
    create_optional_interval_columns,
    create_value_cell,
    format_metric_name,
)
from evalgui.views.core.chart import Axis, Chart, Line, Points
from evalgui.views.core.state import create_glossary_action
from evalgui.views.core.view import View, ViewContext, has_residuals
from evalgui.views.diagnose.contrast import build_size_column, build_slice_row, build_whisker_cells
from evalgui.views.diagnose.names import format_slice_value
from evalgui.views.shared import regression_charts as plots
from evalgui.views.shared.row_selection import create_row_selection_action, select_value_range

_WHISKER_COLUMN_INDEX = 3


def _build_qq_chart(context: ViewContext) -> Chart:
    localizer, qq_data = context.localizer, compute_qq_plot_data(context.outcomes)
    end_indexes = [0, -1]
    layers = (
        Line(
            qq_data.normal_quantiles[end_indexes],
            qq_data.reference_line[end_indexes],
            "muted",
            localizer.translate("errors.normal"),
            "dashed",
        ),
        Points(
            qq_data.normal_quantiles, qq_data.residual_quantiles, context.model_index, size="small"
        ),
    )
    return Chart(
        localizer.translate("errors.qq"),
        Axis(localizer.translate("errors.normal_quantile")),
        Axis(localizer.translate("rows.residual")),
        layers,
        on_range=lambda state, _, y_range: select_value_range(state, "residual", y_range),
    )


def _build_residuals_view(context: ViewContext) -> list[Block]:
    return [
        plots.build_residual_chart(context),
        Note(context.localizer.translate("errors.draw_a_box"), "muted"),
    ]


def _build_error_distribution_view(context: ViewContext) -> list[Block]:
    localizer, key = context.localizer, ("qq chart", context.localizer)
    chart = context.outcomes.cache.get_or_compute(key, lambda: _build_qq_chart(context))
    hint = Note(
        localizer.translate("errors.qq_hint"),
        "muted",
        localizer.translate("errors.more"),
        create_glossary_action("qq_plot"),
    )
    # A report already has the histogram in its first section.
    return (
        [chart, hint]
        if context.is_report
        else [plots.build_residual_histogram(context), chart, hint]
    )


def _build_range_row(
    context: ViewContext, range_contrasts: tuple[SliceComparison, ...], whisker_cell: Cell
) -> Row:
    """Build the row of one target range. `range_contrasts` has one entry per metric."""
    localizer, first_contrast = context.localizer, range_contrasts[0]
    cells = [
        Cell(format_slice_value(localizer, first_contrast.data_slice)),
        create_count_cell(localizer, first_contrast.case_count),
    ]
    for contrast in range_contrasts:
        cells += (
            create_value_cell(localizer, contrast.estimate, is_bold=True),
            *create_optional_interval_cells(context, contrast.estimate),
        )
    cells.insert(_WHISKER_COLUMN_INDEX, whisker_cell)
    return build_slice_row(context, first_contrast, *cells)


def _build_error_by_range_view(context: ViewContext) -> list[Block]:
    localizer, evaluation = context.localizer, context.evaluation
    metrics = [evaluation.get_metric(metric_id) for metric_id in RANGE_METRIC_IDS]
    ranges = tabulate_slices(evaluation, context.model_index, None, metrics)
    if not ranges:
        return [build_pending_note(context)]
    columns = [Column(localizer.translate("rows.truth"), "text"), build_size_column(context)]
    for metric_id in RANGE_METRIC_IDS:
        columns += (
            Column(format_metric_name(localizer, metric_id)),
            *create_optional_interval_columns(context),
        )
    columns.insert(_WHISKER_COLUMN_INDEX, Column(kind="whisker"))
    whisker_cells = build_whisker_cells(metrics[0], [row[metrics[0].id] for row in ranges])
    rows = tuple(
        _build_range_row(context, tuple(row.values()), whisker_cell)
        for row, whisker_cell in zip(ranges, whisker_cells, strict=True)
    )
    caveat_note = Note(
        localizer.translate("errors.to_the_mean"),
        "muted",
        localizer.translate("errors.more"),
        create_glossary_action("error_by_range"),
    )
    return [Table(tuple(columns), rows), caveat_note]


def _build_largest_errors_view(context: ViewContext) -> list[Block]:
    localizer, outcomes = context.localizer, context.outcomes
    top_errors = find_largest_errors(outcomes)
    if math.isnan(top_errors.squared_error_fraction):
        return [Note(localizer.translate("errors.none"))]
    assert outcomes.predicted is not None
    line_numbers = get_line_numbers(context.evaluation.dataset, top_errors.row_indexes).tolist()
    values = np.transpose(
        [
            array[top_errors.row_indexes]
            for array in (outcomes.truth, outcomes.predicted, outcomes.residuals)
        ]
    )
    rows = tuple(
        Row(
            (
                Cell(localizer.format_digits(str(line_number)), line_number),
                *(create_value_cell(localizer, Estimate(value)) for value in row_values),
            ),
            on_click=create_row_selection_action(ErrorSelection()),
        )
        for line_number, row_values in zip(line_numbers, values.tolist(), strict=True)
    )
    columns = (
        Column(localizer.translate(f"rows.{key}"))
        for key in ("line", "truth", "predicted", "residual")
    )
    summary_text = localizer.translate(
        "errors.share", n=len(rows), rows=len(outcomes), share=top_errors.squared_error_fraction
    )
    return [
        Note(
            summary_text,
            link_text=localizer.translate("errors.all_columns"),
            on_click=create_row_selection_action(ErrorSelection()),
        ),
        Table(tuple(columns), rows, has_individual_rows=True),
        Note(localizer.translate("errors.share_no_interval"), "muted"),
    ]


RESIDUALS_VIEW = View(
    "residuals", "errors.residuals", _build_residuals_view, has_residuals, report_section=None
)
ERROR_DISTRIBUTION_VIEW = View(
    "error_distribution", "errors.distribution", _build_error_distribution_view, has_residuals
)
ERROR_BY_RANGE_VIEW = View(
    "error_by_range", "errors.by_range", _build_error_by_range_view, has_residuals
)
LARGEST_ERRORS_VIEW = View(
    "largest_errors", "errors.largest", _build_largest_errors_view, has_residuals
)
