"""Table cells for estimates and standard notes, shared by all views."""

import math

from evalgui.data.results import Estimate
from evalgui.metrics.definition import Metric
from evalgui.text.localizer import LocalizedText, Localizer
from evalgui.views.core.blocks import Cell, Column, Note, Whisker
from evalgui.views.core.chart import Tone
from evalgui.views.core.state import create_glossary_action
from evalgui.views.core.view import ViewContext

PENDING_TEXT = "…"


def format_metric_name(localizer: Localizer, metric: Metric | str) -> LocalizedText:
    return localizer.translate(f"metrics.{metric if isinstance(metric, str) else metric.id}")


def create_metric_cell(localizer: Localizer, metric: Metric, *, is_bold: bool = False) -> Cell:
    return Cell(
        format_metric_name(localizer, metric),
        is_bold=is_bold,
        on_click=create_glossary_action(metric.id),
    )


def create_count_cell(localizer: Localizer, count: float) -> Cell:
    return Cell(localizer.format_count(count), float(count))


def create_value_cell(localizer: Localizer, estimate: Estimate, *, is_bold: bool = False) -> Cell:
    if estimate.value is None:
        reason = localizer.translate(estimate.undefined_reason) if estimate.undefined_reason else ""
        return Cell(localizer.translate("undefined.word"), tooltip=reason, tone="muted")
    tooltip = localizer.translate(estimate.note) if estimate.note else ""
    return Cell(localizer.format_number(estimate.value), estimate.value, tooltip, is_bold=is_bold)


def create_interval_column(localizer: Localizer, level: float) -> Column:
    return Column(localizer.translate("evaluate.interval", level=level), "interval")


def create_interval_cell(localizer: Localizer, estimate: Estimate) -> Cell:
    interval = estimate.interval
    if interval is None:
        if estimate.no_interval_reason:
            return Cell(
                localizer.translate("evaluate.no_interval"),
                tooltip=localizer.translate(estimate.no_interval_reason),
                tone="muted",
            )
        return Cell(PENDING_TEXT if estimate.is_pending else "", tone="muted")
    text = localizer.format_interval(interval.low, interval.high)
    tooltip = str(localizer.translate(f"methods.{interval.method}"))
    if interval.caveat:
        text = localizer.format_expression("≈ ", text)
        tooltip = f"{tooltip}\n{localizer.translate(interval.caveat)}"
    limits = interval.low, interval.high
    return Cell(text, limits, tooltip, "muted", on_click=create_glossary_action(interval.method))


def create_optional_interval_columns(context: ViewContext) -> tuple[Column, ...]:
    """Return the interval column, or an empty tuple if intervals are disabled."""
    level = context.evaluation.settings.intervals.level
    return (
        (create_interval_column(context.localizer, level),)
        if context.evaluation.has_intervals
        else ()
    )


def create_optional_interval_cells(context: ViewContext, estimate: Estimate) -> tuple[Cell, ...]:
    """Return the cells that belong under `create_optional_interval_columns`."""
    return (
        (create_interval_cell(context.localizer, estimate),)
        if context.evaluation.has_intervals
        else ()
    )


def compute_whisker_scale(metric: Metric, estimates: list[Estimate]) -> tuple[float, float]:
    """Return (0, 1) if that is the range of `metric`, else the range that `estimates` span."""
    if metric.value_range == (0, 1):
        return metric.value_range
    values = [0.0, metric.ideal_value]
    for estimate in estimates:
        values += [] if estimate.value is None else [estimate.value]
        values += [estimate.interval.low, estimate.interval.high] if estimate.interval else []
        values += [estimate.baseline.value] if estimate.baseline else []
    finite = [value for value in values if math.isfinite(value)]
    return min(finite), max(finite)


def create_whisker_cell(
    estimate: Estimate, scale: tuple[float, float], tone: Tone = "accent"
) -> Cell:
    def normalize(value: float) -> float:
        return min(max((value - scale[0]) / (scale[1] - scale[0] or 1), 0), 1)

    if estimate.value is None:
        return Cell()
    interval, baseline = estimate.interval, estimate.baseline
    return Cell(
        whisker=Whisker(
            normalize(estimate.value),
            normalize(interval.low) if interval else None,
            normalize(interval.high) if interval else None,
            normalize(baseline.value) if baseline else None,
            tone,
        )
    )


def build_pending_note(context: ViewContext) -> Note:
    return Note(context.localizer.translate("window.computing"), "muted")
