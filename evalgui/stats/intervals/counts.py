"""Confidence intervals and bootstrap replicates for metrics of the confusion matrix."""

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.message import Message
from evalgui.data.settings import IntervalSettings
from evalgui.metrics.arithmetic import compute_nan_mean, divide_or_nan
from evalgui.metrics.definition import CountMetric
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats import confusion_sampling
from evalgui.stats.effective_size import compute_design_correction, count_class_cases
from evalgui.stats.limits import (
    Limits,
    RawInterval,
    compute_outer_limits,
    compute_percentile_limits,
    scale_interval,
)
from evalgui.stats.resampling import ReplicateBatch, draw_in_batches
from evalgui.stats.small_class_correction import compute_small_class_correction
from evalgui.stats.wilson import compute_wilson_limits

_MIN_CLASS_CASES = 10
_MAX_ERROR_FACTOR = 2


def draw_count_replicates(
    metric: CountMetric,
    outcomes: Outcomes,
    threshold: float | None,
    settings: IntervalSettings,
    per_class: bool = False,
) -> Floats:
    def draw_batch(batch: ReplicateBatch) -> Floats:
        counts = confusion_sampling.draw_bootstrap_counts(outcomes, threshold, batch)
        return metric.apply_formula(counts.to_one_vs_rest() if per_class else counts)

    return draw_in_batches(settings, draw_batch)


def compute_auto_interval(
    metric: CountMetric,
    outcomes: Outcomes,
    threshold: float | None,
    settings: IntervalSettings,
    per_class: bool = False,
) -> RawInterval:
    """Return the interval of mode `auto`, for each class against the rest if `per_class`.

    A proportion gets Wilson's interval at its effective sample size. Other metrics of an ungrouped
    binary table get a Dirichlet credible interval. The rest get the outer limits of that interval
    and a percentile bootstrap, bias-corrected for several classes (project-specific), or only the
    bootstrap if there are too many error cells.
    """
    level, counts = settings.level, outcomes.compute_counts(threshold)
    counts = counts.to_one_vs_rest() if per_class else counts
    if metric.fraction is not None:
        proportion = divide_or_nan(*metric.fraction(counts))
        trials = confusion_sampling.compute_effective_trials(
            metric.fraction, outcomes, threshold, level, per_class=per_class
        )
        return RawInterval(compute_wilson_limits(proportion * trials, trials, level), "wilson")

    def draw_dirichlet_values(batch: ReplicateBatch) -> Floats:
        drawn_counts = confusion_sampling.draw_dirichlet_counts(
            outcomes, threshold, level, batch, per_class=per_class
        )
        return metric.apply_formula(drawn_counts)

    is_binary = per_class or outcomes.task.has_positive_class
    intervals: list[Limits] = []
    if is_binary or not confusion_sampling.has_many_error_cells(outcomes):
        intervals.append(
            compute_percentile_limits(draw_in_batches(settings, draw_dirichlet_values), level)
        )
    if is_binary and outcomes.groups is None:
        return RawInterval(intervals[0], "dirichlet")
    value = metric.apply_formula(counts)
    replicates = draw_count_replicates(metric, outcomes, threshold, settings, per_class)
    # An average over many small classes is biased, and a replicate has twice that bias.
    bias = 0.0 if is_binary else compute_nan_mean(replicates) - value
    factor = compute_design_correction(outcomes, level)
    if not is_binary and metric.is_macro_average:
        factor = max(
            factor, min(compute_small_class_correction(outcomes).error_factor, _MAX_ERROR_FACTOR)
        )
    bootstrap_limits = scale_interval(
        compute_percentile_limits(replicates - bias, level), value, factor
    )
    intervals.append((bootstrap_limits[0] - bias, bootstrap_limits[1] - bias))
    caveat = None if is_binary else create_small_class_caveat(metric, outcomes)
    return RawInterval(compute_outer_limits(*intervals), "dirichlet_bootstrap", caveat)


def create_small_class_caveat(metric: CountMetric, outcomes: Outcomes) -> Message | None:
    """Return a caveat for a macro average with a class under `_MIN_CLASS_CASES`, else None."""
    if not metric.is_macro_average:
        return None
    class_case_counts = count_class_cases(outcomes)
    small_class_count = int(
        np.count_nonzero((class_case_counts > 0) & (class_case_counts < _MIN_CLASS_CASES))
    )
    return Message("methods.small_classes", fewest=_MIN_CLASS_CASES) if small_class_count else None
