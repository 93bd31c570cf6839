"""ROC and precision-recall curves."""

import numpy as np

from evalgui.analysis.curves import Curve, compute_display_curve, compute_one_vs_rest_curve
from evalgui.data.arrays import Floats
from evalgui.metrics.count_metrics import PRECISION, RECALL, SPECIFICITY
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking_metrics import AVERAGE_PRECISION, ROC_AUC
from evalgui.stats.intervals.bands import compute_pr_band, compute_roc_band
from evalgui.views.core.blocks import Block, Choice, Controls, Note, SideBySide
from evalgui.views.core.chart import Band, Chart, Layer, Points, Tone
from evalgui.views.core.state import State, create_option_setter
from evalgui.views.core.view import ReportScope, ReportSection, View, ViewContext, has_scores
from evalgui.views.shared.curve_charts import (
    DragHandler,
    build_pr_chart,
    build_pr_line,
    build_roc_chart,
    build_roc_line,
)

_MAX_PLOTTED_CLASSES = 6


def _create_snapping_drag_handler(curve: Curve, x: Floats, y: Floats) -> DragHandler:
    """Return a handler that applies the threshold of the nearest point of (`x`, `y`)."""

    def on_drag(state: State, pointer_x: float, pointer_y: float) -> State:
        nearest_index = np.nanargmin((x - pointer_x) ** 2 + (y - pointer_y) ** 2)
        return state.with_threshold(curve.thresholds[nearest_index])

    return on_drag


def _build_confidence_band(
    context: ViewContext, outcomes: Outcomes, curve_id: str, tone: Tone
) -> list[Band]:
    """Return a list with the band of curve "roc" or "pr"; empty if it is unavailable or pending."""
    evaluation, settings = context.evaluation, context.state.settings.intervals
    if not evaluation.has_intervals:
        return []
    compute_band = {"roc": compute_roc_band, "pr": compute_pr_band}[curve_id]
    band = evaluation.compute_or_defer(
        outcomes.cache, (compute_band, settings), lambda: compute_band(outcomes, settings)
    )
    return (
        [Band(*band, tone, context.localizer.translate("evaluate.band", level=settings.level))]
        if band
        else []
    )


def build_binary_curve_charts(context: ViewContext) -> tuple[Chart, Chart]:
    """Return the selected model's ROC and precision-recall charts. Both classes must be present."""
    localizer = context.localizer
    outcomes = context.outcomes
    threshold = context.threshold
    tone = context.model_index
    curve, counts = compute_display_curve(outcomes), outcomes.compute_counts(threshold)
    recall = RECALL.apply_formula(counts)
    precision = PRECISION.apply_formula(counts)
    fpr = 1 - SPECIFICITY.apply_formula(counts)
    point_label = localizer.translate(
        "evaluate.labels_point" if threshold is None else "evaluate.threshold_point"
    )

    def build_operating_point(x: Floats, y: Floats) -> Points:
        return Points(np.atleast_1d(x), np.atleast_1d(y), "text", point_label, "large", "ring")

    auc_label = localizer.translate("evaluate.auc", value=ROC_AUC.compute_value(outcomes, None))
    ap_label = localizer.translate(
        "evaluate.ap", value=AVERAGE_PRECISION.compute_value(outcomes, None)
    )
    roc_layers: list[Layer] = [
        build_roc_line(localizer, curve, tone, auc_label),
        build_operating_point(fpr, recall),
    ]
    pr_layers: list[Layer] = [
        build_pr_line(localizer, curve, tone, ap_label),
        build_operating_point(recall, precision),
    ]
    roc_layers += _build_confidence_band(context, outcomes, "roc", tone)
    pr_layers += _build_confidence_band(context, outcomes, "pr", tone)
    prevalence = float(outcomes.class_totals[0] / outcomes.class_totals.sum())
    return (
        build_roc_chart(
            localizer, roc_layers, _create_snapping_drag_handler(curve, curve.fpr, curve.recall)
        ),
        build_pr_chart(
            localizer,
            pr_layers,
            prevalence,
            _create_snapping_drag_handler(curve, curve.recall, curve.precision),
        ),
    )


