"""The interval method of metrics that read a ranking."""

from collections.abc import Sequence
from functools import partial

from evalgui.data.arrays import Floats
from evalgui.data.settings import IntervalMode, IntervalSettings
from evalgui.metrics.definition import RankMetric
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.ranking_metrics import ROC_AUC
from evalgui.stats.intervals import ranks
from evalgui.stats.jackknife import compute_row_influence
from evalgui.stats.limits import RawInterval
from evalgui.stats.methods.base import IntervalMethod
from evalgui.stats.paired.counts import ModelPair
from evalgui.stats.paired.influence_tests import run_influence_tests
from evalgui.stats.paired.joint_counts import ComparisonInput
from evalgui.stats.paired.result import PairedTestOrReason
from evalgui.stats.paired.standard_errors import compute_delong_influence
from evalgui.stats.resampling import is_iid


class RankMethod(IntervalMethod[RankMetric]):
    """DeLong's variance for ROC AUC and the jackknife for other metrics, in intervals and tests."""

    def draw_replicates(
        self,
        metric: RankMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
    ) -> Floats:
        return ranks.draw_rank_replicates(metric, outcomes, settings)

    def compute_interval(
        self,
        metric: RankMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
        per_class: bool = False,
    ) -> RawInterval:
        if settings.mode is IntervalMode.AUTO:
            return ranks.compute_auto_interval(metric, outcomes, settings.level, per_class)
        if settings.mode is IntervalMode.CLASSIC and metric is ROC_AUC:
            return ranks.compute_delong_interval(outcomes, settings.level, per_class)
        replicates = ranks.draw_rank_replicates(metric, outcomes, settings, per_class)
        return self._create_percentile_interval(replicates, settings.level)

    def compute_class_intervals(
        self,
        metric: RankMetric,
        outcomes: Outcomes,
        threshold: float | None,
        settings: IntervalSettings,
    ) -> RawInterval:
        return self.compute_interval(metric, outcomes, threshold, settings, per_class=True)

    def run_paired_tests(
        self,
        metric: RankMetric,
        models: Sequence[ComparisonInput],
        pairs: Sequence[ModelPair],
        settings: IntervalSettings,
    ) -> Sequence[PairedTestOrReason]:
        is_binary_auc = metric is ROC_AUC and models[0][0].task.has_positive_class
        return run_influence_tests(
            "delong" if metric is ROC_AUC else "paired_jackknife",
            compute_delong_influence if is_binary_auc else partial(compute_row_influence, metric),
            metric,
            models,
            pairs,
            settings,
            is_standard_delong=is_binary_auc and is_iid(models[0][0]),
        )
