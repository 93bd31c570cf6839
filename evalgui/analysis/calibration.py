"""Reliability diagram data: mean predicted probability and observed frequency per bin."""

from dataclasses import dataclass

import numpy as np

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.arrays import Floats
from evalgui.data.message import Message
from evalgui.data.results import Estimate, Interval
from evalgui.metrics.calibration import CalibrationBins, compute_calibration_bins, get_forecasts
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.effective_size import compute_effective_counts
from evalgui.stats.wilson import compute_wilson_limits

CALIBRATION_METRICS = "brier", "ece", "calibration_slope", "calibration_intercept"


@dataclass(frozen=True)
class ReliabilityBin:
    low: float
    high: float
    is_first: bool
    """The first bin is [low, high]; all others are (low, high]."""
    case_count: int
    weight_fraction: float
    mean_probability: float | None
    """None if the bin is empty."""
    observed_frequency: Estimate


def compute_reliability_bins(
    evaluation: Evaluation, outcomes: Outcomes
) -> tuple[ReliabilityBin, ...] | None:
    """Return the cached bins with Wilson intervals, or None if the computation is deferred."""
    settings = evaluation.settings
    key = "reliability", settings.bins, settings.equal_count_bins, settings.intervals
    return evaluation.compute_or_defer(
        outcomes.cache, key, lambda: _create_reliability_bins(evaluation, outcomes)
    )


def _create_reliability_bins(
    evaluation: Evaluation, outcomes: Outcomes
) -> tuple[ReliabilityBin, ...]:
    settings = evaluation.settings
    level = settings.intervals.level
    bin_totals = compute_calibration_bins(outcomes, settings.bins, settings.equal_count_bins)
    case_counts, successes, trials = _compute_bin_sample_sizes(outcomes, bin_totals, level)
    lows, highs = compute_wilson_limits(successes, trials, level)
    edges, bins = bin_totals.edges.tolist(), []
    for index, bin_weight in enumerate(bin_totals.total_weights.tolist()):
        common_fields = edges[index], edges[index + 1], index == 0, int(case_counts[index])
        if bin_weight <= 0:
            bins.append(
                ReliabilityBin(
                    *common_fields, 0.0, None, Estimate(None, Message("calibration.empty"))
                )
            )
            continue
        interval = Interval(float(lows[index]), float(highs[index]), "wilson")
        frequency = float(bin_totals.event_weights[index]) / bin_weight
        observed = Estimate(frequency, interval=interval if evaluation.has_intervals else None)
        weight_fraction = bin_weight / float(bin_totals.total_weights.sum())
        bins.append(
            ReliabilityBin(
                *common_fields,
                weight_fraction,
                float(bin_totals.probability_sums[index]) / bin_weight,
                observed,
            )
        )
    return tuple(bins)


def _compute_bin_sample_sizes(
    outcomes: Outcomes, bin_totals: CalibrationBins, level: float
) -> tuple[Floats, Floats, Floats]:
    """Return the case count, effective successes and effective trials of each bin."""
    if outcomes.weights is None and outcomes.groups is None:
        return bin_totals.total_weights, bin_totals.event_weights, bin_totals.total_weights
    probabilities, is_event = get_forecasts(outcomes)
    bin_indexes = np.searchsorted(bin_totals.edges[1:-1], probabilities)
    bin_count = len(bin_totals.total_weights)
    case_counts = np.bincount(bin_indexes, outcomes.counts, bin_count).astype(np.float64)
    return case_counts, *compute_effective_counts(outcomes, is_event, level, bin_indexes, bin_count)
