"""Regression charts: predicted against actual values, residuals and their histogram."""

import numpy as np

from evalgui.data.arrays import Array, Floats
from evalgui.data.progress import report_progress
from evalgui.metrics.outcomes import Outcomes
from evalgui.views.core.chart import Axis, Bars, Chart, Density, Line, Points, ReferenceLine
from evalgui.views.core.view import ViewContext
from evalgui.views.shared.row_selection import select_value_range

_MAX_SCATTER_POINTS = 3000
_CHUNK_ROWS = 1 << 17
Range = tuple[float, float]


def _get_variable_values(outcomes: Outcomes, variable: str) -> Array:
    """Return the array of `variable`, which is "truth", "predicted" or "residual"."""
    assert outcomes.predicted is not None
    if variable == "residual":
        return outcomes.residuals
    return outcomes.truth if variable == "truth" else outcomes.predicted


def compute_value_range(outcomes: Outcomes, *variables: str) -> Range:
    """Return the cached joint minimum and maximum of `variables`, padded if they are equal."""

    def compute_range() -> Range:
        low = min(float(_get_variable_values(outcomes, variable).min()) for variable in variables)
        high = max(float(_get_variable_values(outcomes, variable).max()) for variable in variables)
        padding = 0 if low < high else max(abs(low), 1) / 2
        return low - padding, high + padding

    return outcomes.cache.get_or_compute(("range", variables), compute_range)


def _compute_uniform_histogram(
    outcomes: Outcomes, axes: list[tuple[str, Range]], bin_count: int
) -> Floats:
    """Return the total weight in each cell of a uniform grid with `bin_count` bins per axis.

    This is several times faster than NumPy's histogram functions, which search the bin edges.
    """
    sums, weights = np.zeros(bin_count ** len(axes)), outcomes.total_weights
    for start in range(0, len(outcomes), _CHUNK_ROWS):
        report_progress(start / len(outcomes))
        chunk, flat_indexes = slice(start, start + _CHUNK_ROWS), np.zeros(1, dtype=np.intp)
        for variable, (low, high) in axes:
            bin_positions = (_get_variable_values(outcomes, variable)[chunk] - low) * (
                bin_count / (high - low)
            )
            flat_indexes = flat_indexes * bin_count + bin_positions.astype(np.intp).clip(
                0, bin_count - 1
            )
        sums += np.bincount(flat_indexes, None if weights is None else weights[chunk], len(sums))
    return sums.reshape([bin_count] * len(axes))


def build_scatter_layer(
    context: ViewContext, x: tuple[str, Range], y: tuple[str, Range]
) -> Points | Density:
    """Return one point per row, or a density grid above `_MAX_SCATTER_POINTS` rows.

    `x` and `y` each hold a variable name and its axis range.
    """
    localizer, outcomes = context.localizer, context.outcomes
    if len(outcomes) > _MAX_SCATTER_POINTS:
        bin_count = 50 if len(outcomes) < 50_000 else 90
        counts = outcomes.cache.get_or_compute(
            ("density", x, y), lambda: _compute_uniform_histogram(outcomes, [y, x], bin_count)
        )
        return Density(
            counts, x[1], y[1], context.model_index, localizer.translate("evaluate.density")
        )

    def format_tooltip(row_index: int) -> str:
        values = {
            variable: float(_get_variable_values(outcomes, variable)[row_index])
            for variable in ("truth", "predicted", "residual")
        }
        return localizer.translate("evaluate.regression_point", **values)

    coordinates = _get_variable_values(outcomes, x[0]), _get_variable_values(outcomes, y[0])
    return Points(*coordinates, context.model_index, size="small", format_tooltip=format_tooltip)


def build_fit_chart(context: ViewContext) -> Chart:
    localizer = context.localizer
    limits = compute_value_range(context.outcomes, "truth", "predicted")
    identity_line = Line(
        np.array(limits),
        np.array(limits),
        "text",
        localizer.translate("evaluate.perfect"),
        "dashed",
    )
    return Chart(
        localizer.translate("evaluate.fit"),
        Axis(localizer.translate("evaluate.actual_value"), limits),
        Axis(localizer.translate("evaluate.predicted_value"), limits),
        (build_scatter_layer(context, ("truth", limits), ("predicted", limits)), identity_line),
        on_range=lambda state, x, y: select_value_range(state, "truth", x, "predicted", y),
        min_height=210,
    )


def build_residual_chart(context: ViewContext) -> Chart:
    localizer, x_range = context.localizer, compute_value_range(context.outcomes, "predicted")
    low, high = compute_value_range(context.outcomes, "residual")
    y_range = min(low, 0), max(high, 0)
    zero_line = ReferenceLine(
        0, "text", localizer.translate("evaluate.no_error"), is_vertical=False
    )
    return Chart(
        localizer.translate("evaluate.residuals"),
        Axis(localizer.translate("evaluate.predicted_value"), x_range),
        Axis(localizer.translate("evaluate.residual"), y_range),
        (build_scatter_layer(context, ("predicted", x_range), ("residual", y_range)), zero_line),
        on_range=lambda state, x, y: select_value_range(state, "predicted", x, "residual", y),
        min_height=210,
    )


def _compute_residual_bin_count(outcomes: Outcomes) -> int:
    """Return the Freedman-Diaconis bin count, clipped to 10-120, or 25 if the IQR is 0.

    The rule keeps a few outliers from compressing the other residuals into a few bins.
    """
    sample = outcomes.residuals[:: len(outcomes) // _MAX_SCATTER_POINTS + 1]
    low, high = compute_value_range(outcomes, "residual")
    bin_width = 2 * float(np.ptp(np.quantile(sample, [0.25, 0.75]))) / len(sample) ** (1 / 3)
    return int(np.clip((high - low) / bin_width, 10, 120)) if bin_width else 25


def build_residual_histogram(context: ViewContext) -> Chart:
    localizer, outcomes = context.localizer, context.outcomes
    limits = compute_value_range(outcomes, "residual")
    bin_count = outcomes.cache.get_or_compute(
        "residual bin count", lambda: _compute_residual_bin_count(outcomes)
    )
    heights = outcomes.cache.get_or_compute(
        "residual histogram",
        lambda: _compute_uniform_histogram(outcomes, [("residual", limits)], bin_count),
    )
    bars = Bars(np.linspace(*limits, bin_count + 1), heights, context.model_index)
    return Chart(
        "",
        Axis(localizer.translate("evaluate.residual")),
        Axis(localizer.translate("evaluate.cases")),
        (bars, ReferenceLine(0, "text", localizer.translate("evaluate.no_error"))),
        on_range=lambda state, x, y: select_value_range(state, "residual", x),
    )
