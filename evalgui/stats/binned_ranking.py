"""A ranking reduced to a few hundred cells, the input of the bootstrap and the jackknife."""

from dataclasses import dataclass

import numpy as np

from evalgui.data.arrays import Floats, Integers
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking import Ranking
from evalgui.stats.resampling import (
    ReplicateBatch,
    get_resampling_units,
    is_iid,
    resample_cell_counts,
)

_MAX_EXACT_BINS = 160
_UNIFORM_QUANTILE_COUNT, _TAIL_QUANTILE_COUNT = 48, 20


@dataclass(frozen=True, eq=False)
class BinnedRanking:
    """The one-vs-rest ranking of class `class_code`, as total weights in cells.

    A bin is one distinct score of the positives or, if there are many, a range of such scores. With
    k bins, highest scores first, `cell_weights` has 2k + 1 cells of negatives (above the first bin,
    in it, between it and the next, ..., below the last), followed by k cells of positives.
    """

    outcomes: Outcomes
    class_code: int
    bin_starts: Integers
    """The index at which each bin starts in the ascending distinct scores of the positives."""
    cell_weights: Floats

    @classmethod
    def from_outcomes(
        cls, outcomes: Outcomes, class_code: int = 0, *, exact: bool = False
    ) -> "BinnedRanking":
        """Bin the ranking of `class_code`. With `exact`, distinct scores are never merged."""
        ranking = outcomes.rankings[class_code]
        distinct_score_count = len(ranking.positives_at)
        bin_starts = (
            np.arange(distinct_score_count)
            if exact or distinct_score_count <= _MAX_EXACT_BINS
            else _compute_bin_starts(ranking)
        )
        cumulative_negatives = np.zeros(2 * len(bin_starts) + 2)
        cumulative_negatives[0] = ranking.negative_total
        cumulative_negatives[1:-1:2] = ranking.false_positives[bin_starts]
        cumulative_negatives[2:-1:2] = ranking.negatives_above[
            np.append(bin_starts, distinct_score_count)[1:] - 1
        ]
        negative_weights = np.maximum(-np.diff(cumulative_negatives), 0)
        positive_weights = np.add.reduceat(ranking.positives_at, bin_starts)
        return cls(
            outcomes,
            class_code,
            bin_starts,
            np.concatenate([negative_weights[::-1], positive_weights[::-1]]),
        )

    @property
    def first_positive_cell(self) -> int:
        """The index in `cell_weights` of the first cell of positives."""
        return 2 * len(self.bin_starts) + 1

    def to_ranking(self, cell_weights: Floats) -> Ranking:
        """Return the ranking for `cell_weights`, which may have leading batch axes."""
        positive_weights = cell_weights[..., self.first_positive_cell :]
        cumulative_negatives = cell_weights[..., : self.first_positive_cell].cumsum(axis=-1)
        totals = positive_weights.sum(axis=-1), cumulative_negatives[..., -1]
        return Ranking(
            positive_weights,
            positive_weights.cumsum(axis=-1),
            cumulative_negatives[..., :-1:2],
            cumulative_negatives[..., 1::2],
            *totals,
        )

    def get_row_cells(self) -> Integers:
        """Return the index in `cell_weights` of each row."""
        if not self.outcomes.task.has_positive_class:
            return self._compute_row_cells()
        # Cached, because every ranking metric needs it and it usually takes 2 bytes per row.
        index_dtype = np.promote_types(np.min_scalar_type(-len(self.cell_weights)), np.int16)
        key = "row cells", len(self.bin_starts)
        return self.outcomes.cache.get_or_compute(
            key, lambda: self._compute_row_cells().astype(index_dtype)
        )

    def _compute_row_cells(self) -> Integers:
        outcomes = self.outcomes
        is_binary = outcomes.task.has_positive_class
        scores = outcomes.rank_keys if is_binary else outcomes.scores[:, self.class_code].copy()
        is_positive = outcomes.truth == self.class_code
        distinct_scores = (
            outcomes.sorted_keys.get_distinct_positive_scores()
            if is_binary
            else np.unique(scores[is_positive])
        )
        bin_maxima = distinct_scores[np.append(self.bin_starts, len(distinct_scores))[1:] - 1]
        edges = np.column_stack(
            [distinct_scores[self.bin_starts], np.nextafter(bin_maxima, np.inf)]
        ).ravel()
        cells = np.full(len(scores), len(edges), dtype=np.int32)
        # With many classes, most rows score below every positive and need no binary search.
        searched_rows = (
            np.flatnonzero(scores >= edges[0]) if len(edges) and not is_binary else slice(None)
        )
        cells[searched_rows] = len(edges) - np.searchsorted(
            edges, scores[searched_rows], side="right"
        )
        cells[is_positive] = self.first_positive_cell + cells[is_positive] // 2
        return cells

    def resample_ranking(self, batch: ReplicateBatch, *, shared_resamples: bool = False) -> Ranking:
        """Return the ranking of each bootstrap resample in `batch`.

        With `shared_resamples`, all classes use the same resamples of the rows.
        """
        if is_iid(self.outcomes) and not shared_resamples:
            return self.to_ranking(resample_cell_counts(self.cell_weights, batch))
        units = get_resampling_units(self.outcomes, batch.seed)
        sums = units.compute_sums(None, self.get_row_cells(), len(self.cell_weights))
        return self.to_ranking(units.resample_sums(sums, batch))


def _compute_bin_starts(ranking: Ranking) -> Integers:
    """Return bin starts at quantiles of both classes, finer in the tails for single cases."""
    distinct_score_count, candidate_starts = len(ranking.positives_at), [np.zeros(1, dtype=np.intp)]
    class_counts = (
        (ranking.true_positives, ranking.positive_total),
        (ranking.false_positives, ranking.negative_total),
    )
    for cumulative_weights, total in class_counts:
        max_first_level = min(0.5 / distinct_score_count, 1 / _UNIFORM_QUANTILE_COUNT)
        top_fraction = (
            cumulative_weights[-1] / total if cumulative_weights[-1] > 0 else max_first_level
        )
        tail_levels = np.geomspace(min(max_first_level, top_fraction), 0.09, _TAIL_QUANTILE_COUNT)
        # The factor keeps a quantile off a case boundary, where rounding would decide the bin.
        quantile_levels = (
            np.concatenate(
                [
                    np.arange(1, _UNIFORM_QUANTILE_COUNT) / _UNIFORM_QUANTILE_COUNT,
                    tail_levels,
                    1 - tail_levels,
                ]
            )
            * 0.9999999
        )
        indexes = distinct_score_count - np.searchsorted(
            cumulative_weights[::-1], quantile_levels * total
        )
        # An index that several quantiles share is a large tie, which gets its own bin.
        unique_indexes, repeat_counts = np.unique(indexes, return_counts=True)
        candidate_starts += [unique_indexes, unique_indexes[repeat_counts > 1] - 1]
    bin_starts = np.unique(np.concatenate(candidate_starts))
    return bin_starts[(bin_starts >= 0) & (bin_starts < distinct_score_count)]
