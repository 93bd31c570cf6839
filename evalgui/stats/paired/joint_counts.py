"""Joint counts of correct and incorrect predictions for every pair of models."""

from collections.abc import Sequence

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.data.progress import report_progress
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.resampling import get_cached_draws, get_identity_token

ComparisonInput = tuple[Outcomes, float | None]
"""A model's outcomes and its threshold."""
_CHUNK_ROWS = 1 << 15


def compute_joint_tables(models: Sequence[ComparisonInput]) -> Floats:
    """Return cached weighted counts, indexed [model a, model b, stratum, a is wrong, b is wrong].

    A binary task has one stratum for each true class; a multi-class task has a single stratum.
    """
    model_keys = tuple((get_identity_token(outcomes), threshold) for outcomes, threshold in models)
    return get_cached_draws(
        models[0][0], ("joint tables", model_keys), lambda: _compute_uncached_joint_tables(models)
    )


def _compute_uncached_joint_tables(models: Sequence[ComparisonInput]) -> Floats:
    first_outcomes = models[0][0]
    stratum_count = 2 if first_outcomes.task.has_positive_class else 1
    correct_masks = [
        outcomes.predict_labels(threshold) == outcomes.truth for outcomes, threshold in models
    ]
    products = np.zeros((stratum_count, 2 * len(models), 2 * len(models)))
    for start in range(0, len(first_outcomes), _CHUNK_ROWS):
        report_progress(start / len(first_outcomes))
        chunk = slice(start, start + _CHUNK_ROWS)
        indicators = np.array(
            [
                indicator
                for is_correct in correct_masks
                for indicator in (is_correct[chunk], ~is_correct[chunk])
            ]
        )
        for stratum in range(stratum_count):
            row_mask = (
                first_outcomes.truth[chunk] == stratum
                if stratum_count == 2
                else np.ones(indicators.shape[1], dtype=bool)
            )
            stratum_indicators = indicators.compress(row_mask, axis=1).astype(np.float32)
            weighted_indicators = (
                stratum_indicators
                if first_outcomes.total_weights is None
                else stratum_indicators * first_outcomes.total_weights[chunk][row_mask]
            )
            products[stratum] += weighted_indicators @ stratum_indicators.T
    return products.reshape(stratum_count, len(models), 2, len(models), 2).transpose(1, 3, 0, 2, 4)
