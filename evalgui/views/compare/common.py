"""Helpers shared by the views of the Compare workspace."""

from evalgui.data.dataset import Dataset
from evalgui.metrics.definition import Metric
from evalgui.views.core.blocks import Choice
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.state import create_setting_setter
from evalgui.views.core.view import ViewContext


def has_multiple_models(dataset: Dataset) -> bool:
    return len(dataset.models) > 1


def list_headline_metrics(context: ViewContext) -> list[Metric]:
    """Return the primary metric, then the other headline metrics that every model supports."""
    evaluation, primary_metric = context.evaluation, context.evaluation.primary_metric
    metrics = evaluation.select_headline_metrics(evaluation.list_usable_metrics())
    return [primary_metric, *(metric for metric in metrics if metric.id != primary_metric.id)]


def build_primary_metric_choice(context: ViewContext) -> Choice:
    localizer, primary_metric = context.localizer, context.evaluation.primary_metric
    options = tuple(
        (metric.id, format_metric_name(localizer, metric))
        for metric in context.evaluation.list_usable_metrics() or [primary_metric]
    )
    return Choice(
        localizer.translate("compare.metric"),
        options,
        primary_metric.id,
        create_setting_setter("primary"),
    )
