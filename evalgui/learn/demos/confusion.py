"""Demos of the confusion matrix, its metrics, and accuracy under class imbalance."""

from dataclasses import replace

import numpy as np

from evalgui.learn import charts
from evalgui.learn.contexts import create_simulation_context
from evalgui.learn.parameters import PREVALENCE, THRESHOLD, ChoiceParameter
from evalgui.learn.simulation import simulate_binary_dataset
from evalgui.metrics.registry import METRICS
from evalgui.views.core.blocks import Block, Controls, SideBySide
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.chart import Axis, Chart, Line, Matrix, ReferenceLine
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext

_METRIC_IDS = "precision", "recall", "f1"
_THRESHOLD = THRESHOLD.with_scope("screening")
_SELECTED_METRIC = ChoiceParameter(
    "shown metric",
    "evaluate.metric",
    tuple((metric_id, f"metrics.{metric_id}") for metric_id in _METRIC_IDS),
)
_PREVALENCE = PREVALENCE.with_scope("imbalance", 50)
_THRESHOLD_GRID = np.linspace(0, 1, 101)
_ALL_NEGATIVE_THRESHOLD = 2.0


def _create_screening_context(
    context: ViewContext, glossary_term: str | None = None
) -> ViewContext:
    dataset = simulate_binary_dataset(context.localizer, 1.8, 0.3, 100)
    return create_simulation_context(
        dataset, context.localizer, _THRESHOLD.get_value(context.state), glossary_term=glossary_term
    )


def build_matrix_demo(context: ViewContext) -> list[Block]:
    model_context = _create_screening_context(context)
    return [
        Controls((_THRESHOLD.create_slider(context),)),
        charts.build_draggable_score_chart(model_context, _THRESHOLD),
        SideBySide(
            (
                charts.build_icon_array(model_context, context),
                charts.build_static_matrix(model_context),
            )
        ),
    ]


def _build_trade_off_chart(context: ViewContext, threshold: float) -> Chart:
    localizer = context.localizer
    counts = context.outcomes.sorted_scores.compute_counts(_THRESHOLD_GRID)
    lines = (
        Line(
            _THRESHOLD_GRID,
            METRICS[metric_id].apply_formula(counts),
            tone,
            format_metric_name(localizer, metric_id),
        )
        for tone, metric_id in enumerate(_METRIC_IDS)
    )

    def on_drag(state: State, x: float, y: float) -> State:
        return _THRESHOLD.set_rounded_value(state, x)

    x_axis, y_axis = Axis(localizer.translate("classroom.threshold"), (0, 1)), Axis("", (0, 1))
    return Chart(
        "", x_axis, y_axis, (*lines, ReferenceLine(threshold, "text", is_dashed=False)), on_drag
    )


def build_precision_recall_demo(context: ViewContext) -> list[Block]:
    metric_id = _SELECTED_METRIC.get_value(context.state)
    model_context = _create_screening_context(context, metric_id)
    trade_off_chart = _build_trade_off_chart(model_context, _THRESHOLD.get_value(context.state))
    return [
        Controls((_THRESHOLD.create_slider(context), _SELECTED_METRIC.create_choice(context))),
        SideBySide((charts.build_static_matrix(model_context), trade_off_chart)),
        charts.build_metric_formula(model_context, metric_id),
        charts.build_metric_table(model_context, _METRIC_IDS),
    ]


def _build_compact_matrix(context: ViewContext) -> Matrix:
    return replace(
        charts.build_static_matrix(context),
        row_totals=None,
        column_totals=None,
        total=None,
        min_height=115,
    )


def build_imbalance_demo(context: ViewContext) -> list[Block]:
    localizer = context.localizer
    dataset = simulate_binary_dataset(
        localizer, 2.5, _PREVALENCE.get_value(context.state) / 100, 1000
    )
    named_contexts = (
        (
            localizer.translate("classroom.always_negative"),
            create_simulation_context(dataset, context.localizer, _ALL_NEGATIVE_THRESHOLD),
        ),
        (
            localizer.translate("classroom.useful_model"),
            create_simulation_context(dataset, context.localizer, 0.5),
        ),
    )
    return [
        Controls((_PREVALENCE.create_slider(context),)),
        SideBySide(
            tuple(
                charts.build_icon_array(model_context, context, name)
                for name, model_context in named_contexts
            )
        ),
        SideBySide(
            tuple(_build_compact_matrix(model_context) for _, model_context in named_contexts)
        ),
        charts.build_model_comparison_table(
            named_contexts, ("accuracy", "recall", "balanced_accuracy")
        ),
    ]
