"""The per-row losses in [0, 1] that the weak-slice search tests.

Rows are assigned to a few cells on which every loss is constant, so that one slice-by-cell table
per column serves all loss functions. Errors are replaced by their ranks, so that a heavy tail
cannot produce a spurious weak slice.
"""

from dataclasses import dataclass

import numpy as np

from evalgui.analysis.partitions.binning import assign_bins
from evalgui.data.arrays import Floats, Integers
from evalgui.metrics.arithmetic import compute_mean, compute_weighted_quantiles, divide_or_nan
from evalgui.metrics.outcomes import Outcomes

_RANK_BIN_COUNT = 20


@dataclass(frozen=True, eq=False)
class LossFunction:
    metric_ids: tuple[str, ...]
    """The metrics that can report a high loss, in order of preference."""
    cell_losses: Floats
    cell_weights: Floats
    """The weight factor of a row in each cell; 0 excludes the cell."""


def create_loss_functions(
    outcomes: Outcomes, threshold: float | None
) -> tuple[Integers, list[LossFunction]]:
    """Return the cell code of each row, and the loss functions that are not constant."""
    if outcomes.task.has_residuals:
        cell_codes, loss_functions = _create_regression_losses(outcomes)
    elif outcomes.task.has_positive_class:
        cell_codes, loss_functions = _create_binary_losses(outcomes, threshold)
    else:
        cell_codes = (outcomes.predict_labels(None) != outcomes.truth).view(np.uint8)
        loss_functions = [LossFunction(("accuracy",), np.arange(2.0), np.ones(2))]
    is_occupied = (
        np.bincount(cell_codes, outcomes.total_weights, len(loss_functions[0].cell_losses)) > 0
    )
    nonconstant_functions = []
    for function in loss_functions:
        observed_losses = function.cell_losses[is_occupied & (function.cell_weights > 0)]
        if len(observed_losses) and np.ptp(observed_losses) > 1e-9:
            # Rescale to [0, 1], so that a two-valued loss is tested as a proportion.
            scaled_losses = (function.cell_losses - observed_losses.min()) / np.ptp(observed_losses)
            nonconstant_functions.append(
                LossFunction(function.metric_ids, scaled_losses, function.cell_weights)
            )
    return cell_codes, nonconstant_functions


def _assign_rank_bins(values: Floats, weights: Floats | None) -> tuple[Integers, Floats]:
    """Return each row's quantile bin, and each bin's midrank as a fraction of the total weight."""
    edges = compute_weighted_quantiles(
        values, weights, np.arange(1, _RANK_BIN_COUNT) / _RANK_BIN_COUNT
    )
    bin_indexes = assign_bins(values, np.nextafter(edges, np.inf))
    bin_totals = np.bincount(bin_indexes, weights, _RANK_BIN_COUNT)
    return bin_indexes, divide_or_nan(np.cumsum(bin_totals) - bin_totals / 2, bin_totals.sum())


def _create_regression_losses(outcomes: Outcomes) -> tuple[Integers, list[LossFunction]]:
    bin_indexes, midranks = _assign_rank_bins(np.abs(outcomes.residuals), outcomes.total_weights)
    uniform_weights = np.ones(_RANK_BIN_COUNT)
    return bin_indexes, [
        LossFunction(("mae", "median_ae"), midranks, uniform_weights),
        LossFunction(("mae", "rmse"), np.eye(_RANK_BIN_COUNT)[-1], uniform_weights),
    ]


def _create_binary_losses(
    outcomes: Outcomes, threshold: float | None
) -> tuple[Integers, list[LossFunction]]:
    row_errors = (outcomes.predict_labels(threshold) != outcomes.truth).view(np.uint8)
    cell_codes = (2 * outcomes.truth.astype(np.uint8) + row_errors) * np.uint8(_RANK_BIN_COUNT)
    is_negative, is_error, cell_bins = np.indices((2, 2, _RANK_BIN_COUNT)).reshape(3, -1)
    zero_one_loss, negative_weights = is_error.astype(np.float64), is_negative.astype(np.float64)
    loss_functions = [
        LossFunction(("accuracy",), zero_one_loss, np.ones(len(zero_one_loss))),
        LossFunction(("recall",), zero_one_loss, 1 - negative_weights),
        LossFunction(("specificity",), zero_one_loss, negative_weights),
    ]
    if outcomes.has_scores and outcomes.class_totals.all():
        # Detects a poorly ranked slice even if almost no row is predicted positive.
        midranks = np.empty((2, _RANK_BIN_COUNT))
        for code, sign in enumerate((-1, 1)):
            row_indexes = np.flatnonzero(outcomes.truth == code)
            weights = (
                None if outcomes.total_weights is None else outcomes.total_weights[row_indexes]
            )
            bin_indexes, midranks[code] = _assign_rank_bins(
                sign * outcomes.rank_keys[row_indexes], weights
            )
            cell_codes[row_indexes] += bin_indexes
        class_weights = compute_mean(outcomes.class_totals, None) / outcomes.class_totals
        loss_functions.append(
            LossFunction(("roc_auc",), midranks[is_negative, cell_bins], class_weights[is_negative])
        )
    return cell_codes, loss_functions
