"""Demo that compares two similar models across folds and with a paired bootstrap."""

import numpy as np

from evalgui.analysis.partitions.folds import FoldSummary, compute_fold_summary
from evalgui.data.arrays import Floats
from evalgui.data.settings import IntervalSettings
from evalgui.learn.contexts import build_conclusion_note, create_simulation_context
from evalgui.learn.parameters import SAMPLE_INDEX, NumericParameter
from evalgui.learn.seeds import get_sample_seeds
from evalgui.learn.simulation import FOLD_COUNT, simulate_model_pair
from evalgui.metrics.count_metrics import ACCURACY
from evalgui.stats.estimation import draw_replicates
from evalgui.views.core.blocks import Block, Cell, Column, Controls, Row, Table
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.chart import Axis, Bars, Chart, Layer, Line, Points, ReferenceLine
from evalgui.views.core.view import ViewContext

_SAMPLE_SIZE = NumericParameter("rivals size", "classroom.size", 200, (100, 6000), 100)
_SAMPLE_INDEX = SAMPLE_INDEX.with_scope("rivals", 1)
_THRESHOLD = 0.5
_MIN_AXIS_HALF_WIDTH = 0.15
_CHART_HEIGHT_PX = 125


def _build_fold_chart(context: ViewContext, summaries: list[FoldSummary]) -> Chart:
    localizer, fold_indexes = context.localizer, np.arange(float(FOLD_COUNT))
    layers: list[Layer] = []
    for model_index, summary in enumerate(summaries):
        layers += [
            Line(fold_indexes, summary.values, model_index, style="thin"),
            Points(
                fold_indexes, summary.values, model_index, context.format_model_name(model_index)
            ),
        ]
    x_axis = Axis(
        localizer.translate("classroom.fold"),
        categories=tuple(localizer.format_count(fold_index + 1) for fold_index in fold_indexes),
    )
    y_axis = Axis(format_metric_name(localizer, ACCURACY), (0.5, 1))
    return Chart("", x_axis, y_axis, tuple(layers), min_height=_CHART_HEIGHT_PX)


def _build_bootstrap_chart(
    context: ViewContext, differences: Floats, interval_bounds: Floats
) -> Chart:
    localizer, row_count = context.localizer, len(context.outcomes)
    # Differences are multiples of 1 / `row_count`; bins aligned to them avoid spurious gaps.
    cases_per_bin = max(1, round(differences.std() * row_count / 2))
    edges = (
        np.arange(
            differences.min() * row_count,
            differences.max() * row_count + cases_per_bin + 0.5,
            cases_per_bin,
        )
        - 0.5
    ) / row_count
    bin_counts = np.histogram(differences, edges)[0].astype(np.float64)
    layers = (
        Bars(
            edges,
            bin_counts,
            "accent",
            localizer.translate("classroom.resamples", n=len(differences)),
        ),
        ReferenceLine(interval_bounds[0], "warning", localizer.translate("classroom.interval")),
        ReferenceLine(interval_bounds[1], "warning"),
        ReferenceLine(0, "text", localizer.translate("classroom.no_difference"), is_dashed=False),
    )
    x_axis = Axis(
        localizer.translate("classroom.difference"),
        (min(-_MIN_AXIS_HALF_WIDTH, edges[0]), max(_MIN_AXIS_HALF_WIDTH, edges[-1])),
    )
    return Chart("", x_axis, Axis(is_hidden=True), layers, min_height=_CHART_HEIGHT_PX)


def _build_summary_table(
    context: ViewContext, summaries: list[FoldSummary], interval_bounds: Floats
) -> Table:
    localizer = context.localizer
    (mean_a, sd_a), (mean_b, sd_b) = (
        (summary.mean or 0.0, summary.sd or 0.0) for summary in summaries
    )
    difference = round(mean_b - mean_a, 12)
    cells = (
        *(
            Cell(
                localizer.format_expression(
                    localizer.format_number(mean), " ± ", localizer.format_number(sd)
                ),
                mean,
            )
            for mean, sd in ((mean_a, sd_a), (mean_b, sd_b))
        ),
        Cell(localizer.format_number(difference, signed=True), difference, is_bold=True),
        Cell(
            localizer.format_interval(*interval_bounds),
            (interval_bounds[0], interval_bounds[1]),
            is_bold=True,
        ),
    )
    columns = (
        *(
            Column(
                localizer.translate(
                    "classroom.mean_and_sd", model=context.format_model_name(model_index)
                )
            )
            for model_index in context.evaluation.model_indexes
        ),
        Column(localizer.translate("classroom.difference")),
        Column(localizer.translate("evaluate.interval", level=0.95), "interval"),
    )
    return Table(columns, (Row(cells),))


def build_uncertainty_demo(context: ViewContext) -> list[Block]:
    localizer, state = context.localizer, context.state
    dataset = simulate_model_pair(
        localizer, int(_SAMPLE_SIZE.get_value(state)), get_sample_seeds(state, _SAMPLE_INDEX)
    )
    pair_context = create_simulation_context(dataset, localizer, _THRESHOLD)
    evaluation = pair_context.evaluation
    summaries = [
        summary
        for model_index in evaluation.model_indexes
        if (summary := compute_fold_summary(evaluation, model_index, ACCURACY))
    ]
    replicates_a, replicates_b = (
        draw_replicates(
            ACCURACY,
            evaluation.get_outcomes(model_index),
            _THRESHOLD,
            IntervalSettings(),
            paired=True,
        )
        for model_index in evaluation.model_indexes
    )
    differences = np.round(replicates_b - replicates_a, 12)
    interval_bounds = np.quantile(differences, (0.025, 0.975))
    is_significant = interval_bounds[0] > 0 or interval_bounds[1] < 0
    conclusion_text = localizer.translate(
        "classroom.excludes_zero" if is_significant else "classroom.includes_zero"
    )
    return [
        Controls(
            (
                _SAMPLE_SIZE.create_slider(context),
                _SAMPLE_INDEX.create_increment_button(
                    localizer.translate("classroom.new_sample"), 1
                ),
            )
        ),
        _build_fold_chart(pair_context, summaries),
        _build_bootstrap_chart(pair_context, differences, interval_bounds),
        _build_summary_table(pair_context, summaries, interval_bounds),
        build_conclusion_note(context, conclusion_text),
    ]
