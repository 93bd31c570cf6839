"""Jackknife variance and bias of ranking metrics, and DeLong's variance of ROC AUC."""

from dataclasses import dataclass

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.progress import report_progress
from evalgui.metrics.arithmetic import divide_or_nan, sum_products
from evalgui.metrics.definition import RankMetric
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking_metrics import ROC_AUC
from evalgui.stats.binned_ranking import BinnedRanking
from evalgui.stats.distributions import compute_t_correction
from evalgui.stats.effective_size import (
    apply_design_effect,
    compute_kish_size,
    compute_sum_variance,
    count_class_cases,
    drop_groups,
)
from evalgui.stats.resampling import is_iid


@dataclass(frozen=True, eq=False)
class JackknifeResult:
    """Per-class results, with one entry for each ranking of the outcomes."""

    variances: Floats
    """NaN where the metric is undefined."""
    biases: Floats
    effective_sizes: Floats
    """The effective numbers of positives and of negatives, on the last axis."""
    variance_of_mean: float
    """The variance of the macro mean, or of the only value in a binary task."""
    top_negative_losses: Floats
    """The decrease in the metric if one more negative outranked every case; 0 for ROC AUC."""


def _compute_delong_cell_influence(binned: BinnedRanking) -> Floats:
    """Return each cell's influence on ROC AUC, from DeLong's placement values."""
    ranking = binned.to_ranking(binned.cell_weights)
    positive_total = ranking.positive_total
    negative_total = ranking.negative_total
    area = ROC_AUC.apply_formula(ranking)
    positives_above = np.zeros(binned.first_positive_cell)
    positives_above[1::2] = ranking.true_positives - ranking.positives_at / 2
    positives_above[2::2] = ranking.true_positives
    fraction_below = 1 - (ranking.negatives_above + ranking.false_positives) / (2 * negative_total)
    return np.concatenate(
        [
            (positives_above / positive_total - area) / negative_total,
            (fraction_below - area) / positive_total,
        ]
    )


def compute_cell_influence(metric: RankMetric, binned: BinnedRanking) -> tuple[Floats, float]:
    """Return the change in `metric` per unit of weight in each cell, and the jackknife bias.

    The influences are scaled so that their weighted sum of squares is the jackknife variance. For
    ROC AUC this is DeLong's variance, and the bias is 0.
    """
    cell_weights, class_case_counts = binned.cell_weights, count_class_cases(binned.outcomes)
    cell_classes = (np.arange(len(cell_weights)) >= binned.first_positive_cell).astype(np.intp)
    class_sizes = np.array(
        [
            class_case_counts.sum() - class_case_counts[binned.class_code],
            class_case_counts[binned.class_code],
        ]
    )
    jackknife_factors = np.maximum(class_sizes - 1, 1) / class_sizes
    if metric is ROC_AUC:
        return _compute_delong_cell_influence(binned) / np.sqrt(jackknife_factors)[
            cell_classes
        ], 0.0
    occupied_cells = np.flatnonzero(cell_weights)
    class_totals = np.bincount(cell_classes, cell_weights, 2)
    # Remove one case, but never a whole class, nor a weight that is lost in rounding error.
    case_weights = class_totals / np.clip(class_sizes, 2, 1e7)
    removed_weights = np.minimum(case_weights[cell_classes], cell_weights)[occupied_cells]
    leave_one_out_weights = np.tile(cell_weights, (len(occupied_cells) + 1, 1))
    leave_one_out_weights[np.arange(len(occupied_cells)), occupied_cells] -= removed_weights
    values = metric.apply_formula(binned.to_ranking(leave_one_out_weights))
    influence = np.zeros(len(cell_weights))
    influence[occupied_cells] = (values[-1] - values[:-1]) / removed_weights
    # The first-order changes sum to 0, so the remainder is the negative of the bias.
    influence_sum = float(sum_products(influence, cell_weights))
    return (influence - influence_sum / class_totals.sum()) * np.sqrt(jackknife_factors)[
        cell_classes
    ], -influence_sum


def compute_row_influence(metric: RankMetric, outcomes: Outcomes) -> Floats:
    """Return each row's influence on `metric`, averaged over the classes that have a value."""
    defined_classes = np.flatnonzero(np.isfinite(metric.compute_per_class(outcomes)))
    influence_sum = np.zeros(len(outcomes))
    for class_code in defined_classes.tolist():
        report_progress(class_code / outcomes.class_count)
        if _has_positives_and_negatives(outcomes, class_code):
            binned = BinnedRanking.from_outcomes(outcomes, class_code)
            influence_sum += compute_cell_influence(metric, binned)[0][binned.get_row_cells()]
    return influence_sum / len(defined_classes)