def _build_one_vs_rest_blocks(context: ViewContext) -> list[Block]:
    localizer, outcomes = context.localizer, context.outcomes
    aucs = ROC_AUC.compute_per_class(outcomes)
    average_precisions = AVERAGE_PRECISION.compute_per_class(outcomes)
    plottable_indexes = np.flatnonzero(np.isfinite(aucs)).tolist()
    selected_index = context.state.get_option("curve class", -1)
    lowest_auc_indexes = sorted(
        sorted(plottable_indexes, key=lambda class_index: aucs[class_index])[:_MAX_PLOTTED_CLASSES]
    )
    roc_layers: list[Layer] = []
    pr_layers: list[Layer] = []
    for tone, class_index in enumerate(
        [selected_index] if selected_index in plottable_indexes else lowest_auc_indexes
    ):
        curve = compute_one_vs_rest_curve(outcomes, class_index)
        class_name = context.evaluation.class_names[class_index]
        roc_layers.append(
            build_roc_line(
                localizer,
                curve,
                tone,
                localizer.translate("evaluate.area", name=class_name, value=aucs[class_index]),
            )
        )
        pr_layers.append(
            build_pr_line(
                localizer,
                curve,
                tone,
                localizer.translate(
                    "evaluate.area", name=class_name, value=average_precisions[class_index]
                ),
            )
        )
    prevalence = None
    if selected_index in plottable_indexes:
        binary_outcomes = outcomes.cache.get_or_compute(
            ("one vs rest", selected_index), lambda: outcomes.to_one_vs_rest(selected_index)
        )
        roc_layers += _build_confidence_band(context, binary_outcomes, "roc", 0)
        pr_layers += _build_confidence_band(context, binary_outcomes, "pr", 0)
        prevalence = float(outcomes.class_totals[selected_index] / outcomes.class_totals.sum())
    is_truncated = len(plottable_indexes) > _MAX_PLOTTED_CLASSES
    overview_label = localizer.translate(
        "evaluate.weakest_classes" if is_truncated else "evaluate.every_class"
    )
    options = (
        (-1, overview_label),
        *(
            (class_index, context.format_class_name(class_index))
            for class_index in plottable_indexes
        ),
    )
    blocks: list[Block] = [
        Controls(
            (
                Choice(
                    localizer.translate("evaluate.one_vs_rest"),
                    options,
                    selected_index,
                    create_option_setter("curve class"),
                ),
            )
        ),
        SideBySide(
            (
                build_roc_chart(localizer, roc_layers),
                build_pr_chart(localizer, pr_layers, prevalence),
            )
        ),
    ]
    if context.is_report:
        selected_label = dict(options).get(selected_index, overview_label)
        blocks.append(
            Note(localizer.translate("evaluate.one_vs_rest_note", shown=selected_label), "muted")
        )
    return blocks


def _build_curves_view(context: ViewContext) -> list[Block]:
    if not context.outcomes.has_scores:
        return [Note(context.localizer.translate("undefined.no_scores"), "muted")]
    if np.count_nonzero(context.outcomes.class_totals) < 2:
        return [Note(context.localizer.translate("evaluate.no_curves"), "muted")]
    if context.evaluation.task.has_positive_class:
        return [SideBySide(build_binary_curve_charts(context))]
    return _build_one_vs_rest_blocks(context)


def _is_default_section(scope: ReportScope) -> bool:
    """With several binary models, the overlaid curves of Compare replace this section."""
    dataset = scope.dataset
    return scope.has_plots and (len(dataset.models) == 1 or dataset.task.uses_one_vs_rest)


CURVES_VIEW = View(
    "curves",
    "evaluate.curves",
    _build_curves_view,
    has_scores,
    report_section=ReportSection(_is_default_section, order=30),
)
