"""Effective sample sizes and design effects of weighted or grouped rows."""

from dataclasses import replace

import numpy as np

from evalgui.data.arrays import Array, Floats, Integers, Mask
from evalgui.metrics.arithmetic import divide_or_nan, sum_products
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.distributions import compute_t_correction
from evalgui.stats.resampling import (
    assign_blocks,
    count_independent_units,
    is_iid,
    simplify_outcomes,
)

ProportionSums = tuple[Floats, Floats]
"""The numerator (successes) and the denominator (trials) of a proportion."""
_MAX_GROUP_CELLS = 2_000_000


def with_squared_weights(outcomes: Outcomes) -> Outcomes:
    """Return `outcomes` with squared weights. Its sums estimate the variances of weighted sums."""
    weights = outcomes.weights
    if weights is None:
        return outcomes
    return outcomes.cache.get_or_compute(
        "squared weights", lambda: replace(outcomes, weights=np.square(weights))
    )


def count_class_cases(outcomes: Outcomes) -> Floats:
    """Return the number of cases in each true class, using counts and ignoring weights."""
    if outcomes.weights is None:
        return outcomes.class_totals
    return outcomes.cache.get_or_compute(
        "class cases", lambda: np.bincount(outcomes.truth, outcomes.counts, outcomes.class_count)
    ).astype(np.float64)


def compute_unit_totals(outcomes: Outcomes, values: Array) -> Floats:
    """Return the weighted total of `values` for each group, or for each row if ungrouped.

    An ungrouped row is scaled by the square root of its count, so that for centered `values` the
    sum of squares estimates the variance of the weighted sum.
    """
    if outcomes.groups is not None:
        row_weights = outcomes.total_weights
        totals = np.bincount(
            outcomes.groups, values if row_weights is None else values * row_weights
        )
        return totals.astype(np.float64)
    if outcomes.weights is not None:
        values = values * outcomes.weights
    return values if outcomes.counts is None else values * np.sqrt(outcomes.counts)


def compute_sum_variance(outcomes: Outcomes, centered_values: Array) -> float:
    """Return the variance of the weighted sum of `centered_values`, cluster-robust if grouped."""
    totals = compute_unit_totals(outcomes, centered_values)
    return float(sum_products(totals, totals))


def compute_kish_size(outcomes: Outcomes, row_mask: Mask | None = None) -> float:
    """Return Kish's effective sample size (Σw)² / Σw² of the cases, or of the groups if grouped.

    If `row_mask` is given, only those rows count.
    """

    outcomes = simplify_outcomes(outcomes) if row_mask is None else outcomes

    def compute_size() -> float:
        if outcomes.total_weights is None and outcomes.groups is None:
            return float(len(outcomes) if row_mask is None else np.count_nonzero(row_mask))
        indicator = np.ones(len(outcomes)) if row_mask is None else row_mask.astype(np.float64)
        total = (
            indicator.sum()
            if outcomes.total_weights is None
            else sum_products(indicator, outcomes.total_weights)
        )
        return float(total**2 / (compute_sum_variance(outcomes, indicator) or 1))

    return (
        outcomes.cache.get_or_compute("kish size", compute_size)
        if row_mask is None
        else compute_size()
    )


def drop_groups(outcomes: Outcomes) -> Outcomes:
    """Return `outcomes` without groups. The argument is not modified."""
    if outcomes.groups is None:
        return outcomes
    return outcomes.cache.get_or_compute("ungrouped", lambda: replace(outcomes, groups=None))


def compute_variance_sample_size(outcomes: Outcomes) -> float:
    """Return the effective number of units from which a variance is estimated.

    Without groups it is (Σw²)² / Σw⁴, because a few large weights can dominate a variance. With
    groups it is their Kish size, reduced in a binary task if one class occurs in few of them.
    Project-specific.
    """
    if outcomes.groups is None:
        return compute_kish_size(with_squared_weights(outcomes))
    group_count = compute_kish_size(outcomes)
    if not outcomes.task.has_positive_class:
        return group_count
    rare_group_count = min(
        compute_kish_size(outcomes, outcomes.truth == class_code) for class_code in (0, 1)
    )
    return float(_compute_informative_group_count(group_count, rare_group_count))


def _compute_informative_group_count(
    group_count: Floats | float, rare_group_count: Floats | float
) -> Floats:
    """Reduce `group_count` if only `rare_group_count` groups contain the rarer outcome.

    The result is at least the smaller of `group_count` and 12.
    """
    return np.asarray(
        np.clip(
            np.nan_to_num(divide_or_nan(rare_group_count**2, group_count)),
            np.minimum(group_count, 12),
            group_count,
        )
    )


def compute_design_correction(outcomes: Outcomes, level: float) -> float:
    """Return the factor that widens an interval for few groups or unequal weights.

    It is a t correction for the uncertainty of the variance estimate, not the design effect. It is
    1 for independent cases of equal weight.
    """

    def compute_factor() -> float:
        factor = compute_t_correction(level, compute_variance_sample_size(outcomes))
        if outcomes.groups is None:
            factor = factor / compute_t_correction(level, count_independent_units(outcomes))
        return float(factor)

    return (
        1.0
        if is_iid(outcomes)
        else outcomes.cache.get_or_compute(("design correction", level), compute_factor)
    )


