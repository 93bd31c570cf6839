"""Demo of the scikit-learn code for ten cases, with the values that it prints."""

from evalgui.data.resources import get_resource_path
from evalgui.learn import charts
from evalgui.learn.contexts import create_simulation_context
from evalgui.learn.parameters import THRESHOLD
from evalgui.learn.simulation import EXAMPLE_SCORES, EXAMPLE_TRUTH, create_score_dataset
from evalgui.views.core.blocks import Block, Cell, Column, Controls, Note, Row, Table
from evalgui.views.core.cells import create_count_cell, create_value_cell, format_metric_name
from evalgui.views.core.view import ViewContext

_THRESHOLD = THRESHOLD.with_scope("code")
_REPORT_METRIC_IDS = "precision", "recall", "f1"


def _format_code_listing(threshold: float) -> str:
    template = get_resource_path("learn", "scikit-learn.txt").read_text("utf-8").rstrip()
    percents = [round(100 * score) for score in EXAMPLE_SCORES]
    return template.format(truth=list(EXAMPLE_TRUTH), scores=percents, threshold=f"{threshold:g}")


def _build_report_table(context: ViewContext) -> Table:
    """Return the confusion matrix and the per-class metrics, in scikit-learn's class order."""
    localizer, evaluation = context.localizer, context.evaluation
    counts = context.outcomes.compute_confusion_matrix(context.threshold).to_dense()[::-1, ::-1]
    estimates_by_metric = [
        evaluation.estimate_per_class(0, evaluation.get_metric(metric_id))[::-1]
        for metric_id in _REPORT_METRIC_IDS
    ]
    rows = tuple(
        Row(
            (
                Cell(localizer.translate("classroom.actual_label", label=label)),
                *(create_count_cell(localizer, count) for count in counts[label]),
                *(
                    create_value_cell(localizer, class_estimates[label])
                    for class_estimates in estimates_by_metric
                ),
            )
        )
        for label in (0, 1)
    )
    columns = (
        Column("", "text"),
        *(
            Column(localizer.translate("classroom.predicted_label", label=label))
            for label in (0, 1)
        ),
        *(Column(format_metric_name(localizer, metric_id)) for metric_id in _REPORT_METRIC_IDS),
    )
    return Table(columns, rows)


def build_code_demo(context: ViewContext) -> list[Block]:
    threshold = _THRESHOLD.get_value(context.state)
    model_context = create_simulation_context(
        create_score_dataset(context.localizer, EXAMPLE_TRUTH, EXAMPLE_SCORES),
        context.localizer,
        threshold,
    )
    return [
        Controls((_THRESHOLD.create_slider(context),)),
        Note(_format_code_listing(threshold), "code"),
        _build_report_table(model_context),
        charts.build_metric_table(model_context, ("roc_auc", "average_precision")),
    ]
