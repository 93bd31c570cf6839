"""The confidence interval and bootstrap replicates of the median absolute error."""

import math

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.message import Message
from evalgui.data.settings import IntervalSettings
from evalgui.metrics.arithmetic import compute_weighted_quantiles
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.regression import MEDIAN_AE
from evalgui.stats.distributions import compute_z_critical
from evalgui.stats.effective_size import compute_effective_counts, compute_kish_size
from evalgui.stats.limits import RawInterval
from evalgui.stats.resampling import ReplicateBatch, draw_in_batches, get_resampling_units, is_iid

_CELL_COUNT = 256


def compute_order_statistic_interval(outcomes: Outcomes, level: float) -> RawInterval | Message:
    """Return the distribution-free interval of the median, at the effective sample size n.

    The limits are the absolute errors of rank ⌊(n + 1 − z√n) / 2⌋ from each end. Return a message
    if n is too small or the limits are equal.
    """
    value, effective_size = MEDIAN_AE.compute_value(outcomes, None), float(len(outcomes))
    if not is_iid(outcomes) or outcomes.counts is not None:
        effective_size = compute_effective_counts(
            outcomes, np.abs(outcomes.residuals) > value, level
        )[1][0]
    # Even the interval from the minimum to the maximum has a coverage below `level`.
    if 2 * 0.5**effective_size > 1 - level:
        return Message("methods.too_few_rows")
    rank = max(
        math.floor(
            (effective_size + 1 - compute_z_critical(level) * math.sqrt(effective_size)) / 2 + 1e-9
        ),
        1,
    )
    tail_probability = (rank - 0.5) / effective_size
    low, high = compute_weighted_quantiles(
        np.abs(outcomes.residuals),
        outcomes.total_weights,
        np.array([tail_probability, 1 - tail_probability]),
    )
    return (
        RawInterval((low, high), "order_statistics")
        if low < high
        else Message("methods.tied_median")
    )


def draw_median_replicates(outcomes: Outcomes, settings: IntervalSettings) -> Floats:
    """Return `settings.replicates` bootstrap replicates of the median absolute error.

    Errors are binned at up to `_CELL_COUNT` quantiles around the median; each tail is merged into
    the outermost cell.
    """
    errors, units = np.abs(outcomes.residuals), get_resampling_units(outcomes, settings.seed)
    half_width = min(2.5 / math.sqrt(compute_kish_size(outcomes)), 0.5)
    probabilities = np.linspace(0.5 - half_width, 0.5 + half_width, _CELL_COUNT)
    cell_values = np.unique(
        compute_weighted_quantiles(errors, outcomes.total_weights, probabilities)
    )
    cells = np.searchsorted((cell_values[:-1] + cell_values[1:]) / 2, errors)
    sums = units.compute_sums(None, cells, len(cell_values))

    def draw_batch(batch: ReplicateBatch) -> Floats:
        cumulative_weights = units.resample_sums(sums, batch).cumsum(axis=1)
        half_weight = cumulative_weights[:, -1:] / 2
        lower_indexes, upper_indexes = (
            (cumulative_weights < half_weight * (1 + tolerance)).sum(axis=1)
            for tolerance in (-1e-13, 1e-13)
        )
        return np.asarray(
            (
                cell_values[lower_indexes]
                + cell_values[np.minimum(upper_indexes, len(cell_values) - 1)]
            )
            / 2
        )

    return draw_in_batches(settings, draw_batch)
