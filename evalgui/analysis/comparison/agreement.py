"""Row-by-row agreement between two models."""

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.paired.joint_counts import ComparisonInput, compute_joint_tables


def compute_agreement_table(a: ComparisonInput, b: ComparisonInput) -> Floats:
    """Return the 2×2 weight totals. Rows: `a` correct, incorrect. Columns: the same for `b`."""
    return np.asarray(compute_joint_tables([a, b])[0, 1].sum(axis=0))


def count_error_wins(a: Outcomes, b: Outcomes) -> Floats:
    """Return the weighted wins, ties and losses of `a` against `b` by absolute error."""
    sign = np.sign(np.abs(a.residuals) - np.abs(b.residuals))
    return np.bincount((sign + 1).astype(np.intp), a.total_weights, 3).astype(np.float64)
