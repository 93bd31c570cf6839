"""Charts and tables for simulated data: adapted evaluation views and teaching-only charts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Final, Literal

import numpy as np

from evalgui.analysis.curves import compute_display_curve
from evalgui.learn.contexts import compute_confusion_cells
from evalgui.learn.parameters import NumericParameter
from evalgui.text.glossary import load_glossary
from evalgui.views.core.blocks import Cell, Column, Formula, Row, Table
from evalgui.views.core.cells import create_metric_cell, create_value_cell, create_whisker_cell
from evalgui.views.core.chart import Axis, Chart, Layer, Line, Matrix, Points, ReferenceLine
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.evaluate.curves import build_binary_curve_charts
from evalgui.views.evaluate.scores import build_score_chart
from evalgui.views.shared.confusion import build_confusion_matrix
from evalgui.views.shared.curve_charts import build_roc_chart
from evalgui.views.shared.formula_substitution.substitution import format_metric_formula

_MAX_ICONS = 100
_CORRECT_TONE: Final = "negative"
_INCORRECT_TONE: Final = "positive"
_BINARY_FORMULAS = {"balanced_accuracy": r"\frac{\text{Recall} + \text{Specificity}}{2}"}


def build_static_matrix(context: ViewContext) -> Matrix:
    """Return the confusion matrix without its click action, which selects rows of the open file."""
    return replace(build_confusion_matrix(context), on_click=None)


def bind_drag_to_parameter(
    chart: Chart, context: ViewContext, threshold_parameter: NumericParameter
) -> Chart:
    """Return `chart` with a drag that sets `threshold_parameter`, not the model's threshold."""
    original_on_drag = chart.on_drag
    assert original_on_drag is not None

    def on_drag(state: State, x: float, y: float) -> State:
        new_threshold = ViewContext(original_on_drag(context.state, x, y)).threshold
        assert new_threshold is not None
        return threshold_parameter.set_rounded_value(state, new_threshold)

    return replace(chart, on_drag=on_drag)


def build_draggable_score_chart(
    context: ViewContext, threshold_parameter: NumericParameter
) -> Chart:
    """Return the score chart. Its legend omits the threshold value, which a slider shows."""
    chart = build_score_chart(context)
    threshold_label = context.localizer.translate("classroom.threshold")
    layers = (
        replace(layer, label=threshold_label) if isinstance(layer, ReferenceLine) else layer
        for layer in chart.layers
    )
    return bind_drag_to_parameter(
        replace(chart, layers=tuple(layers)), context, threshold_parameter
    )


def build_draggable_curves(
    context: ViewContext, threshold_parameter: NumericParameter
) -> tuple[Chart, Chart]:
    """Return the ROC and precision-recall charts. A drag sets `threshold_parameter`."""
    roc, pr = (
        bind_drag_to_parameter(chart, context, threshold_parameter)
        for chart in build_binary_curve_charts(context)
    )
    return roc, pr


def build_static_curves(context: ViewContext) -> tuple[Chart, ...]:
    """Return the ROC and precision-recall charts without a threshold marker or drag action."""

    def remove_threshold_marker(chart: Chart) -> Chart:
        lines = tuple(layer for layer in chart.layers if not isinstance(layer, Points))
        return replace(chart, layers=lines, on_drag=None)

    return tuple(map(remove_threshold_marker, build_binary_curve_charts(context)))


def compute_icon_counts(counts: Sequence[int]) -> list[int]:
    """Return `counts`, scaled down to a sum of `_MAX_ICONS` if their sum is larger."""
    total = sum(counts)
    cumulative_counts = np.round(np.cumsum(counts) * min(total, _MAX_ICONS) / total)
    return [int(count) for count in np.diff(cumulative_counts, prepend=0)]


