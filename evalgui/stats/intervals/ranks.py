"""Confidence intervals and bootstrap replicates for ranking metrics."""

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.progress import report_progress
from evalgui.data.settings import IntervalSettings
from evalgui.metrics.arithmetic import compute_nan_mean, divide_or_nan
from evalgui.metrics.definition import RankMetric
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking import Ranking
from evalgui.metrics.ranking_metrics import AVERAGE_PRECISION, ROC_AUC
from evalgui.stats.binned_ranking import BinnedRanking
from evalgui.stats.distributions import compute_t_correction, compute_z_critical
from evalgui.stats.effective_size import compute_design_correction
from evalgui.stats.jackknife import compute_jackknife, compute_row_influence
from evalgui.stats.limits import Limits, RawInterval, compute_outer_limits
from evalgui.stats.resampling import ReplicateBatch, draw_in_batches, draw_linearized_replicates
from evalgui.stats.wilson import compute_wilson_limits

_MAX_RESAMPLED_CLASSES = 30
_GUARD_DECAY_CASES, _GUARD_DECAY_ERRORS = 50, 2


def draw_rank_replicates(
    metric: RankMetric, outcomes: Outcomes, settings: IntervalSettings, per_class: bool = False
) -> Floats:
    """Return bootstrap replicates of `metric`, with shape (replicates, classes) if `per_class`.

    A mean over more than `_MAX_RESAMPLED_CLASSES` classes is linearized.
    """
    values = metric.compute_per_class(outcomes)
    is_averaged = len(values) > 1 and not per_class
    if is_averaged and len(values) > _MAX_RESAMPLED_CLASSES:
        value = metric.compute_value(outcomes, None)
        return draw_linearized_replicates(
            outcomes, value, compute_row_influence(metric, outcomes), settings
        )

    def draw_batch(batch: ReplicateBatch) -> Floats:
        replicates = np.full((batch.size, len(values)), np.nan)
        for class_code in np.flatnonzero(np.isfinite(values)).tolist():
            report_progress()
            binned = BinnedRanking.from_outcomes(outcomes, class_code)
            # Binning shifts the metric slightly, so recenter the replicates on the exact value.
            binning_offset = values[class_code] - metric.apply_formula(
                binned.to_ranking(binned.cell_weights)
            )
            replicates[:, class_code] = (
                metric.apply_formula(binned.resample_ranking(batch, shared_resamples=is_averaged))
                + binning_offset
            )
        return replicates if per_class else compute_nan_mean(replicates)

    return draw_in_batches(settings, draw_batch)


def compute_delong_interval(
    outcomes: Outcomes, level: float, per_class: bool = False
) -> RawInterval:
    """Return the Wald interval of ROC AUC with DeLong's variance, as pROC and MedCalc print it."""
    jackknife = compute_jackknife(ROC_AUC, outcomes, level, exact=True)
    values = ROC_AUC.compute_per_class(outcomes)
    variances = np.where(jackknife.effective_sizes.min(axis=1) > 1, jackknife.variances, np.nan)
    value = values if per_class else compute_nan_mean(values)
    variance = variances if per_class else variances[0]
    if not per_class and len(values) > 1:
        variance = np.asarray(jackknife.variance_of_mean)
    half_width = compute_z_critical(level) * np.sqrt(variance)
    return RawInterval((value - half_width, value + half_width), "delong")


def compute_auto_interval(
    metric: RankMetric, outcomes: Outcomes, level: float, per_class: bool = False
) -> RawInterval:
    """Return the project-specific interval of mode `auto`, for each class if `per_class`.

    It is the outer limits of a logit interval and a guard interval. ROC AUC uses DeLong's variance
    and Newcombe's guard. Other metrics use the jackknife variance and Wilson's guard; their limits
    also cover the bias-corrected logit interval and the effect of one more top-ranked negative.
    """
    jackknife = compute_jackknife(metric, outcomes, level)
    values = np.clip(metric.compute_per_class(outcomes), *metric.value_range)
    is_defined = np.isfinite(values)
    averaged_class_count = 1 if per_class else max(int(is_defined.sum()), 1)
    guard_limits = _compute_guard_limits(
        metric, values, jackknife.effective_sizes, level, averaged_class_count
    )
    value = values
    variance = jackknife.variances
    bias = jackknife.biases
    top_negative_loss = jackknife.top_negative_losses
    minority_size = jackknife.effective_sizes.min(axis=1)
    if not per_class:
        value, variance = compute_nan_mean(values), np.asarray(jackknife.variance_of_mean)
        bias = bias.sum() / averaged_class_count
        top_negative_loss = top_negative_loss.max() / averaged_class_count
        lower_margin, upper_margin = (
            np.sqrt(np.nansum(np.square(limit - values))) / averaged_class_count
            for limit in guard_limits
        )
        guard_limits = (value - lower_margin, value + upper_margin)
        minority_size = minority_size[is_defined].sum()
    t_correction = compute_t_correction(level, np.maximum(2 * minority_size, 10))
    z = compute_z_critical(level) * np.maximum(
        compute_design_correction(outcomes, level), t_correction
    )
    low, high = _compute_logit_limits(metric, value, z * np.sqrt(variance))
    intervals = [(low, high), (low - bias, high - bias), guard_limits]
    if metric is ROC_AUC:
        return RawInterval(compute_outer_limits(*intervals), "delong_newcombe")
    # These metrics depend on the few highest-scoring negatives, which a sample often lacks.
    intervals.append(
        (value - compute_z_critical(level) * np.sqrt(variance + top_negative_loss**2 / 2), value)
    )
    return RawInterval(compute_outer_limits(*intervals), "jackknife_wilson")


