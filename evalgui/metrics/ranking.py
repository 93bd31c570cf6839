"""Sorted scores per class, from which curves, areas and threshold counts are computed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evalgui.data.arrays import Floats, Integers, Mask
from evalgui.metrics.confusion import ConfusionCounts

_BLOCK_SIZE = 1 << 16


def _split_into_blocks(length: int) -> list[slice]:
    return [slice(start, start + _BLOCK_SIZE) for start in range(0, length, _BLOCK_SIZE)]


def _select_by_mask(scores: Floats, mask: Mask) -> Floats:
    """Return `scores[mask]`, block by block, since a full index array would double the memory."""
    selected, end = np.empty(np.count_nonzero(mask), scores.dtype), 0
    for block in _split_into_blocks(len(scores)):
        rows = np.flatnonzero(mask[block])
        scores[block].take(rows, out=selected[end : end + len(rows)], mode="clip")
        end += len(rows)
    return selected


@dataclass(frozen=True, eq=False)
class Ranking:
    """Weighted counts at each distinct score of a positive, on the last axis, in any order."""

    positives_at: Floats
    """Positives with exactly this score."""
    true_positives: Floats
    """Positives with this score or a higher one."""
    negatives_above: Floats
    """Negatives with a strictly higher score."""
    false_positives: Floats
    """Negatives with this score or a higher one."""
    positive_total: Floats
    negative_total: Floats

    @classmethod
    def from_bins(cls, positive_weights: Floats, negative_weights: Floats) -> "Ranking":
        """Build a ranking from the class weights in bins of tied scores, highest score first."""
        true_positives = positive_weights.cumsum(axis=-1)
        false_positives = negative_weights.cumsum(axis=-1)
        totals = true_positives[..., -1], false_positives[..., -1]
        return cls(
            positive_weights,
            true_positives,
            false_positives - negative_weights,
            false_positives,
            *totals,
        )


@dataclass(frozen=True, eq=False)
class SortedClassScores:
    scores: Floats
    """In ascending order."""
    tail_weights: Floats | None = None
    """The total weight of `scores[i:]` for i from 0 to `len(scores)`; None if unweighted."""

    @classmethod
    def from_scores(cls, scores: Floats, weights: Floats | None, mask: Mask) -> "SortedClassScores":
        if weights is None:
            selected = _select_by_mask(scores, mask)
            selected.sort()
            return cls(selected)
        rows = np.flatnonzero(mask & (weights > 0))
        rows = rows[np.argsort(scores[rows])]
        return cls(scores[rows], np.append(np.cumsum(weights[rows][::-1])[::-1], 0.0))

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.tail_weights is None else self.tail_weights[0])

    def count_from_index(self, start: Integers | np.intp) -> Floats:
        if self.tail_weights is None:
            return np.asarray(np.subtract(len(self.scores), start, dtype=np.float64))
        return np.asarray(self.tail_weights[start])

    def count_at_or_above(self, threshold: ArrayLike) -> Floats:
        return self.count_from_index(np.searchsorted(self.scores, threshold, side="left"))

    def count_above(self, threshold: ArrayLike) -> Floats:
        return self.count_from_index(np.searchsorted(self.scores, threshold, side="right"))

    def find_run_starts(self) -> Integers:
        """Return the first index of each distinct score, followed by `len(scores)`."""
        changes = np.ones(len(self.scores) + 1, dtype=bool)
        np.not_equal(self.scores[1:], self.scores[:-1], out=changes[1:-1])
        return np.flatnonzero(changes)

    def get_distinct_scores(self, run_starts: Integers) -> Floats:
        has_ties = len(run_starts) <= len(self.scores)
        return self.scores[run_starts[:-1]] if has_ties else self.scores

    def compute_steps(self) -> tuple[Floats, Floats]:
        """Return the distinct scores, and the weight at or above each with a final 0."""
        starts = self.find_run_starts()
        return self.get_distinct_scores(starts), self.count_from_index(starts)

    def count_above_and_at_or_above(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Return the weight strictly above, and at or above, each of the ascending `thresholds`.

        Both results are the same array unless a threshold equals a score.
        """
        at_or_above, tied = np.empty(len(thresholds)), np.zeros(len(thresholds), np.bool_)
        for block in _split_into_blocks(len(thresholds)):
            # Searching only the range that the block spans keeps the data in the CPU cache.
            first, last = np.searchsorted(self.scores, thresholds[block][[0, -1]])
            indexes = first + np.searchsorted(self.scores[first:last], thresholds[block])
            at_or_above[block] = self.count_from_index(indexes)
            if len(self.scores):
                tied[block] = self.scores.take(indexes, mode="clip") == thresholds[block]
        if not tied.any():
            return at_or_above, at_or_above
        above = at_or_above.copy()
        above[tied] = self.count_above(thresholds[tied])
        return above, at_or_above


@dataclass(frozen=True, eq=False)
class SortedScores:
    positive: SortedClassScores
    negative: SortedClassScores

    @classmethod
    def from_scores(
        cls, scores: Floats, weights: Floats | None, is_positive: Mask
    ) -> "SortedScores":
        return cls(
            SortedClassScores.from_scores(scores, weights, is_positive),
            SortedClassScores.from_scores(scores, weights, ~is_positive),
        )

    @property
    def score_range(self) -> tuple[float, float]:
        sides = [side.scores for side in (self.positive, self.negative) if len(side.scores)]
        return (
            min((float(side[0]) for side in sides), default=0.0),
            max((float(side[-1]) for side in sides), default=0.0),
        )

    def compute_counts(self, threshold: ArrayLike) -> ConfusionCounts:
        """Return the counts at `threshold`, a scalar or an array. An equal score is positive."""
        tp = self.positive.count_at_or_above(threshold)
        fp = self.negative.count_at_or_above(threshold)
        return ConfusionCounts.from_binary(
            tp, self.positive.total - tp, fp, self.negative.total - fp
        )

    def get_distinct_scores(self) -> Floats:
        """Return the distinct scores of both classes in descending order."""
        return np.unique(np.concatenate([self.positive.scores, self.negative.scores]))[::-1]

    def get_distinct_positive_scores(self) -> Floats:
        """Return the distinct scores of the positives in ascending order."""
        return self.positive.get_distinct_scores(self.positive.find_run_starts())

    def compute_ranking(self) -> Ranking:
        steps, true_positives = self.positive.compute_steps()
        negatives_above, false_positives = self.negative.count_above_and_at_or_above(steps)
        totals = np.asarray(self.positive.total), np.asarray(self.negative.total)
        return Ranking(
            true_positives[:-1] - true_positives[1:],
            true_positives[:-1],
            negatives_above,
            false_positives,
            *totals,
        )
