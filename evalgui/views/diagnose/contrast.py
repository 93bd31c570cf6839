"""The comparison of each slice with the remaining rows, as a table."""

from dataclasses import replace

from evalgui.analysis.partitions.slice_comparison import SliceComparison
from evalgui.data.results import Estimate
from evalgui.metrics.definition import Metric
from evalgui.views.core.blocks import Cell, Column, Row, Table
from evalgui.views.core.cells import (
    PENDING_TEXT,
    compute_whisker_scale,
    create_count_cell,
    create_optional_interval_cells,
    create_optional_interval_columns,
    create_value_cell,
    create_whisker_cell,
    format_metric_name,
)
from evalgui.views.core.view import ViewContext
from evalgui.views.diagnose.names import format_column_name, format_slice_value
from evalgui.views.shared.row_selection import create_row_selection_action, get_row_selection


def build_size_column(context: ViewContext) -> Column:
    has_counts = context.evaluation.dataset.counts is not None
    return Column(context.localizer.translate("slices.cases" if has_counts else "slices.rows"))


def build_slice_row(context: ViewContext, contrast: SliceComparison, *cells: Cell) -> Row:
    """Build a table row that selects the slice of `contrast` when clicked."""
    return Row(
        cells,
        get_row_selection(context.state) == contrast.data_slice,
        create_row_selection_action(contrast.data_slice),
    )


def build_whisker_cells(metric: Metric, contrasts: list[SliceComparison]) -> list[Cell]:
    # Omit the baseline, whose tick would be mistaken for the value of the whole dataset.
    estimates = [replace(contrast.estimate, baseline=None) for contrast in contrasts]
    scale = compute_whisker_scale(metric, estimates)
    return [create_whisker_cell(estimate, scale) for estimate in estimates]


def build_contrast_table(
    context: ViewContext, metric: Metric, contrasts: list[SliceComparison]
) -> Table:
    localizer = context.localizer
    columns = (
        Column(format_column_name(localizer, contrasts[0].data_slice.column), "text"),
        build_size_column(context),
        Column(format_metric_name(localizer, metric)),
        Column(kind="whisker"),
        *create_optional_interval_columns(context),
        Column(localizer.translate("slices.rest"), tooltip=localizer.translate("slices.rest_tip")),
        Column(
            localizer.translate("slices.difference"),
            tooltip=localizer.translate("slices.difference_tip"),
        ),
        *create_optional_interval_columns(context),
    )
    rows = (
        build_slice_row(
            context,
            contrast,
            Cell(format_slice_value(localizer, contrast.data_slice)),
            create_count_cell(localizer, contrast.case_count),
            create_value_cell(localizer, contrast.estimate, is_bold=True),
            whisker_cell,
            *create_optional_interval_cells(context, contrast.estimate),
            *_build_rest_comparison_cells(context, contrast, is_only_slice=len(contrasts) == 1),
        )
        for contrast, whisker_cell in zip(
            contrasts, build_whisker_cells(metric, contrasts), strict=True
        )
    )
    return Table(columns, tuple(rows))


def _build_rest_comparison_cells(
    context: ViewContext, contrast: SliceComparison, *, is_only_slice: bool
) -> tuple[Cell, ...]:
    localizer, difference = context.localizer, contrast.difference
    rest_cell = Cell("" if is_only_slice else PENDING_TEXT, tone="muted")
    if contrast.complement_estimate is not None:
        rest_cell = create_value_cell(localizer, contrast.complement_estimate)
    if difference is None or difference.value is None:
        return rest_cell, Cell(), *create_optional_interval_cells(context, Estimate(None))
    return (
        rest_cell,
        Cell(localizer.format_number(difference.value, signed=True), difference.value),
        *create_optional_interval_cells(context, difference),
    )
