"""The range of a score axis, and thresholds that are dragged along it."""

import math

from evalgui.metrics.calibration import sort_forecasts
from evalgui.metrics.outcomes import Outcomes


def get_score_range(outcomes: Outcomes) -> tuple[float, float]:
    """Return the limits of the score axis: (0, 1) for probabilities, else the observed range."""
    if outcomes.has_probabilities or outcomes.confidence is not None:
        return 0.0, 1.0
    low, high = sort_forecasts(outcomes).score_range
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def round_dragged_threshold(value: float, limits: tuple[float, float]) -> float:
    """Clamp `value` to `limits` and round it to a decimal step of at most 0.1% of their range."""
    low, high = limits
    return round(min(max(value, low), high), 3 - math.floor(math.log10(high - low)))
