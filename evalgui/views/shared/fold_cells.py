"""The table cell that summarizes a metric over the folds."""

from evalgui.analysis.partitions.folds import (
    compute_fold_summary,
)
from evalgui.metrics.definition import Metric
from evalgui.views.core.blocks import Cell
from evalgui.views.core.cells import PENDING_TEXT
from evalgui.views.core.state import create_glossary_action
from evalgui.views.core.view import ViewContext


def build_fold_summary_cell(context: ViewContext, model_index: int, metric: Metric) -> Cell:
    """Build a cell with the mean ± standard deviation of `metric` over the folds.

    If the metric is undefined in some folds, "(defined/total)" is appended.
    """
    localizer = context.localizer
    summary = compute_fold_summary(context.evaluation, model_index, metric)
    if summary is None:
        return Cell(PENDING_TEXT if context.is_incomplete else "", tone="muted")
    tooltip = (
        localizer.translate("compare.folds_left_out", n=summary.undefined_count)
        if summary.undefined_count
        else ""
    )
    if summary.mean is None:
        return Cell(localizer.translate("undefined.word"), tooltip=tooltip, tone="muted")
    parts: list[str] = [localizer.format_number(summary.mean)]
    parts += [] if summary.sd is None else [" ± ", localizer.format_number(summary.sd)]
    if summary.undefined_count:
        parts += [
            " (",
            localizer.format_count(len(summary.defined_values)),
            "/",
            localizer.format_count(len(summary.values)),
            ")",
        ]
    text = localizer.format_expression(*parts)
    return Cell(
        text,
        summary.mean,
        tooltip,
        "muted",
        standard_deviation=summary.sd,
        on_click=create_glossary_action("folds"),
    )
