"""The distribution of a regression's residuals: Q-Q plot, quantiles and largest errors."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evalgui.data.arrays import Floats, Integers
from evalgui.data.cache import memoize_on_argument
from evalgui.data.message import Message
from evalgui.data.results import Estimate, Interval
from evalgui.metrics.arithmetic import compute_weighted_quantiles, divide_or_nan, sum_products
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.distributions import compute_z_critical
from evalgui.stats.effective_size import compute_kish_size

_SUMMARY_QUANTILE_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_MAX_QQ_POINTS = 400
_MAX_LARGEST_ERRORS = 10
RANGE_METRIC_IDS = "mae", "bias"
"""The metrics that are estimated in each range of the true value."""
_STANDARD_NORMAL = NormalDist()


@dataclass(frozen=True, eq=False)
class QQPlotData:
    normal_quantiles: Floats
    residual_quantiles: Floats
    """At the same quantile levels as `normal_quantiles`."""
    quartiles: Floats

    @property
    def reference_line(self) -> Floats:
        """The quantiles of a normal distribution with the same quartiles; robust to outliers."""
        lower, upper = self.quartiles
        slope = (upper - lower) / (2 * _STANDARD_NORMAL.inv_cdf(0.75))
        return np.asarray((lower + upper) / 2 + slope * self.normal_quantiles)


@dataclass(frozen=True, eq=False)
class LargestErrors:
    row_indexes: Integers
    squared_error_fraction: float
    """NaN if the total squared error is 0."""


@memoize_on_argument
def compute_qq_plot_data(outcomes: Outcomes) -> QQPlotData:
    case_count = outcomes.case_count
    ranks = np.arange(min(case_count, _MAX_QQ_POINTS), dtype=np.float64)
    if case_count > _MAX_QQ_POINTS:
        # Equal steps in z preserve the tails, which the plot is meant to show.
        min_z = _STANDARD_NORMAL.inv_cdf(0.5 / case_count)
        grid_levels = [_STANDARD_NORMAL.cdf(z) for z in np.linspace(min_z, -min_z, _MAX_QQ_POINTS)]
        ranks = np.unique(np.floor(np.array(grid_levels) * case_count))
    quantile_levels = (ranks + 0.5) / case_count
    quantile_values = compute_weighted_quantiles(
        outcomes.residuals, outcomes.total_weights, np.append(quantile_levels, [0.25, 0.75])
    )
    normal_quantiles = np.array([_STANDARD_NORMAL.inv_cdf(level) for level in quantile_levels])
    return QQPlotData(
        normal_quantiles,
        quantile_values[: len(quantile_levels)],
        quantile_values[len(quantile_levels) :],
    )


def estimate_residual_quantiles(outcomes: Outcomes, level: float | None) -> dict[float, Estimate]:
    """Return the estimates by quantile level, with order-statistic intervals.

    `level` is the confidence level, or None for no intervals. The ranks of the limits use the
    normal approximation of the binomial.
    """
    quantile_levels, sample_size = _SUMMARY_QUANTILE_LEVELS, compute_kish_size(outcomes)
    rank_margin = (
        compute_z_critical(level) * np.sqrt(sample_size * quantile_levels * (1 - quantile_levels))
        if level
        else 0
    )
    ranks = np.array(
        [
            np.floor(sample_size * quantile_levels - rank_margin),
            np.ceil(sample_size * quantile_levels + rank_margin) + 1,
        ]
    )
    quantile_values = compute_weighted_quantiles(
        outcomes.residuals,
        outcomes.total_weights,
        np.vstack([quantile_levels, (ranks - 0.5) / sample_size]),
    )
    has_bounds = (ranks[0] >= 1) & (ranks[1] <= sample_size)

    def create_estimate(value: float, low: float, high: float, has_limits: bool) -> Estimate:
        if level and has_limits:
            return Estimate(value, interval=Interval(low, high, "order_statistics"))
        return Estimate(
            value, no_interval_reason=Message("methods.too_few_rows") if level else None
        )

    return dict(
        zip(
            quantile_levels.tolist(),
            map(create_estimate, *quantile_values.tolist(), has_bounds),
            strict=True,
        )
    )


@memoize_on_argument
def find_largest_errors(outcomes: Outcomes) -> LargestErrors:
    errors = np.abs(outcomes.residuals)
    row_count = min(_MAX_LARGEST_ERRORS, len(errors))
    min_error = np.partition(errors, -row_count)[-row_count]
    row_indexes = np.append(
        np.flatnonzero(errors > min_error), np.flatnonzero(errors == min_error)[:row_count]
    )[:row_count]
    row_indexes = row_indexes[np.argsort(-errors[row_indexes], kind="stable")]
    errors = divide_or_nan(errors, errors[row_indexes[0]])
    weighted_errors = errors if outcomes.total_weights is None else errors * outcomes.total_weights
    return LargestErrors(
        row_indexes,
        float(
            divide_or_nan(
                sum_products(weighted_errors[row_indexes], errors[row_indexes]),
                sum_products(weighted_errors, errors),
            )
        ),
    )
