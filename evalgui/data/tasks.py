"""The prediction tasks. Code asks a `TaskSpec` for a capability, never for its identity."""

from dataclasses import dataclass
from enum import StrEnum


class TaskId(StrEnum):
    """The values of the `task` option, and of the key "task" in JSON and saved evaluations."""

    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskSpec:
    """The shape of a task's target, its capabilities and its default metrics."""

    id: str
    """Also names the texts `summary.<id>` and `report.<id>`."""
    has_classes: bool = False
    """The truth and the predictions are class codes, so there is a confusion matrix."""
    has_positive_class: bool = False
    """There are two classes, one is positive, and a single score per row suffices."""
    has_threshold: bool = False
    """A threshold can turn the scores into predictions."""
    has_residuals: bool = False
    """The truth and the predictions are quantities that can be subtracted."""
    primary_metric_ids: tuple[str, ...]
    """The default primary metric is the first of these that every model supports."""
    headline_metric_ids: frozenset[str]
    """The metrics that tables show before they are expanded."""
    summary_metric_ids: tuple[str, ...]
    """The metrics on the first page of a report, in order of preference."""

    @property
    def uses_one_vs_rest(self) -> bool:
        """No class is positive: each has its own score and is evaluated against the others."""
        return self.has_classes and not self.has_positive_class


BINARY_TASK = TaskSpec(
    id=TaskId.BINARY,
    has_classes=True,
    has_positive_class=True,
    has_threshold=True,
    primary_metric_ids=("roc_auc", "balanced_accuracy"),
    headline_metric_ids=frozenset(
        {
            "accuracy",
            "balanced_accuracy",
            "precision",
            "recall",
            "f1",
            "roc_auc",
            "average_precision",
        }
    ),
    summary_metric_ids=("roc_auc", "recall", "precision", "accuracy", "f1"),
)
MULTICLASS_TASK = TaskSpec(
    id=TaskId.MULTICLASS,
    has_classes=True,
    primary_metric_ids=("f1_macro",),
    headline_metric_ids=frozenset({"accuracy", "balanced_accuracy", "mcc", "roc_auc", "f1_macro"}),
    summary_metric_ids=("f1_macro", "accuracy", "balanced_accuracy", "roc_auc", "mcc"),
)
REGRESSION_TASK = TaskSpec(
    id=TaskId.REGRESSION,
    has_residuals=True,
    primary_metric_ids=("mae",),
    headline_metric_ids=frozenset({"mae", "rmse", "r2", "median_ae", "mape", "bias"}),
    summary_metric_ids=("mae", "rmse", "r2", "bias"),
)
TASKS: dict[str, TaskSpec] = {
    task.id: task for task in (BINARY_TASK, MULTICLASS_TASK, REGRESSION_TASK)
}
