"""Demos of the areas under the ROC and precision-recall curves."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from evalgui.data.arrays import Floats, Integers
from evalgui.learn import charts
from evalgui.learn.contexts import compute_metric_value, create_simulation_context
from evalgui.learn.parameters import PREVALENCE, SEPARATION, NumericParameter
from evalgui.learn.progress import get_student_progress
from evalgui.learn.simulation import create_rng, simulate_binary_dataset
from evalgui.views.core.blocks import Block, Cell, Controls, SideBySide
from evalgui.views.core.cells import create_count_cell, format_metric_name
from evalgui.views.core.chart import Axis, Chart, Layer, Line, Points, ReferenceLine
from evalgui.views.core.view import ViewContext

_MAX_PAIRS = 3000
_CLASS_SIZE = 200
_PAIR_COUNT = NumericParameter("pairs", "classroom.pairs", 1, (1, _MAX_PAIRS), 1)
_SEPARATION = SEPARATION.with_scope("pairs", 1.2)
_PREVALENCE = PREVALENCE.with_scope("rare", 50)


@lru_cache(maxsize=2)
def _sample_pair_indexes(seed: int) -> Integers:
    """Return shape (2, `_MAX_PAIRS`): random indexes of positive cases, then of negative cases."""
    return create_rng(seed).randint(_CLASS_SIZE, size=(2, _MAX_PAIRS))


def _build_pair_chart(context: ViewContext, positive_score: float, negative_score: float) -> Chart:
    localizer, sorted_scores = context.localizer, context.outcomes.sorted_scores
    jitter = create_rng(0).uniform(-0.25, 0.25, _CLASS_SIZE)
    pair_coordinates = np.array([positive_score, negative_score]), np.array([0.0, 1.0])
    layers: tuple[Layer, ...] = (
        Points(sorted_scores.positive.scores, jitter, "positive", size="small", symbol="triangle"),
        Points(sorted_scores.negative.scores, 1 + jitter, "negative", size="small"),
        Line(*pair_coordinates, "text"),
        Points(*pair_coordinates, "text", size="large"),
    )
    outcome_key = "classroom.pair_won" if positive_score > negative_score else "classroom.pair_lost"
    title = localizer.translate(
        "classroom.pair_tied" if positive_score == negative_score else outcome_key
    )
    y_axis = Axis(categories=context.evaluation.class_names)
    return Chart(
        title, Axis(localizer.translate("classroom.score"), (0, 1)), y_axis, layers, min_height=100
    )


def _build_convergence_chart(context: ViewContext, win_rates: Floats) -> Chart:
    localizer, pair_counts = context.localizer, np.arange(1.0, len(win_rates) + 1)
    layers = (
        Line(pair_counts, win_rates, 1, localizer.translate("classroom.win_share")),
        Points(pair_counts[-1:], win_rates[-1:], 1),
        ReferenceLine(compute_metric_value(context, "roc_auc"), "text", "AUC", is_vertical=False),
    )
    x_axis = Axis(localizer.translate("classroom.pairs"), (0, max(len(win_rates), 10)))
    return Chart("", x_axis, Axis("", (0, 1)), layers, min_height=130)


def build_auc_demo(context: ViewContext) -> list[Block]:
    localizer, state = context.localizer, context.state
    model_context = create_simulation_context(
        simulate_binary_dataset(localizer, _SEPARATION.get_value(state), 0.5, 2 * _CLASS_SIZE),
        context.localizer,
    )
    sorted_scores = model_context.outcomes.sorted_scores
    positive_indexes, negative_indexes = _sample_pair_indexes(get_student_progress(state).seed)[
        :, : int(_PAIR_COUNT.get_value(state))
    ]
    positive_scores = sorted_scores.positive.scores[positive_indexes]
    negative_scores = sorted_scores.negative.scores[negative_indexes]
    cumulative_wins = np.cumsum((np.sign(positive_scores - negative_scores) + 1) / 2)
    win_rates = cumulative_wins / np.arange(1, len(cumulative_wins) + 1)
    auc = compute_metric_value(model_context, "roc_auc")
    roc = charts.build_static_curves(model_context)[0]
    # The title does not fit at the font size of projector mode.
    roc = replace(roc, min_height=130, title="" if state.is_projector else roc.title)
    controls = (
        _PAIR_COUNT.create_increment_button(
            localizer.translate("classroom.draw_pair"), 1, primary=True
        ),
        _PAIR_COUNT.create_increment_button(
            localizer.translate("classroom.draw_pairs", n=100), 100
        ),
        _PAIR_COUNT.create_reset_button(localizer.translate("classroom.start_over")),
        _SEPARATION.create_slider(context),
    )
    return [
        Controls(controls),
        _build_pair_chart(model_context, positive_scores[-1], negative_scores[-1]),
        SideBySide((_build_convergence_chart(model_context, win_rates), roc)),
        charts.build_single_row_table(
            (
                localizer.translate("classroom.pairs"),
                create_count_cell(localizer, len(cumulative_wins)),
            ),
            (
                localizer.translate("classroom.wins"),
                Cell(localizer.format_setting(cumulative_wins[-1]), cumulative_wins[-1]),
            ),
            (
                localizer.translate("classroom.win_share"),
                Cell(localizer.format_number(win_rates[-1]), win_rates[-1], is_bold=True),
            ),
            (
                format_metric_name(localizer, "roc_auc"),
                Cell(localizer.format_number(auc), auc, is_bold=True),
            ),
        ),
    ]


def build_rare_class_demo(context: ViewContext) -> list[Block]:
    dataset = simulate_binary_dataset(
        context.localizer, 1.8, _PREVALENCE.get_value(context.state) / 100, 10_000
    )
    model_context = create_simulation_context(dataset, context.localizer, 0.5)
    return [
        Controls((_PREVALENCE.create_slider(context),)),
        SideBySide(charts.build_static_curves(model_context)),
        SideBySide(
            (
                charts.build_icon_array(model_context, context),
                charts.build_static_matrix(model_context),
            )
        ),
    ]
