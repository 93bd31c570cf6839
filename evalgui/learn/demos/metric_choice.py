"""Demo of three scenarios in which the error costs determine the metric and the threshold."""

import numpy as np

from evalgui.analysis.decision.metric_recommendation import (
    ChooserAnswers,
    CostlierError,
    recommend_metric,
)
from evalgui.data.settings import RuleKind, ThresholdRule
from evalgui.learn import charts
from evalgui.learn.contexts import (
    build_conclusion_note,
    compute_metric_value,
    create_simulation_context,
)
from evalgui.learn.parameters import ChoiceParameter, NumericParameter
from evalgui.learn.simulation import create_regression_dataset, simulate_binary_dataset
from evalgui.views.core.blocks import Block, Cell, Controls, Note, SideBySide
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.chart import Axis, Chart, Line, Points, ReferenceLine, Whiskers
from evalgui.views.core.view import ViewContext

_SCENARIO_IDS = "screening", "spam", "prices"
_SCENARIO = ChoiceParameter(
    "story",
    "classroom.story",
    tuple((scenario_id, f"classroom.{scenario_id}") for scenario_id in _SCENARIO_IDS),
)
_FN_COST = NumericParameter("miss", "classroom.miss_cost", 1, (1, 20), 1)
_FP_COST = NumericParameter("alarm", "classroom.alarm_cost", 1, (1, 20), 1)
_COST_PARAMETERS = {
    "screening": (_FN_COST.with_scope("screening", 15), _FP_COST.with_scope("screening")),
    "spam": (_FN_COST.with_scope("spam"), _FP_COST.with_scope("spam", 10)),
}
_OUTLIER_ERROR = NumericParameter("big miss", "classroom.big_miss", 24, (0, 50), 1)
_THRESHOLD_GRID = np.linspace(0, 1, 101)
_TRUE_PRICES = np.linspace(100, 190, 10)


def _build_recommendation_note(context: ViewContext, cost_fn: float, cost_fp: float) -> Note:
    """Return the metric chooser's recommendation for `cost_fn` and `cost_fp`."""
    costlier_error = (
        CostlierError.FALSE_NEGATIVE if cost_fn > cost_fp else CostlierError.FALSE_POSITIVE
    )
    recommendation = recommend_metric(
        ChooserAnswers(
            worse=CostlierError.NEITHER if cost_fn == cost_fp else costlier_error, rare=False
        )
    )
    assert recommendation is not None
    metric_name = format_metric_name(context.localizer, recommendation.metric_id)
    return build_conclusion_note(
        context, context.localizer.translate("chooser.verdict", metric=metric_name)
    )


def _build_cost_scenario(
    context: ViewContext, fn_cost_parameter: NumericParameter, fp_cost_parameter: NumericParameter
) -> list[Block]:
    localizer = context.localizer
    cost_fn = fn_cost_parameter.get_value(context.state)
    cost_fp = fp_cost_parameter.get_value(context.state)
    base_context = create_simulation_context(
        simulate_binary_dataset(localizer, 2.0, 0.3, 1000), context.localizer
    )
    min_cost_rule = ThresholdRule(RuleKind.COST)
    model_context = ViewContext(
        base_context.state.with_settings(cost_fn=cost_fn, cost_fp=cost_fp, threshold=min_cost_rule)
    )
    cost_metric = model_context.evaluation.get_metric("expected_cost")
    threshold = model_context.threshold
    assert threshold is not None
    layers = (
        Line(
            _THRESHOLD_GRID,
            cost_metric.apply_formula(
                model_context.outcomes.sorted_scores.compute_counts(_THRESHOLD_GRID)
            ),
        ),
        ReferenceLine(
            threshold, "text", localizer.translate("classroom.cheapest"), is_dashed=False
        ),
    )
    chart = Chart(
        "",
        Axis(localizer.translate("classroom.threshold"), (0, 1)),
        Axis(format_metric_name(localizer, cost_metric)),
        layers,
    )
    values_by_header = {
        localizer.translate("classroom.cheapest"): threshold,
        **{
            format_metric_name(localizer, metric_id): compute_metric_value(model_context, metric_id)
            for metric_id in ("recall", "precision")
        },
    }
    return [
        Controls((fn_cost_parameter.create_slider(context),)),
        Controls((fp_cost_parameter.create_slider(context),)),
        SideBySide((chart, charts.build_static_matrix(model_context))),
        charts.build_single_row_table(
            *(
                (header, Cell(localizer.format_number(value), value))
                for header, value in values_by_header.items()
            )
        ),
        _build_recommendation_note(context, cost_fn, cost_fp),
    ]


def _build_price_scenario(context: ViewContext) -> list[Block]:
    localizer, case_count = context.localizer, len(_TRUE_PRICES)
    errors_by_model = {
        localizer.translate("classroom.steady"): np.full(case_count, 5.0),
        localizer.translate("classroom.erratic"): np.append(
            np.ones(case_count - 1), _OUTLIER_ERROR.get_value(context.state)
        ),
    }
    case_numbers = np.arange(1.0, case_count + 1)
    x_axis = Axis(localizer.translate("classroom.case"), (0, case_count + 1))
    y_axis = Axis(localizer.translate("classroom.error_size"), _OUTLIER_ERROR.value_range)
    error_charts = tuple(
        Chart(
            name,
            x_axis,
            y_axis,
            (
                Whiskers(case_numbers, 0 * errors, errors, model_index),
                Points(case_numbers, errors, model_index),
            ),
        )
        for model_index, (name, errors) in enumerate(errors_by_model.items())
    )
    named_contexts = [
        (
            name,
            create_simulation_context(
                create_regression_dataset(_TRUE_PRICES, [(name, _TRUE_PRICES + errors)]),
                context.localizer,
            ),
        )
        for name, errors in errors_by_model.items()
    ]
    return [
        Controls((_OUTLIER_ERROR.create_slider(context),)),
        SideBySide(error_charts),
        charts.build_model_comparison_table(named_contexts, ("mae", "rmse")),
        build_conclusion_note(context, localizer.translate("classroom.prices_moral")),
    ]


def build_metric_choice_demo(context: ViewContext) -> list[Block]:
    scenario_id = _SCENARIO.get_value(context.state)
    blocks = (
        _build_cost_scenario(context, *_COST_PARAMETERS[scenario_id])
        if scenario_id in _COST_PARAMETERS
        else _build_price_scenario(context)
    )
    return [Controls((_SCENARIO.create_choice(context),)), *blocks]
