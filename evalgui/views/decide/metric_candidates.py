"""A table of candidate primary metrics, with the use case and the value of each."""

from evalgui.analysis.decision.metric_recommendation import RECOMMENDABLE_METRIC_IDS
from evalgui.views.core.blocks import Block, Cell, Column, Note, Row, Table
from evalgui.views.core.cells import create_optional_interval_columns, format_metric_name
from evalgui.views.core.view import View, ViewContext
from evalgui.views.decide.common import build_estimate_cells
from evalgui.views.decide.metric_chooser import list_usable_metric_ids

_CANDIDATE_METRIC_IDS = *RECOMMENDABLE_METRIC_IDS, "balanced_accuracy"


def _build_metric_candidates_view(context: ViewContext) -> list[Block]:
    localizer, has_dataset = context.localizer, context.state.dataset is not None
    primary_id = (
        context.evaluation.primary_metric.id if has_dataset else context.state.settings.primary
    )
    usable_ids = list_usable_metric_ids(context)

    def build_row(metric_id: str) -> Row:
        is_primary = metric_id == primary_id
        cells = [
            Cell(format_metric_name(localizer, metric_id), is_bold=is_primary),
            Cell(localizer.translate(f"chooser.when_{metric_id}")),
        ]
        if has_dataset:
            estimate = context.evaluation.estimate_metric(
                context.model_index, context.evaluation.get_metric(metric_id)
            )
            cells += build_estimate_cells(context, estimate, is_bold=True)
        return Row(tuple(cells), is_primary, lambda state: state.with_settings(primary=metric_id))

    columns = [
        Column(localizer.translate("decide.metric"), "text"),
        Column(localizer.translate("chooser.when"), "text"),
    ]
    columns += (
        (Column(localizer.translate("decide.value")), *create_optional_interval_columns(context))
        if has_dataset
        else ()
    )
    rows = tuple(
        build_row(metric_id) for metric_id in _CANDIDATE_METRIC_IDS if metric_id in usable_ids
    )
    return [
        Table(tuple(columns), rows),
        Note(localizer.translate("chooser.candidates_hint"), "muted"),
    ]


METRIC_CANDIDATES_VIEW = View(
    "candidates",
    "chooser.candidates",
    _build_metric_candidates_view,
    requires_dataset=False,
    report_section=None,
)
