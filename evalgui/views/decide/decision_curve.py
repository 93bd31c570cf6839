"""Decision curve analysis: the net benefit of the model, of treating all and of treating none."""

import numpy as np

from evalgui.analysis.decision.decision_metrics import (
    compute_all_positive_counts,
    compute_prevalence,
    create_net_benefit_metric,
)
from evalgui.analysis.decision.operating_points import NetBenefitPoint, estimate_decision_curve
from evalgui.analysis.decision.sweep import list_risk_thresholds
from evalgui.data.message import Message
from evalgui.views.core.blocks import Block, Cell, Column, Row, Table
from evalgui.views.core.cells import create_optional_interval_columns
from evalgui.views.core.chart import Axis, Chart, Layer, Line, Whiskers
from evalgui.views.core.view import View, ViewContext, has_binary_scores
from evalgui.views.decide.common import (
    build_estimate_cells,
    build_hint_note,
    build_threshold_line,
    build_unavailable_note,
    create_threshold_drag_handler,
    get_cached_interval_blocks,
    require_threshold_inputs,
)

_POINT_COUNT = 200


def _compute_max_plotted_risk(context: ViewContext) -> float:
    return min(1.0, 1.5 * list_risk_thresholds(context.outcomes)[-1])


def _build_net_benefit_layers(
    context: ViewContext, points: list[NetBenefitPoint]
) -> tuple[Layer, ...]:
    localizer, outcomes = context.localizer, context.outcomes
    risks = np.arange(_POINT_COUNT) / _POINT_COUNT * _compute_max_plotted_risk(context)
    model_benefits = create_net_benefit_metric(risks).apply_formula(
        outcomes.sorted_scores.compute_counts(risks)
    )
    treat_all_benefits = create_net_benefit_metric(risks).apply_formula(
        compute_all_positive_counts(outcomes)
    )

    def format_tooltip(index: int) -> str:
        benefits = {"model": model_benefits[index], "everyone": treat_all_benefits[index]}
        return localizer.translate("decide.benefit_readout", risk=risks[index], **benefits)

    intervals = ((point.risk_threshold, point.net_benefit.interval) for point in points)
    positions, low, high = (
        np.array([(risk, interval.low, interval.high) for risk, interval in intervals if interval])
        .reshape(-1, 3)
        .T
    )
    return (
        Line(
            risks, np.zeros(_POINT_COUNT), "muted", localizer.translate("decide.treat_none"), "thin"
        ),
        Line(risks, treat_all_benefits, "muted", localizer.translate("decide.treat_all"), "dashed"),
        *((Whiskers(positions, low, high, context.model_index),) if len(positions) else ()),
        Line(
            risks,
            model_benefits,
            context.model_index,
            localizer.translate("decide.model"),
            format_tooltip=format_tooltip,
        ),
    )


def _build_net_benefit_table(context: ViewContext, points: list[NetBenefitPoint]) -> Table:
    localizer = context.localizer

    def build_row(point: NetBenefitPoint) -> Row:
        risk, treat_all_benefit = point.risk_threshold, point.treat_all_benefit
        cells = (
            Cell(localizer.format_setting(risk), risk),
            *build_estimate_cells(context, point.net_benefit),
            Cell(localizer.format_number(treat_all_benefit), treat_all_benefit),
        )
        return Row(cells, on_click=lambda state: state.with_threshold(risk))

    columns = (
        Column(localizer.translate("decide.threshold")),
        Column(localizer.translate("decide.model")),
        *create_optional_interval_columns(context),
        Column(localizer.translate("decide.treat_all")),
    )
    return Table(columns, tuple(map(build_row, points)))


def _build_decision_curve_view(context: ViewContext) -> list[Block]:
    localizer = context.localizer
    if not context.outcomes.has_probabilities:
        return build_unavailable_note(context, Message("decide.benefit_needs_probabilities"))

    def build_blocks() -> tuple[tuple[Layer, ...], Table]:
        points = estimate_decision_curve(context.evaluation, context.model_index)
        return _build_net_benefit_layers(context, points), _build_net_benefit_table(context, points)

    layers, table = get_cached_interval_blocks(context, "benefit", build_blocks)
    max_benefit = compute_prevalence(context.outcomes)
    risk_range = (0.0, _compute_max_plotted_risk(context))
    chart = Chart(
        localizer.translate("decide.decision_curve"),
        Axis(localizer.translate("decide.risk_axis"), risk_range),
        Axis(localizer.translate("decide.net_benefit"), (-max_benefit / 4, max_benefit * 1.1)),
        (*layers, *build_threshold_line(context)),
        create_threshold_drag_handler(risk_range),
    )
    return [chart, table, build_hint_note(context, "decide.benefit_hint", "net_benefit")]


DECISION_CURVE_VIEW = View(
    "benefit",
    "decide.benefit",
    require_threshold_inputs(_build_decision_curve_view),
    has_binary_scores,
)
