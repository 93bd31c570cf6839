"""Array arithmetic that returns NaN for undefined results and emits no warnings."""

import numpy as np
from numpy.typing import ArrayLike

from evalgui.data.arrays import Array, Floats


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Return `numerator / denominator`, with NaN where `denominator` is 0."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(np.equal(denominator, 0), np.nan, np.divide(numerator, denominator))


def sum_products(left: Array, right: Array) -> Floats:
    """Return the inner product over the last axis, without a temporary array or BLAS threads."""
    return np.asarray(np.einsum("...i,...i->...", left, right))


def compute_mean(values: Array, weights: Floats | None) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        if weights is None:
            return float(divide_or_nan(values.sum(dtype=np.float64), len(values)))
        if not np.isfinite(total := sum_products(values, weights)):
            # A NaN or infinite value in a row of weight 0 must not affect the mean.
            total = sum_products(values[weights > 0], weights[weights > 0])
        return float(divide_or_nan(total, weights.sum()))


def compute_nan_mean(values: Floats) -> Floats:
    """Return the mean of the non-NaN entries over the last axis."""
    return divide_or_nan(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))


def compute_median(values: Floats, weights: Floats | None) -> float:
    """Return the weighted median. Integer `weights` give the median of the repeated rows."""
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    half_weight = cumulative_weights[-1] / 2
    middle_indexes = np.searchsorted(
        cumulative_weights, [half_weight * (1 - 1e-13), half_weight * (1 + 1e-13)]
    )
    return float(values[order[middle_indexes]].mean()) if half_weight else np.nan


def compute_weighted_quantiles(
    values: Floats, weights: Floats | None, probabilities: Floats
) -> Floats:
    """Return the quantiles of `values` by the inverse empirical CDF, without interpolation.

    Each is the smallest value with at least that fraction of the total weight at or below it.
    `weights` may be None.
    """
    probabilities = np.clip(probabilities, 0, 1) * (1 - 1e-12)
    if weights is None:
        return np.sort(values)[(probabilities * len(values)).astype(np.intp)]
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    return np.asarray(
        values[order[np.searchsorted(cumulative_weights, probabilities * cumulative_weights[-1])]]
    )
