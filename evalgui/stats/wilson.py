"""The Wilson score interval for a proportion."""

import numpy as np
from numpy.typing import ArrayLike

from evalgui.data.arrays import Floats
from evalgui.metrics.arithmetic import divide_or_nan
from evalgui.stats.distributions import compute_z_critical


def compute_wilson_limits(
    successes: ArrayLike, trials: ArrayLike, level: float
) -> tuple[Floats, Floats]:
    """Return the Wilson score limits at confidence `level`, or NaN where `trials` is 0."""
    z = compute_z_critical(level)
    proportion, shrinkage = divide_or_nan(successes, trials), divide_or_nan(z * z, trials)
    half_width = np.sqrt(shrinkage * (proportion * (1 - proportion) + shrinkage / 4))
    low, high = (
        (proportion + shrinkage / 2 + sign * half_width) / (1 + shrinkage) for sign in (-1, 1)
    )
    return np.clip(low, 0, proportion), np.clip(high, proportion, 1)
