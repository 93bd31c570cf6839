"""Recommends a primary metric from the answers to the metric chooser's questions."""

from dataclasses import dataclass
from enum import StrEnum

from evalgui.data.message import Message
from evalgui.data.tasks import TaskId


class OutputUse(StrEnum):
    """How the output of a binary model is used."""

    DECISION = "decision"
    RANKING = "ranking"
    PROBABILITY = "probability"


class CostlierError(StrEnum):
    FALSE_NEGATIVE = "miss"
    FALSE_POSITIVE = "false_alarm"
    NEITHER = "neither"


class LargeErrorCost(StrEnum):
    LINEAR = "in_proportion"
    QUADRATIC = "far_worse"
    RELATIVE = "relative"
    IGNORED = "ignored"


@dataclass(frozen=True)
class ChooserAnswers:
    """None means unanswered. The field names are part of catalog keys and view option keys."""

    task: TaskId = TaskId.BINARY
    use: OutputUse = OutputUse.DECISION
    worse: CostlierError | None = None
    rare: bool | None = None
    """Whether a class of interest is rare."""
    ordered: bool = False
    """Whether the classes are ordinal, so that the cost of an error grows with its distance."""
    large_errors: LargeErrorCost | None = None


@dataclass(frozen=True)
class MetricRecommendation:
    metric_id: str
    reason: Message


_METRIC_BY_LARGE_ERROR_COST = {
    LargeErrorCost.LINEAR: "mae",
    LargeErrorCost.QUADRATIC: "rmse",
    LargeErrorCost.RELATIVE: "mape",
    LargeErrorCost.IGNORED: "median_ae",
}
_METRIC_BY_COSTLIER_ERROR = {
    CostlierError.FALSE_NEGATIVE: "recall",
    CostlierError.FALSE_POSITIVE: "precision",
}
RECOMMENDABLE_METRIC_IDS = (
    *_METRIC_BY_COSTLIER_ERROR.values(),
    *("f1", "accuracy", "roc_auc", "average_precision", "brier", "f1_macro", "kappa_quadratic"),
    *_METRIC_BY_LARGE_ERROR_COST.values(),
)


def get_recommendation(metric_id: str) -> MetricRecommendation | None:
    return (
        MetricRecommendation(metric_id, Message(f"chooser.why_{metric_id}"))
        if metric_id in RECOMMENDABLE_METRIC_IDS
        else None
    )


def recommend_metric(answers: ChooserAnswers) -> MetricRecommendation | None:
    """Return the recommendation, or None while a required question is unanswered."""
    return get_recommendation(_select_metric_id(answers) or "")


def _select_metric_id(answers: ChooserAnswers) -> str | None:
    def select_by_rarity(rare_id: str, common_id: str) -> str | None:
        return None if answers.rare is None else rare_id if answers.rare else common_id

    if answers.task is TaskId.REGRESSION:
        return answers.large_errors and _METRIC_BY_LARGE_ERROR_COST[answers.large_errors]
    if answers.task is TaskId.MULTICLASS:
        return "kappa_quadratic" if answers.ordered else select_by_rarity("f1_macro", "accuracy")
    if answers.use is OutputUse.PROBABILITY:
        return "brier"
    if answers.use is OutputUse.RANKING:
        return select_by_rarity("average_precision", "roc_auc")
    if answers.worse is CostlierError.NEITHER:
        return select_by_rarity("f1", "accuracy")
    return answers.worse and _METRIC_BY_COSTLIER_ERROR[answers.worse]
