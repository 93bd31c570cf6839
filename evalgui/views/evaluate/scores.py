"""Histograms of the scores of each class, with the threshold."""

import numpy as np

from evalgui.analysis.curves import compute_score_histogram
from evalgui.data.arrays import Floats
from evalgui.metrics.arithmetic import divide_or_nan
from evalgui.metrics.calibration import sort_forecasts
from evalgui.metrics.outcomes import Outcomes
from evalgui.views.core.blocks import Block, Note
from evalgui.views.core.chart import Axis, Bars, Chart, Layer, ReferenceLine
from evalgui.views.core.state import State
from evalgui.views.core.view import View, ViewContext, has_scores_or_confidence
from evalgui.views.shared.score_axis import get_score_range, round_dragged_threshold


def _compute_score_histograms(outcomes: Outcomes) -> tuple[Floats, Floats, Floats]:
    """Return the bin edges and the histograms of the positives and the negatives.

    Each histogram is normalized by its own total, so that a rare class stays visible. In a
    multi-class task, the positives are the correct predictions.
    """
    sorted_scores = sort_forecasts(outcomes)
    edges = np.linspace(*get_score_range(outcomes), 21 if len(outcomes) < 1000 else 51)
    positive_proportions, negative_proportions = (
        np.nan_to_num(
            divide_or_nan(compute_score_histogram(class_scores, edges), class_scores.total)
        )
        for class_scores in (sorted_scores.positive, sorted_scores.negative)
    )
    return edges, positive_proportions, negative_proportions


def build_score_chart(context: ViewContext) -> Chart:
    localizer, outcomes, threshold = context.localizer, context.outcomes, context.threshold
    edges, positive_proportions, negative_proportions = outcomes.cache.get_or_compute(
        "score histograms", lambda: _compute_score_histograms(outcomes)
    )
    limits = float(edges[0]), float(edges[-1])
    if context.evaluation.task.uses_one_vs_rest:
        bars = (
            Bars(edges, positive_proportions, "negative", localizer.translate("evaluate.right")),
            Bars(
                edges,
                negative_proportions,
                "positive",
                localizer.translate("evaluate.wrong"),
                is_hatched=True,
            ),
        )
        x_axis = Axis(localizer.translate("evaluate.score_of_predicted"), limits)
        return Chart("", x_axis, Axis(localizer.translate("evaluate.share")), bars, min_height=140)

    def on_drag(state: State, x: float, y: float) -> State:
        return state.with_threshold(round_dragged_threshold(x, limits))

    positive_name, negative_name = context.evaluation.class_names
    layers: list[Layer] = [
        Bars(
            edges,
            negative_proportions,
            "negative",
            localizer.translate("evaluate.actually", name=negative_name),
        ),
        Bars(
            edges,
            positive_proportions,
            "positive",
            localizer.translate("evaluate.actually", name=positive_name),
            is_hatched=True,
        ),
    ]
    if threshold is not None:
        label_key = "evaluate.threshold_at" if context.is_report else "evaluate.drag_threshold"
        layers.append(
            ReferenceLine(
                threshold,
                "text",
                localizer.translate(label_key, threshold=threshold),
                is_dashed=False,
            )
        )
    x_axis = Axis(localizer.translate("evaluate.score_of", name=positive_name), limits)
    return Chart(
        "",
        x_axis,
        Axis(localizer.translate("evaluate.share_of_class")),
        tuple(layers),
        on_drag,
        min_height=140,
    )


def _build_scores_view(context: ViewContext) -> list[Block]:
    if not context.outcomes.has_scores and context.outcomes.confidence is None:
        return [Note(context.localizer.translate("undefined.no_scores"), "muted")]
    return [build_score_chart(context)]


SCORES_VIEW = View("scores", "evaluate.scores", _build_scores_view, has_scores_or_confidence)
