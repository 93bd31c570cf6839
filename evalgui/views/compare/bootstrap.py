"""The bootstrap distribution of the primary metric, and the controls of the interval settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.results import Estimate
from evalgui.data.settings import IntervalMode
from evalgui.metrics.definition import Metric
from evalgui.stats.estimation import draw_replicates
from evalgui.stats.limits import compute_percentile_limits
from evalgui.views.core.blocks import Block, Choice, Controls, Note, NumberField
from evalgui.views.core.cells import build_pending_note, format_metric_name
from evalgui.views.core.chart import Axis, Bars, Chart, Layer, ReferenceLine, Whiskers
from evalgui.views.core.state import State, create_glossary_action
from evalgui.views.core.view import View, ViewContext

_TARGET_BIN_COUNT = 32
_CONFIDENCE_LEVELS = 0.8, 0.9, 0.95, 0.99


def _create_interval_setter(
    field_name: str, convert: Callable[[Any], Any]
) -> Callable[[State, Any], State]:
    def set_field(state: State, value: Any) -> State:
        intervals = replace(state.settings.intervals, **{field_name: convert(value)})
        return state.with_settings(intervals=intervals)

    return set_field


def build_interval_controls(context: ViewContext) -> Controls:
    localizer, settings = context.localizer, context.state.settings.intervals
    mode_options = tuple(
        (mode.value, localizer.translate(f"compare.mode_{mode.value}")) for mode in IntervalMode
    )
    level_options = tuple(
        (level, localizer.format_percent(level))
        for level in sorted({*_CONFIDENCE_LEVELS, settings.level})
    )
    replicate_range, seed_range = (100, 100_000), (0, max(settings.seed, 99_999))
    return Controls(
        (
            Choice(
                localizer.translate("compare.intervals"),
                mode_options,
                settings.mode.value,
                _create_interval_setter("mode", IntervalMode),
            ),
            Choice(
                localizer.translate("compare.level"),
                level_options,
                settings.level,
                _create_interval_setter("level", float),
                False,
            ),
            NumberField(
                localizer.translate("compare.replicates"),
                settings.replicates,
                replicate_range,
                _create_interval_setter("replicates", int),
                step=1000,
                is_integer=True,
            ),
            NumberField(
                localizer.translate("compare.seed"),
                settings.seed,
                seed_range,
                _create_interval_setter("seed", int),
                is_integer=True,
            ),
        )
    )


@dataclass(frozen=True, eq=False)
class _BootstrapHistogram:
    edges: Floats
    heights: Floats
    percentile_limits: tuple[float, float]
    undefined_count: int


def _compute_bootstrap_histogram(
    context: ViewContext, metric: Metric, threshold: float | None
) -> _BootstrapHistogram:
    settings = context.state.settings.intervals
    replicate_values = draw_replicates(metric, context.outcomes, threshold, settings)
    finite_values = np.clip(replicate_values[np.isfinite(replicate_values)], *metric.value_range)
    low, high = compute_percentile_limits(
        np.clip(replicate_values, *metric.value_range), settings.level
    )
    edges = _compute_bin_edges(finite_values)
    heights = np.histogram(finite_values, edges)[0].astype(np.float64)
    return _BootstrapHistogram(
        edges, heights, (float(low), float(high)), len(replicate_values) - len(finite_values)
    )


def _compute_bin_edges(values: Floats) -> Floats:
    """Return bin edges whose width is a multiple of the smallest step between `values`.

    Otherwise the bins of a discrete metric would hold unequal numbers of possible values, and the
    histogram would show aliasing.
    """
    distinct_values = np.unique(values)
    minimum = distinct_values[0] if len(distinct_values) else 0.0
    value_span = distinct_values[-1] - minimum if len(distinct_values) else 0.0
    if value_span <= 1e-12 * abs(minimum):
        return np.asarray(minimum + (abs(minimum) or 1) * np.array([-0.005, 0.005]))
    resolution = max(np.diff(distinct_values).min(), value_span / 1000)
    bin_width = resolution * np.ceil(value_span / _TARGET_BIN_COUNT / resolution)
    return np.asarray(
        minimum
        - resolution / 2
        + bin_width * np.arange((value_span + resolution / 2) // bin_width + 2)
    )


def _build_bootstrap_chart(
    context: ViewContext, metric: Metric, estimate: Estimate, histogram: _BootstrapHistogram
) -> Chart:
    localizer, level = context.localizer, context.state.settings.intervals.level
    assert estimate.value is not None
    max_height = histogram.heights.max()
    layers: list[Layer] = [
        Bars(histogram.edges, histogram.heights, context.model_index),
        ReferenceLine(
            estimate.value, "text", localizer.translate("compare.observed"), is_dashed=False
        ),
        ReferenceLine(
            histogram.percentile_limits[0],
            "muted",
            localizer.translate("compare.middle", level=level),
        ),
        ReferenceLine(histogram.percentile_limits[1], "muted"),
    ]
    interval = estimate.interval
    if interval is not None and interval.method != "bootstrap":
        whisker_coordinates = np.array([[1.1 * max_height], [interval.low], [interval.high]])
        label = localizer.translate("evaluate.interval", level=level)
        layers.append(
            Whiskers(
                whisker_coordinates[0],
                whisker_coordinates[1],
                whisker_coordinates[2],
                "text",
                label,
                is_horizontal=True,
            )
        )
    x_label = format_metric_name(localizer, metric)
    if len(context.evaluation.model_indexes) > 1:
        x_label = localizer.translate(
            "compare.of_model", metric=x_label, model=context.format_model_name(context.model_index)
        )
    y_axis = Axis(localizer.translate("compare.resamples"), (0, 1.2 * max_height))
    return Chart("", Axis(x_label), y_axis, tuple(layers), min_height=150)


def _build_bootstrap_view(context: ViewContext) -> list[Block]:
    localizer = context.localizer
    evaluation = context.evaluation
    metric = context.evaluation.primary_metric
    settings, controls = evaluation.settings.intervals, build_interval_controls(context)
    if not evaluation.has_intervals:
        return [controls, Note(localizer.translate("compare.intervals_off"), "muted")]
    estimate = evaluation.estimate_metric(context.model_index, metric)
    if estimate.value is None:
        return [
            controls,
            Note(localizer.translate(estimate.undefined_reason or "undefined.word"), "muted"),
        ]
    threshold = evaluation.get_metric_threshold(context.model_index, metric)
    key = "bootstrap histogram", metric.cache_key, threshold, settings
    histogram = evaluation.compute_or_defer(
        context.outcomes.cache,
        key,
        lambda: _compute_bootstrap_histogram(context, metric, threshold),
    )
    if histogram is None:
        return [controls, build_pending_note(context)]
    if not histogram.heights.any():
        return [controls, Note(localizer.translate("methods.too_few_rows"), "muted")]
    has_groups = evaluation.dataset.groups is not None
    texts = [
        localizer.translate(
            "compare.resampled_groups" if has_groups else "compare.resampled_rows",
            level=settings.level,
            span=localizer.format_interval(*histogram.percentile_limits),
        )
    ]
    if histogram.undefined_count:
        texts.append(
            localizer.translate("compare.resamples_left_out", count=histogram.undefined_count)
        )
    note = Note(
        " ".join(texts),
        "muted",
        localizer.translate("methods.bootstrap"),
        create_glossary_action("bootstrap"),
    )
    return [controls, _build_bootstrap_chart(context, metric, estimate, histogram), note]


BOOTSTRAP_VIEW = View("bootstrap", "compare.bootstrap", _build_bootstrap_view, report_section=None)
