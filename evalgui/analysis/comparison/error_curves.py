"""The cumulative distribution of the absolute errors of a regression."""

from collections.abc import Sequence

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.cache import memoize_on_argument
from evalgui.metrics.arithmetic import compute_weighted_quantiles
from evalgui.metrics.outcomes import Outcomes

QUANTILE_LEVELS = np.linspace(0, 1, 401)
_AXIS_LIMIT_QUANTILE = 0.98


@memoize_on_argument
def compute_error_quantiles(outcomes: Outcomes) -> Floats:
    """Return the weighted quantile of the absolute error at each of `QUANTILE_LEVELS`."""
    return compute_weighted_quantiles(
        np.abs(outcomes.residuals), outcomes.total_weights, QUANTILE_LEVELS
    )


def compute_error_axis_range(curves: Sequence[Floats]) -> tuple[float, float]:
    """Return an axis range that excludes the largest errors, which would compress `curves`."""
    upper_limit = max(
        float(np.interp(_AXIS_LIMIT_QUANTILE, QUANTILE_LEVELS, error_quantiles))
        for error_quantiles in curves
    )
    return 0.0, upper_limit or max(float(error_quantiles[-1]) for error_quantiles in curves) or 1.0
