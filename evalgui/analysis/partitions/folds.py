"""Metric values per cross-validation fold."""

import re
from dataclasses import dataclass

import numpy as np

from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.partitions.partition import Partition, PartitionedOutcomes
from evalgui.data.arrays import Floats
from evalgui.data.dataset import Dataset, Factor
from evalgui.metrics.definition import Metric

MAX_FOLDS = 1000
_MAX_UNDEFERRED_FOLDS = 30
_REPEAT_PATTERN = re.compile(r"rep(?:eat)?[\W_]*(\d+)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FoldSummary:
    values: Floats
    """One per fold; NaN where the metric is undefined. `mean` and `sd` ignore NaN."""

    @property
    def defined_values(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def undefined_count(self) -> int:
        return len(self.values) - len(self.defined_values)

    @property
    def mean(self) -> float | None:
        return float(self.defined_values.mean()) if len(self.defined_values) else None

    @property
    def sd(self) -> float | None:
        return float(self.defined_values.std(ddof=1)) if len(self.defined_values) > 1 else None


def has_folds(dataset: Dataset) -> bool:
    """Return whether `dataset` has 2 to `MAX_FOLDS` folds.

    Beyond that, folds are nearly single rows and only pooled estimates are meaningful.
    """
    return dataset.folds is not None and 2 <= len(dataset.folds.labels) <= MAX_FOLDS


def count_folds_per_repeat(folds: Factor) -> float:
    """Return k of a repeated k-fold split, inferred from labels such as "Fold03.Rep2"."""
    repeat_ids = {
        match[1] if (match := _REPEAT_PATTERN.search(label)) else None for label in folds.labels
    }
    return max(len(folds.labels) / (1 if None in repeat_ids else len(repeat_ids)), 2)


def split_outcomes_by_fold(evaluation: Evaluation, model_index: int) -> PartitionedOutcomes | None:
    """Return the cached outcomes of each fold, or None if the computation is deferred."""
    outcomes, folds = evaluation.get_outcomes(model_index), evaluation.dataset.folds
    assert folds is not None
    return evaluation.compute_or_defer(
        outcomes.cache,
        "outcomes by fold",
        lambda: Partition.from_factor(folds).split_outcomes(outcomes),
    )


def compute_fold_summary(
    evaluation: Evaluation, model_index: int, metric: Metric
) -> FoldSummary | None:
    """Return `metric` per fold; None without folds, if an input is missing, or if deferred."""
    outcomes = evaluation.get_outcomes(model_index)
    if not has_folds(evaluation.dataset) or metric.get_missing_input(outcomes):
        return None
    folds = split_outcomes_by_fold(evaluation, model_index)
    if folds is None:
        return None
    threshold = evaluation.get_metric_threshold(model_index, metric)

    def compute() -> FoldSummary:
        return FoldSummary(folds.compute_values(metric, threshold))

    if threshold is not None and len(folds.slice_outcomes) <= _MAX_UNDEFERRED_FOLDS:
        # Once the scores of each fold are sorted, any threshold needs only a binary search.
        sorted_scores = evaluation.compute_or_defer(
            outcomes.cache,
            "sorted folds",
            lambda: [fold.sorted_scores for fold in folds.slice_outcomes],
        )
        return None if sorted_scores is None else compute()
    return evaluation.compute_or_defer(
        outcomes.cache, ("fold values", metric.cache_key, threshold), compute
    )
