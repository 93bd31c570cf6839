"""The registry of all metrics. Defining a metric in one of `_METRIC_MODULES` registers it."""

from collections.abc import Iterator
from types import ModuleType

from evalgui.data.tasks import TaskSpec
from evalgui.metrics import (
    averages,
    calibration,
    count_metrics,
    decision_values,
    losses,
    ranking_metrics,
    regression,
)
from evalgui.metrics.definition import Metric

_METRIC_MODULES = (
    count_metrics,
    ranking_metrics,
    losses,
    calibration,
    decision_values,
    averages,
    regression,
)


def _iter_module_metrics(module: ModuleType) -> Iterator[Metric]:
    """Yield the metrics among the globals of `module`, alone or in tuples, in definition order."""
    for value in vars(module).values():
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, Metric):
                yield item


METRICS: dict[str, Metric] = {
    metric.id: metric for module in _METRIC_MODULES for metric in _iter_module_metrics(module)
}
"""By id, in display order."""
PER_CLASS_METRICS: tuple[Metric, ...] = (
    count_metrics.PRECISION,
    count_metrics.RECALL,
    count_metrics.F1,
    ranking_metrics.ROC_AUC,
    ranking_metrics.AVERAGE_PRECISION,
)


def list_metrics(task: TaskSpec, class_count: int) -> list[Metric]:
    return [
        metric
        for metric in METRICS.values()
        if metric.applies_to(task) and class_count >= metric.min_class_count
    ]
