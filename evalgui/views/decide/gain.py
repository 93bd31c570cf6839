"""Cumulative gain and lift charts."""

import numpy as np

from evalgui.analysis.decision.decision_metrics import (
    LIFT,
    PREDICTED_POSITIVE_RATE,
    compute_prevalence,
)
from evalgui.analysis.decision.operating_points import (
    GAIN_METRICS,
    OperatingPoint,
    estimate_gain_table,
)
from evalgui.analysis.decision.sweep import compute_threshold_sweep
from evalgui.metrics.count_metrics import RECALL
from evalgui.views.core.blocks import Block, Cell, Choice, Column, Controls, Row, SideBySide, Table
from evalgui.views.core.cells import create_optional_interval_columns
from evalgui.views.core.chart import Axis, Chart, Layer, Line, Points
from evalgui.views.core.state import State, create_option_setter
from evalgui.views.core.view import View, ViewContext, has_binary_scores
from evalgui.views.decide.common import (
    build_estimate_cells,
    build_hint_note,
    get_cached_blocks,
    get_cached_interval_blocks,
    require_threshold_inputs,
)

_CURVE_OPTION_KEY = "gain or lift"


def _build_curve_lines(context: ViewContext, curve_id: str) -> tuple[Layer, ...]:
    localizer, counts = context.localizer, compute_threshold_sweep(context.outcomes).counts
    flagged_fractions, indexes = np.unique(
        PREDICTED_POSITIVE_RATE.apply_formula(counts), return_index=True
    )
    gains, lifts = RECALL.apply_formula(counts)[indexes], LIFT.apply_formula(counts)[indexes]

    def format_tooltip(index: int) -> str:
        return localizer.translate(
            "decide.gain_readout", top=flagged_fractions[index], gain=gains[index]
        )

    model_line = Line(
        flagged_fractions,
        gains if curve_id == "gain" else lifts,
        context.model_index,
        format_tooltip=format_tooltip,
    )
    unit_range, chance_label = np.array([0.0, 1.0]), localizer.translate("decide.random_order")
    if curve_id == "lift":
        return Line(unit_range, np.ones(2), "muted", chance_label, "dashed"), model_line
    perfect_x = np.array([0, compute_prevalence(context.outcomes), 1])
    perfect_line = Line(
        perfect_x,
        np.array([0.0, 1.0, 1.0]),
        "muted",
        localizer.translate("decide.perfect_order"),
        "thin",
    )
    return Line(unit_range, unit_range, "muted", chance_label, "dashed"), perfect_line, model_line


def _build_curve_chart(context: ViewContext, curve_id: str) -> Chart:
    localizer = context.localizer
    outcomes = context.outcomes
    threshold_sweep = compute_threshold_sweep(context.outcomes)

    def on_drag(state: State, flagged_fraction: float, _: float) -> State:
        # Among thresholds that flag the same rows, take the highest, which is an observed score.
        distances = np.abs(
            PREDICTED_POSITIVE_RATE.apply_formula(threshold_sweep.counts) - flagged_fraction
        )
        return state.with_threshold(threshold_sweep.thresholds[::-1][distances[::-1].argmin()])

    layers = get_cached_blocks(context, curve_id, lambda: _build_curve_lines(context, curve_id))
    x, y = (
        np.array([metric.compute_value(outcomes, context.threshold)])
        for metric in (PREDICTED_POSITIVE_RATE, GAIN_METRICS[curve_id])
    )
    operating_point = () if np.isnan(y[0]) else (Points(x, y, "text", size="large"),)
    y_axis = Axis(
        localizer.translate(f"decide.{curve_id}_axis"), (0, 1) if curve_id == "gain" else None
    )
    x_axis = Axis(localizer.translate("decide.flagged"), (0, 1))
    title = localizer.translate(f"decide.{curve_id}_chart") if context.is_report else ""
    return Chart(title, x_axis, y_axis, (*layers, *operating_point), on_drag)


def _build_gain_table(context: ViewContext) -> Table:
    localizer = context.localizer

    def build_row(point: OperatingPoint) -> Row:
        rate = point.predicted_positive_rate
        cells = [Cell(localizer.format_percent(rate), rate)]
        for estimate in point.estimates.values():
            cells += build_estimate_cells(context, estimate)
        return Row(tuple(cells), on_click=lambda state: state.with_threshold(point.threshold))

    columns = [Column(localizer.translate("decide.top_share"))]
    for curve_id in GAIN_METRICS:
        columns += (
            Column(localizer.translate(f"decide.{curve_id}")),
            *create_optional_interval_columns(context),
        )
    points = estimate_gain_table(context.evaluation, context.model_index)
    return Table(tuple(columns), tuple(map(build_row, points)))


def _build_gain_view(context: ViewContext) -> list[Block]:
    localizer, curve_id = context.localizer, context.state.get_option(_CURVE_OPTION_KEY, "gain")
    if context.is_report:
        charts = SideBySide(
            tuple(_build_curve_chart(context, option_id) for option_id in GAIN_METRICS)
        )
        return [charts, _build_gain_table(context)]
    curve_options = tuple(
        (option_id, localizer.translate(f"decide.{option_id}_chart")) for option_id in GAIN_METRICS
    )
    return [
        Controls(
            (
                Choice(
                    localizer.translate("decide.curve"),
                    curve_options,
                    curve_id,
                    create_option_setter(_CURVE_OPTION_KEY),
                ),
            )
        ),
        _build_curve_chart(context, curve_id),
        get_cached_interval_blocks(context, "gain table", lambda: _build_gain_table(context)),
        build_hint_note(context, f"decide.{curve_id}_hint", curve_id),
    ]


GAIN_VIEW = View(
    "gain", "decide.gain", require_threshold_inputs(_build_gain_view), has_binary_scores
)
