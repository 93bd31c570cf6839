"""A project-specific small-sample correction for macro averages over small classes."""

import math
from dataclasses import dataclass

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.cache import memoize_on_argument
from evalgui.metrics.arithmetic import divide_or_nan
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.effective_size import sum_by_group_and_cell


@dataclass(frozen=True)
class SmallSampleCorrection:
    error_factor: float
    """Multiplies a standard error that was estimated about the class means.

    It is infinite if every class consists of a single case or group.
    """
    degrees_of_freedom: float


@memoize_on_argument
def compute_small_class_correction(outcomes: Outcomes) -> SmallSampleCorrection:
    """Return a Bessel-type standard error factor and Satterthwaite's degrees of freedom.

    With s a unit's fraction of a class and v = Σs²(1 − s) over that unit's classes, they are (Σs² /
    Σv)^¼ and (Σv)² / Σv².
    """
    class_fractions, multiplicities = _compute_class_fractions(outcomes)
    total_variance = float(multiplicities @ np.square(class_fractions).sum(axis=1))
    observed_variances = (np.square(class_fractions) * (1 - class_fractions)).sum(axis=1)
    if (observed_variance := float(multiplicities @ observed_variances)) <= 1e-9 * total_variance:
        return SmallSampleCorrection(math.inf, 1)
    # Bessel's correction would be the square root, but resamples that omit a class already show
    # about half of the missing variance.
    error_factor = (total_variance / observed_variance) ** 0.25
    return SmallSampleCorrection(
        error_factor,
        max(observed_variance**2 / float(multiplicities @ np.square(observed_variances)), 1),
    )


def _compute_class_fractions(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """Return each unit's fraction of the class totals, and the number of identical units.

    Grouped fractions have shape (groups, classes). Otherwise there is one column, for the unit's
    own class, and one row per input row or, without weights, per class.
    """
    class_totals = outcomes.class_totals
    if outcomes.groups is not None:
        group_sums = sum_by_group_and_cell(outcomes, outcomes.truth, outcomes.class_count)
        return np.nan_to_num(divide_or_nan(group_sums, class_totals)), np.ones(len(group_sums))
    if outcomes.weights is None:
        return 1 / class_totals[class_totals > 0, None], class_totals[class_totals > 0]
    multiplicities = np.ones(len(outcomes)) if outcomes.counts is None else outcomes.counts
    return (outcomes.weights / class_totals[outcomes.truth])[:, None], multiplicities