def _compute_logit_limits(metric: RankMetric, value: Floats, half_width: Floats) -> Limits:
    """Return `value` ± `half_width`, applied on the logit scale by the delta method.

    A metric with an unbounded range gets the untransformed Wald limits.
    """
    min_value, max_value = metric.value_range
    if not np.isfinite(max_value - min_value):
        return value - half_width, value + half_width
    proportion = (value - min_value) / (max_value - min_value)
    odds_ratio = np.exp(
        np.minimum(
            divide_or_nan(half_width / (max_value - min_value), proportion * (1 - proportion)), 50
        )
    )
    low, high = (
        proportion / (proportion + (1 - proportion) * factor)
        for factor in (odds_ratio, 1 / odds_ratio)
    )
    return min_value + (max_value - min_value) * low, min_value + (max_value - min_value) * high


def _compute_guard_limits(
    metric: RankMetric,
    values: Floats,
    effective_sizes: Floats,
    level: float,
    averaged_class_count: int,
) -> Limits:
    """Return limits that need no variance estimate: Newcombe's for ROC AUC, else Wilson's.

    They depend only on `values` and the class sizes, so they hold when there are too few errors to
    estimate the variance. They narrow as cases and errors increase (project-specific).
    """
    if metric.value_range != (0, 1):
        return values, values
    case_count, min_value = effective_sizes[:, 0], np.zeros(len(values))
    if metric is not AVERAGE_PRECISION:
        worst_ranking = Ranking.from_bins(
            effective_sizes[:, :1] * [0, 1], effective_sizes[:, 1:] * [1, 0]
        )
        case_count, min_value = effective_sizes.min(axis=1), metric.apply_formula(worst_ranking)
    proportion = np.clip(divide_or_nan(values - min_value, 1 - min_value), 0, 1)
    size_ratio = case_count / _GUARD_DECAY_CASES
    error_count = case_count * np.minimum(proportion, 1 - proportion)
    if metric is AVERAGE_PRECISION:
        # A low average precision has far less variance than a proportion of the same size.
        size_ratio, error_count = size_ratio**3, case_count * (1 - proportion)
    # With many cases and errors the variance estimate is reliable, and the full guard would only
    # add width.
    variance_divisor = (
        np.maximum(np.minimum(size_ratio, error_count / _GUARD_DECAY_ERRORS), 1)
        * averaged_class_count**0.5
    )
    if metric is ROC_AUC:
        return compute_newcombe_limits(
            values,
            effective_sizes[:, 0],
            effective_sizes[:, 1],
            compute_z_critical(level) / np.sqrt(variance_divisor),
        )
    low, high = compute_wilson_limits(
        proportion * case_count * variance_divisor, case_count * variance_divisor, level
    )
    return min_value + (1 - min_value) * low, min_value + (1 - min_value) * high


def compute_newcombe_limits(
    auc: Floats, positive_count: Floats, negative_count: Floats, z: Floats | float
) -> Limits:
    """Return Newcombe's (2006) score interval for ROC AUC, solved by bisection.

    It contains every true AUC from which `auc` is at most `z` standard errors away.
    """
    scale = divide_or_nan(z**2, positive_count * negative_count)
    size_factor = (positive_count + negative_count) / 2 - 1
    limits = np.array([auc, auc])
    step = np.array([-auc, 1 - auc])
    for _ in range(48):
        step /= 2
        candidate = limits + step
        variance = (
            candidate
            * (1 - candidate)
            * (1 + size_factor * ((1 - candidate) / (2 - candidate) + candidate / (1 + candidate)))
        )
        limits += step * ((auc - candidate) ** 2 <= scale * variance)
    return limits[0], limits[1]
