"""Estimates of the prevalence-dependent metrics at a prevalence other than the observed one."""

from evalgui.analysis.decision.decision_metrics import create_metric_at_prevalence
from evalgui.analysis.decision.operating_points import get_unavailable_reason
from evalgui.analysis.evaluation import Evaluation
from evalgui.data.results import Estimate
from evalgui.metrics.count_metrics import NPV, PRECISION
from evalgui.metrics.decision_values import EXPECTED_COST
from evalgui.metrics.definition import CountMetric


def estimate_prevalence_shift(
    evaluation: Evaluation, model_index: int, prevalence: float
) -> dict[CountMetric, Estimate]:
    """Return precision, NPV and the expected cost, with recall and specificity held fixed."""
    metrics = PRECISION, NPV, EXPECTED_COST.bind_parameters(evaluation.settings)
    if reason := get_unavailable_reason(
        evaluation.get_outcomes(model_index), requires_scores=False
    ):
        return dict.fromkeys(metrics, Estimate(None, reason))
    return {
        metric: evaluation.estimate_metric(
            model_index, create_metric_at_prevalence(metric, prevalence)
        )
        for metric in metrics
    }
