"""Lower and upper confidence limits, as scalars or arrays."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.message import Message

Limits = tuple[Floats | float, Floats | float]
"""The lower and the upper limit. NaN means that the limit does not exist."""


@dataclass(frozen=True, eq=False)
class RawInterval:
    """The result of an interval method, before it is clipped to the metric's range."""

    limits: Limits
    method: str
    caveat: Message | None = None


def compute_percentile_limits(draws: Floats, level: float) -> Limits:
    """Return the percentile interval of `draws` over the first axis, ignoring non-finite draws."""
    sorted_draws = np.sort(np.where(np.isfinite(draws), draws, np.nan), axis=0)
    last_index = np.maximum(len(draws) - 1 - np.isnan(sorted_draws).sum(axis=0), 0)
    column_indexes = np.indices(np.shape(last_index), sparse=True)

    def compute_quantile(probability: float) -> Floats:
        position = probability * last_index
        lower_index = position.astype(np.intp)
        low = sorted_draws[lower_index, *column_indexes]
        high = sorted_draws[np.minimum(lower_index + 1, last_index), *column_indexes]
        return np.asarray(low + (position - lower_index) * (high - low))

    return compute_quantile((1 - level) / 2), compute_quantile((1 + level) / 2)


def compute_outer_limits(*intervals: Limits) -> Limits:
    """Return the lowest lower limit and the highest upper limit of `intervals`, ignoring NaN."""
    lows, highs = zip(*intervals, strict=True)
    return reduce(np.fmin, lows), reduce(np.fmax, highs)


def scale_interval(limits: Limits, center: Floats | float, factor: Floats | float) -> Limits:
    return center + factor * (limits[0] - center), center + factor * (limits[1] - center)