def build_icon_array(context: ViewContext, display_context: ViewContext, title: str = "") -> Chart:
    """Return an icon array of TP, FN, FP and TN, in the matrix colors and with distinct symbols.

    `context` holds the simulated data; `display_context` tells whether projector mode is on.
    """
    # Projector mode enlarges the symbols, but ten rows must still fit.
    symbol_size: Literal["medium", "large"] = (
        "medium" if display_context.state.is_projector else "large"
    )
    height = 115 if display_context.state.is_projector else 180
    counts = compute_icon_counts(compute_confusion_cells(context))
    icon_indexes, icons_per_row = np.arange(sum(counts), dtype=np.float64), 10
    x, y = icon_indexes % icons_per_row, -(icon_indexes // icons_per_row)
    x = icons_per_row - 1 - x if context.localizer.is_right_to_left else x
    tp, fn, fp, tn = (
        (x[end - count : end], y[end - count : end])
        for count, end in zip(counts, np.cumsum(counts), strict=True)
    )
    layers = (
        Points(*tp, _CORRECT_TONE, "TP", symbol_size, "circle"),
        Points(*fn, _INCORRECT_TONE, "FN", symbol_size, "triangle"),
        Points(*fp, _INCORRECT_TONE, "FP", symbol_size, "square"),
        Points(*tn, _CORRECT_TONE, "TN", symbol_size, "ring"),
    )
    is_scaled = len(context.outcomes) > _MAX_ICONS
    title = title or context.localizer.translate(
        "classroom.icons_scaled" if is_scaled else "classroom.icons"
    )
    row_count = math.ceil(len(icon_indexes) / icons_per_row)
    x_axis, y_range = Axis("", (-0.6, icons_per_row - 0.4), is_hidden=True), (0.4 - row_count, 0.6)
    return Chart(title, x_axis, Axis("", y_range, is_hidden=True), layers, min_height=height)


def build_partial_roc_chart(context: ViewContext, case_count: int, marked_case_count: int) -> Chart:
    """Return the ROC curve of the `case_count` highest-scoring cases.

    A marker shows the point that is reached after `marked_case_count` cases.
    """
    localizer, curve = context.localizer, compute_display_curve(context.outcomes)
    x, y = (np.append(0.0, rates[:case_count]) for rates in (curve.fpr, curve.recall))
    marker_slice = slice(marked_case_count, marked_case_count + 1)
    layers: list[Layer] = [
        Line(x, y, 0),
        Points(x, y, 0, size="small"),
        Points(
            x[marker_slice],
            y[marker_slice],
            "text",
            localizer.translate("evaluate.threshold_point"),
            "large",
            "ring",
        ),
    ]
    return build_roc_chart(localizer, layers)


def build_metric_table(
    context: ViewContext, metric_ids: Sequence[str], *, show_bars: bool = True
) -> Table:
    """Return the metric values without intervals or baselines, which the lesson covers later."""
    localizer, evaluation = context.localizer, context.evaluation

    def build_row(metric_id: str) -> Row:
        metric = evaluation.get_metric(metric_id)
        estimate = evaluation.estimate_metric(context.model_index, metric)
        bar_cells = (
            [create_whisker_cell(replace(estimate, baseline=None), (0, 1))] if show_bars else []
        )
        row_cells = (
            create_metric_cell(localizer, metric),
            create_value_cell(localizer, estimate, is_bold=True),
            *bar_cells,
        )
        return Row(row_cells, is_selected=metric_id == context.state.glossary_term)

    columns = (
        Column(localizer.translate("evaluate.metric"), "text"),
        Column(localizer.translate("evaluate.value")),
    )
    return Table(
        (*columns, *([Column("", "whisker")] if show_bars else [])),
        tuple(map(build_row, metric_ids)),
    )


def build_model_comparison_table(
    named_contexts: Sequence[tuple[str, ViewContext]], metric_ids: Sequence[str]
) -> Table:
    """Return a table with one row per metric and one column per entry of `named_contexts`."""
    localizer = named_contexts[0][1].localizer
    tables = [
        build_metric_table(context, metric_ids, show_bars=False) for _, context in named_contexts
    ]
    rows = tuple(
        Row((metric_rows[0].cells[0], *(row.cells[1] for row in metric_rows)))
        for metric_rows in zip(*(table.rows for table in tables), strict=True)
    )
    model_columns = (Column(name) for name, _ in named_contexts)
    return Table((Column(localizer.translate("evaluate.metric"), "text"), *model_columns), rows)


def build_single_row_table(*headers_and_cells: tuple[str, Cell]) -> Table:
    """Return a table of one row. Unlike in a sentence, its values can be masked."""
    headers, row_cells = zip(*headers_and_cells, strict=True)
    return Table(tuple(map(Column, headers)), (Row(row_cells),))


def build_metric_formula(context: ViewContext, metric_id: str) -> Formula:
    """Return the glossary formula of `metric_id`, then its substituted form if that is defined."""
    formula = _BINARY_FORMULAS.get(metric_id) or load_glossary()[metric_id].formulas[0]
    substitution = format_metric_formula(
        context.evaluation.get_metric(metric_id), context.outcomes, context.threshold
    )
    return Formula(" = ".join((formula, " ".join(substitution))) if substitution else formula)