def _has_positives_and_negatives(outcomes: Outcomes, class_code: int) -> bool:
    ranking = outcomes.rankings[class_code]
    return bool(ranking.positive_total > 0 and ranking.negative_total > 0)


def compute_jackknife(
    metric: RankMetric, outcomes: Outcomes, level: float, *, exact: bool = False
) -> JackknifeResult:
    """Return the cached jackknife of `metric` for each class.

    With `exact`, distinct scores are not merged into bins, unless there are weights or groups.
    """
    key = "jackknife", metric.cache_key, level, exact
    return outcomes.cache.get_or_compute(
        key, lambda: _compute_uncached_jackknife(metric, outcomes, level, exact)
    )


def _compute_uncached_jackknife(
    metric: RankMetric, outcomes: Outcomes, level: float, exact: bool
) -> JackknifeResult:
    values, class_case_counts = metric.compute_per_class(outcomes), count_class_cases(outcomes)
    ranking_count = len(values)
    variances = np.full(ranking_count, np.nan)
    biases = np.zeros(ranking_count)
    top_negative_losses = np.zeros(ranking_count)
    effective_sizes = np.column_stack(
        [class_case_counts, class_case_counts.sum() - class_case_counts]
    )[:ranking_count]
    needs_row_influence = ranking_count > 1 or not is_iid(outcomes)
    influence_sum = np.zeros(len(outcomes) if needs_row_influence else 0)
    for class_code in range(ranking_count):
        report_progress(class_code / ranking_count)
        if not _has_positives_and_negatives(outcomes, class_code):
            continue
        binned = BinnedRanking.from_outcomes(outcomes, class_code, exact=exact and is_iid(outcomes))
        influence, biases[class_code] = compute_cell_influence(metric, binned)
        variances[class_code] = sum_products(binned.cell_weights * influence, influence)
        if needs_row_influence:
            row_influence = influence[binned.get_row_cells()]
            influence_sum += row_influence
            if not is_iid(outcomes):
                variances[class_code], effective_sizes[class_code] = _compute_design_adjustment(
                    binned, row_influence, values[class_code], level
                )
        top_negative_losses[class_code] = _compute_top_negative_loss(
            metric, binned, effective_sizes[class_code, 1]
        )
    defined_count = np.count_nonzero(np.isfinite(values)) or 1
    variance_of_mean = (
        compute_sum_variance(outcomes, influence_sum) / defined_count**2
        if ranking_count > 1
        else variances[0]
    )
    return JackknifeResult(
        variances, biases, effective_sizes, float(variance_of_mean), top_negative_losses
    )


def _compute_top_negative_loss(
    metric: RankMetric, binned: BinnedRanking, negative_count: float
) -> float:
    """Return the decrease in `metric` from adding one negative above every case."""
    if metric is ROC_AUC:
        return 0.0
    cell_weights = np.tile(binned.cell_weights, (2, 1))
    cell_weights[1, 0] += binned.cell_weights[: binned.first_positive_cell].sum() / negative_count
    value_before, value_after = metric.apply_formula(binned.to_ranking(cell_weights))
    return float(value_before - value_after)


def _compute_design_adjustment(
    binned: BinnedRanking, influence: Floats, value: float, level: float
) -> tuple[float, Floats]:
    """Return the variance and the effective class sizes, adjusted for weights and groups."""
    outcomes, ungrouped_outcomes = binned.outcomes, drop_groups(binned.outcomes)
    is_positive = outcomes.truth == binned.class_code
    variance = compute_sum_variance(outcomes, influence)
    effective_sizes = np.array(
        [
            compute_kish_size(ungrouped_outcomes, row_mask)
            for row_mask in (is_positive, ~is_positive)
        ]
    )
    if outcomes.groups is None:
        return variance, effective_sizes
    independent_variance = compute_sum_variance(ungrouped_outcomes, influence)
    group_counts = np.array(
        [compute_kish_size(outcomes, row_mask) for row_mask in (is_positive, ~is_positive)]
    )
    rare_case_counts = effective_sizes.min() * np.full(2, max(min(value, 1 - value), 0))
    design_effect = (
        divide_or_nan(variance, independent_variance)
        * compute_t_correction(level, group_counts) ** 2
    )
    effective_sizes = apply_design_effect(
        effective_sizes, group_counts, design_effect, rare_case_counts
    )
    return max(variance, independent_variance), effective_sizes