def sum_by_group_and_cell(
    outcomes: Outcomes, cells: Integers, cell_count: int, values: Array | None = None
) -> Floats:
    """Return the total weight, times `values` if given, with shape (groups, `cell_count`).

    `cells` is the cell index of each row. If the result would exceed `_MAX_GROUP_CELLS` entries,
    the groups are pooled into at least 1,000 random blocks.
    """
    assert outcomes.groups is not None
    group_count, row_weights = count_independent_units(outcomes), outcomes.total_weights
    block_count = min(group_count, max(_MAX_GROUP_CELLS // cell_count, 1000))
    # The groups of a cell are contiguous, which makes sums over groups several times faster.
    flat_indexes = np.multiply(cells, block_count, dtype=np.intp)
    flat_indexes += (
        outcomes.groups
        if block_count == group_count
        else assign_blocks(group_count, block_count, 0)[outcomes.groups]
    )
    if values is not None:
        row_weights = values if row_weights is None else row_weights * values
    return (
        np.bincount(flat_indexes, row_weights, block_count * cell_count)
        .astype(np.float64)
        .reshape(cell_count, block_count)
        .T
    )


def compute_weighted_trials(
    trials: Floats, smoothed_sums: ProportionSums, smoothed_squares: ProportionSums
) -> Floats:
    """Return the sample size at which a binomial proportion has the weighted one's variance.

    `smoothed_sums` and `smoothed_squares` sum the weights and the squared weights. They include a
    pseudo-count of successes and of failures, so that neither typical weight is 0/0.
    """
    (successes, total), (success_squares, trial_squares) = smoothed_sums, smoothed_squares
    proportion = divide_or_nan(successes, total)
    success_weight = divide_or_nan(success_squares, successes)
    failure_weight = divide_or_nan(trial_squares - success_squares, total - successes)
    return divide_or_nan(trials, (1 - proportion) * success_weight + proportion * failure_weight)


def apply_design_effect(
    case_count: Floats, group_count: Floats, design_effect: Floats, rare_case_count: Floats
) -> Floats:
    """Return `case_count` divided by the design effect, between `group_count` and `case_count`.

    With few cases of the rarer outcome, `design_effect` cannot be estimated. It is therefore shrunk
    with weight 1 / (`rare_case_count` + 1)² toward its maximum, at which each group is one repeated
    case. The shrinkage is project-specific.
    """
    max_effect = np.maximum(divide_or_nan(case_count, group_count), 1)
    observed_effect = np.nan_to_num(design_effect, nan=1)
    return divide_or_nan(
        case_count,
        np.clip(
            observed_effect + (max_effect - observed_effect) / (rare_case_count + 1) ** 2,
            1,
            max_effect,
        ),
    )


def compute_grouped_trials(case_count: Floats, group_sums: ProportionSums, level: float) -> Floats:
    """Return the effective sample size of a proportion, from its cluster-robust variance.

    `case_count` is the effective size without groups. `group_sums` has groups on the first axis.
    """
    successes, trials = group_sums
    total = trials.sum(axis=0)
    proportion = divide_or_nan(successes.sum(axis=0), total)
    variance = divide_or_nan(np.square(successes - proportion * trials).sum(axis=0), total**2)
    group_count, *outcome_group_counts = (
        np.nan_to_num(divide_or_nan(sums.sum(axis=0) ** 2, np.square(sums).sum(axis=0)))
        for sums in (trials, successes, trials - successes)
    )
    t_correction = compute_t_correction(
        level, _compute_informative_group_count(group_count, np.minimum(*outcome_group_counts))
    )
    design_effect = (
        divide_or_nan(variance * case_count, proportion * (1 - proportion)) * t_correction**2
    )
    return apply_design_effect(
        case_count, group_count, design_effect, case_count * np.minimum(proportion, 1 - proportion)
    )


def compute_effective_counts(
    outcomes: Outcomes,
    is_success: Mask,
    level: float,
    bin_indexes: Integers | None = None,
    bin_count: int = 1,
) -> ProportionSums:
    """Return the effective successes and trials of each bin, for Wilson's interval.

    Both are adjusted for weights and groups. Without `bin_indexes`, all rows form one bin.
    """
    cells = is_success.astype(np.intp)
    if bin_indexes is not None:
        cells += 2 * bin_indexes.astype(np.intp)

    def to_proportion_sums(cell_sums: Floats) -> ProportionSums:
        return cell_sums[..., 1::2], cell_sums[..., ::2] + cell_sums[..., 1::2]

    successes, trials = to_proportion_sums(
        np.bincount(cells, outcomes.total_weights, 2 * bin_count).astype(np.float64)
    )
    if is_iid(outcomes):
        return successes, trials
    success_squares, trial_squares = to_proportion_sums(
        np.bincount(cells, with_squared_weights(outcomes).total_weights, 2 * bin_count).astype(
            np.float64
        )
    )
    typical_weight = divide_or_nan(trial_squares, trials)
    smoothed_sums = successes + typical_weight / 2, trials + typical_weight
    effective_trials = compute_weighted_trials(
        trials,
        smoothed_sums,
        (success_squares + typical_weight**2 / 2, trial_squares + typical_weight**2),
    )
    effective_trials /= compute_design_correction(drop_groups(outcomes), level) ** 2
    if outcomes.groups is not None:
        effective_trials = compute_grouped_trials(
            effective_trials,
            to_proportion_sums(sum_by_group_and_cell(outcomes, cells, 2 * bin_count)),
            level,
        )
    return np.nan_to_num(divide_or_nan(successes, trials) * effective_trials), np.nan_to_num(
        effective_trials
    )
