"""Pointwise confidence bands for the ROC and precision-recall curves of a binary task."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalgui.data.arrays import Floats, Mask
from evalgui.data.settings import IntervalMode, IntervalSettings
from evalgui.metrics.arithmetic import divide_or_nan
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking import Ranking
from evalgui.metrics.ranking_metrics import ROC_AUC
from evalgui.stats.binned_ranking import BinnedRanking
from evalgui.stats.effective_size import compute_design_correction
from evalgui.stats.jackknife import compute_jackknife
from evalgui.stats.limits import (
    Limits,
    compute_outer_limits,
    compute_percentile_limits,
    scale_interval,
)
from evalgui.stats.resampling import count_independent_units, draw_in_batches, simplify_outcomes
from evalgui.stats.wilson import compute_wilson_limits

ConfidenceBand = tuple[Floats, Floats, Floats]
"""The x coordinates, and the lower and upper limits at each."""
_MAX_REPLICATES = 2000
"""More replicates would move a band by less than a pixel."""
# Cosine spacing is denser at both ends, where the curves are steep.
_X_GRID = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2


def compute_roc_band(outcomes: Outcomes, settings: IntervalSettings) -> ConfidenceBand | None:
    """Return the band of recall at each false positive rate, or None if there is none."""
    return _compute_band(outcomes, settings, _interpolate_recall, _compute_roc_guard)


def compute_pr_band(outcomes: Outcomes, settings: IntervalSettings) -> ConfidenceBand | None:
    """Return the band of precision at each recall, or None if there is none."""
    return _compute_band(outcomes, settings, _compute_precision_at_recall, _compute_pr_guard)


def _compute_band(
    outcomes: Outcomes,
    settings: IntervalSettings,
    compute_curve: Callable[[Ranking, Floats], Floats],
    compute_guard: Callable[[Ranking, Floats, float], Limits],
) -> ConfidenceBand | None:
    """Return the percentile bootstrap band of `compute_curve`.

    In mode `auto` it is widened for weights and groups and extended to `compute_guard`'s limits.
    Return None if intervals are off, scores or a class are missing, or there is only one unit.
    """
    outcomes, level = simplify_outcomes(outcomes), settings.level
    if settings.mode is IntervalMode.NONE or not outcomes.has_scores:
        return None
    if not outcomes.class_totals.all() or count_independent_units(outcomes) < 2:
        return None
    binned = BinnedRanking.from_outcomes(outcomes)
    settings = replace(settings, replicates=min(settings.replicates, _MAX_REPLICATES))
    limits = compute_percentile_limits(
        draw_in_batches(
            settings, lambda batch: compute_curve(binned.resample_ranking(batch), _X_GRID)
        ),
        level,
    )
    if settings.mode is IntervalMode.AUTO:
        observed = binned.to_ranking(binned.cell_weights[None])
        limits = scale_interval(
            limits, compute_curve(observed, _X_GRID)[0], compute_design_correction(outcomes, level)
        )
        limits = compute_outer_limits(
            limits,
            compute_guard(
                observed, compute_jackknife(ROC_AUC, outcomes, level).effective_sizes[0], level
            ),
        )
    return _X_GRID, np.clip(limits[0], 0, 1), np.clip(limits[1], 0, 1)


def _interpolate_recall(ranking: Ranking, false_positive_rates: Floats) -> Floats:
    """Return the recall at `false_positive_rates`, with shape (replicates, rates).

    A replicate that lacks a class is NaN.
    """

    def compute_vertices(counts_before: Floats, counts_after: Floats, total: Floats) -> Floats:
        return divide_or_nan(
            np.stack([counts_before, counts_after], axis=-1).reshape(len(total), -1), total[:, None]
        )

    xs = compute_vertices(ranking.negatives_above, ranking.false_positives, ranking.negative_total)
    ys = compute_vertices(
        ranking.true_positives - ranking.positives_at,
        ranking.true_positives,
        ranking.positive_total,
    )
    recall = np.array([np.interp(false_positive_rates, x, y) for x, y in zip(xs, ys, strict=True)])
    return np.where(np.isnan(xs[:, :1] + ys[:, :1]), np.nan, recall)


def _find_counts_at_recall(ranking: Ranking, recalls: Floats) -> tuple[Floats, Floats]:
    """Return TP and FP at the highest threshold that reaches each of `recalls`, per replicate."""
    target_recalls = np.maximum(recalls, 1e-12) * (1 - 1e-12)
    indexes = np.array(
        [
            np.searchsorted(cumulative_tp, target_recalls * cumulative_tp[-1])
            for cumulative_tp in ranking.true_positives
        ]
    )
    tp, fp = (
        np.take_along_axis(counts, indexes, 1)
        for counts in (ranking.true_positives, ranking.false_positives)
    )
    return tp, fp


def _compute_precision_at_recall(ranking: Ranking, recalls: Floats) -> Floats:
    tp, fp = _find_counts_at_recall(ranking, recalls)
    return np.where(tp > 0, divide_or_nan(tp, tp + fp), np.nan)


def _compute_roc_guard(observed: Ranking, effective_sizes: Floats, level: float) -> Limits:
    """Return the outer limits of Wilson's intervals along both axes (project-specific).

    The bootstrap alone is too narrow, because no resample contains scores that the sample lacks.
    """
    positive_count, negative_count = effective_sizes
    recall_limits = compute_wilson_limits(
        _interpolate_recall(observed, _X_GRID)[0] * positive_count, positive_count, level
    )
    low_rates, high_rates = compute_wilson_limits(_X_GRID * negative_count, negative_count, level)
    low_recalls = np.where(
        _is_tail_plausibly_empty(_X_GRID, negative_count, level),
        0,
        _interpolate_recall(observed, low_rates)[0],
    )
    return compute_outer_limits(
        recall_limits, (low_recalls, _interpolate_recall(observed, high_rates)[0])
    )


def _compute_pr_guard(observed: Ranking, effective_sizes: Floats, level: float) -> Limits:
    """Return the outer limits of Wilson's intervals along both axes (project-specific)."""
    tp, fp = (counts[0] for counts in _find_counts_at_recall(observed, _X_GRID))
    predicted_positives = (
        tp / observed.positive_total * effective_sizes[0]
        + fp / observed.negative_total * effective_sizes[1]
    )
    grid_tp = _X_GRID * observed.positive_total
    min_fp, max_fp = (
        _find_counts_at_recall(observed, recall_limit)[1][0]
        for recall_limit in compute_wilson_limits(
            _X_GRID * effective_sizes[0], effective_sizes[0], level
        )
    )
    max_fp = np.where(
        _is_tail_plausibly_empty(1 - _X_GRID, effective_sizes[0], level),
        observed.negative_total,
        max_fp,
    )
    horizontal_limits = (
        divide_or_nan(grid_tp, grid_tp + max_fp),
        divide_or_nan(grid_tp, grid_tp + min_fp),
    )
    has_true_positive = _X_GRID * effective_sizes[0] >= 1
    return compute_outer_limits(
        compute_wilson_limits(predicted_positives * tp / (tp + fp), predicted_positives, level),
        (
            np.where(has_true_positive, horizontal_limits[0], np.nan),
            np.where(has_true_positive, horizontal_limits[1], np.nan),
        ),
    )


def _is_tail_plausibly_empty(tail_probabilities: Floats, sample_size: float, level: float) -> Mask:
    """Return a mask of the `tail_probabilities` whose tail a sample may miss entirely.

    It is True where P(none of `sample_size` cases is in the tail) > (1 − `level`) / 2.
    """
    return (1 - tail_probabilities) ** sample_size > (1 - level) / 2
