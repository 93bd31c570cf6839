"""The interval method of metrics that read confusion counts."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalgui.data.arrays import Floats
from evalgui.data.message import Message
from evalgui.data.settings import IntervalMode, IntervalSettings
from evalgui.metrics.count_metrics import ACCURACY
from evalgui.metrics.definition import CountMetric
from evalgui.metrics.outcomes import Outcomes
from evalgui.stats.confusion_sampling import draw_paired_bootstrap_counts
from evalgui.stats.intervals import counts
from evalgui.stats.limits import RawInterval
from evalgui.stats.methods.base import IntervalMethod
from evalgui.stats.paired.counts import ModelPair, run_mcnemar_test, run_paired_dirichlet_tests
from evalgui.stats.paired.joint_counts import ComparisonInput, compute_joint_tables
from evalgui.stats.paired.result import PairedTestOrReason
from evalgui.stats.resampling import (
    ReplicateBatch,
    draw_in_batches,
    is_iid,
    is_simplification_cached,
)
from evalgui.stats.small_class_correction import compute_small_class_correction

_MAX_CHEAP_REPLICATES = 2000


class CountMethod(IntervalMethod[CountMetric]):
    """Wilson or Dirichlet intervals; McNemar, paired Dirichlet or paired bootstrap tests."""

    def is_cheap(self, metric: CountMetric, outcomes: Outcomes, settings: IntervalSettings) -> bool:
        if outcomes.groups is not None:
            return False
        if outcomes.weights is not None and not is_simplification_cached(outcomes):
            # The first interval with weights sorts the rows again.
            return False
        if metric.fraction is not None and settings.mode is not IntervalMode.BOOTSTRAP:
            return True
        uses_only_counts = is_iid(outcomes) or settings.mode is IntervalMode.AUTO
        has_few_replicates = settings.replicates <= _MAX_CHEAP_REPLICATES
        return outcomes.task.has_positive_class and uses_only_counts and has_few_replicates

    def draw_replicates(
        self,
        metric: CountMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
    ) -> Floats:
        return counts.draw_count_replicates(metric, outcomes, threshold, settings)

    def draw_paired_replicates(
        self,
        metric: CountMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
    ) -> Floats:
        def draw_batch(batch: ReplicateBatch) -> Floats:
            return metric.apply_formula(draw_paired_bootstrap_counts(outcomes, threshold, batch))

        return draw_in_batches(settings, draw_batch)

    def compute_interval(
        self,
        metric: CountMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
        per_class: bool = False,
    ) -> RawInterval:
        is_classic_proportion = (
            settings.mode is IntervalMode.CLASSIC and metric.fraction is not None
        )
        if settings.mode is IntervalMode.AUTO or is_classic_proportion:
            return counts.compute_auto_interval(metric, outcomes, threshold, settings, per_class)
        replicates = counts.draw_count_replicates(metric, outcomes, threshold, settings, per_class)
        return self._create_percentile_interval(replicates, settings.level)

    def compute_class_intervals(
        self,
        metric: CountMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
    ) -> RawInterval:
        return self.compute_interval(metric, outcomes, threshold, settings, per_class=True)

    def run_paired_tests(
        self,
        metric: CountMetric,
        models: Sequence[ComparisonInput],
        pairs: Sequence[ModelPair],
        settings: IntervalSettings,
    ) -> Sequence[PairedTestOrReason]:
        first_outcomes = models[0][0]
        if _uses_mcnemar(metric, first_outcomes):
            tables = compute_joint_tables(models).sum(axis=2)
            return [run_mcnemar_test(tables[pair], settings.level) for pair in pairs]
        if first_outcomes.task.uses_one_vs_rest:
            if metric.is_macro_average and math.isinf(
                compute_small_class_correction(first_outcomes).error_factor
            ):
                return [Message("compare.too_few_units")] * len(pairs)
            caveat = counts.create_small_class_caveat(metric, first_outcomes)
            tests = self._run_bootstrap_tests(metric, models, pairs, settings)
            return [replace(test, caveat=caveat) for test in tests]
        candidates = [run_paired_dirichlet_tests(metric, models, pairs, settings)]
        if _uses_paired_bootstrap(metric, first_outcomes):
            candidates.append(self._run_bootstrap_tests(metric, models, pairs, settings))
        # The Dirichlet test handles sparse cells and the bootstrap groups; take the larger p-value.
        return [
            max(tests, key=lambda test: test.p_value) for tests in zip(*candidates, strict=True)
        ]

    def preload_paired_test(
        self, metric: CountMetric, model: ComparisonInput, settings: IntervalSettings
    ) -> None:
        if _uses_paired_bootstrap(metric, model[0]):
            self._get_paired_replicates(metric, model, settings)


def _uses_mcnemar(metric: CountMetric, outcomes: Outcomes) -> bool:
    return metric.fraction is ACCURACY.fraction and is_iid(outcomes)


def _uses_paired_bootstrap(metric: CountMetric, outcomes: Outcomes) -> bool:
    needs_resamples = outcomes.task.uses_one_vs_rest or outcomes.groups is not None
    return needs_resamples and not _uses_mcnemar(metric, outcomes)
