"""ROC and precision-recall curves, and score histograms."""

from dataclasses import dataclass

import numpy as np

from evalgui.data.arrays import Array, Floats
from evalgui.data.cache import memoize_on_argument
from evalgui.metrics.arithmetic import divide_or_nan
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking import SortedClassScores, SortedScores

_MAX_UNSAMPLED_POINTS = 2000
_QUANTILE_COUNT = 400


@dataclass(frozen=True, eq=False)
class Curve:
    """One point per threshold, in descending order. The field names become DataFrame columns."""

    thresholds: Floats
    fpr: Floats
    recall: Floats
    precision: Floats

    @classmethod
    def from_thresholds(cls, sorted_scores: SortedScores, thresholds: Floats) -> "Curve":
        tp = sorted_scores.positive.count_at_or_above(thresholds)
        fp = sorted_scores.negative.count_at_or_above(thresholds)
        fpr = divide_or_nan(fp, sorted_scores.negative.total)
        recall = divide_or_nan(tp, sorted_scores.positive.total)
        return cls(thresholds, fpr, recall, divide_or_nan(tp, tp + fp))


def compute_full_curve(outcomes: Outcomes) -> Curve:
    """Return the curve with one point per distinct score."""
    return Curve.from_thresholds(
        outcomes.sorted_scores, outcomes.sorted_scores.get_distinct_scores()
    )


def _sample_scores(class_scores: SortedClassScores) -> Floats:
    """Return all scores of a small class, else those at quantiles by row and by weight."""
    score_count = len(class_scores.scores)
    if score_count <= _MAX_UNSAMPLED_POINTS // 2:
        return class_scores.scores
    # Precision changes fastest among the highest scores, so those are sampled densely.
    indexes: list[Array] = [
        score_count - np.geomspace(1, score_count, _QUANTILE_COUNT // 4),
        np.linspace(0, score_count, _QUANTILE_COUNT),
    ]
    if class_scores.tail_weights is not None:
        indexes.append(
            np.searchsorted(
                -class_scores.tail_weights, -np.linspace(0, class_scores.total, _QUANTILE_COUNT)
            )
        )
    return class_scores.scores.take(np.concatenate(indexes).astype(np.intp), mode="clip")


def downsample_curve(sorted_scores: SortedScores) -> Curve:
    """Return a subset of the exact curve points that is small enough to draw."""
    scores = np.concatenate(
        [_sample_scores(sorted_scores.positive), _sample_scores(sorted_scores.negative)]
    )
    return Curve.from_thresholds(sorted_scores, np.unique(scores)[::-1])


@memoize_on_argument
def compute_display_curve(outcomes: Outcomes) -> Curve:
    return downsample_curve(outcomes.sorted_scores)


def compute_one_vs_rest_curve(outcomes: Outcomes, class_code: int) -> Curve:
    """Return the downsampled curve of class `class_code` in a multi-class task."""

    def compute() -> Curve:
        class_scores = np.ascontiguousarray(outcomes.scores[:, class_code])
        return downsample_curve(
            SortedScores.from_scores(
                class_scores, outcomes.total_weights, outcomes.truth == class_code
            )
        )

    return outcomes.cache.get_or_compute(("class curve", class_code), compute)


def compute_score_histogram(class_scores: SortedClassScores, edges: Floats) -> Floats:
    """Return the total weight per bin. The outer bins include all scores beyond `edges`."""
    return -np.diff(
        np.concatenate([[class_scores.total], class_scores.count_at_or_above(edges[1:-1]), [0.0]])
    )
