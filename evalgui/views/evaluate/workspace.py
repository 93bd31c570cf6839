"""The layout of the Evaluate workspace."""

from evalgui.data.dataset import Dataset
from evalgui.views.core.view import Pane, PaneColumn, View, Workspace, has_scores
from evalgui.views.evaluate.curves import CURVES_VIEW
from evalgui.views.evaluate.metrics import METRICS_VIEW
from evalgui.views.evaluate.per_class import PER_CLASS_VIEW
from evalgui.views.evaluate.regression import FIT_VIEW, RESIDUAL_HISTOGRAM_VIEW
from evalgui.views.evaluate.scores import SCORES_VIEW
from evalgui.views.shared.confusion import CONFUSED_PAIRS_VIEW, CONFUSION_VIEW
from evalgui.views.shared.findings import FINDINGS_VIEW
from evalgui.views.shared.glossary import GLOSSARY_VIEW
from evalgui.views.shared.row_selection import ROWS_VIEW
from evalgui.views.shared.summary import SUMMARY_VIEW

_MAX_SMALL_MATRIX_CLASSES = 6


def _create_columns(
    matrix_height: int, lower_views: tuple[View, ...], upper_views: tuple[View, ...] = ()
) -> tuple[PaneColumn, ...]:
    return (
        PaneColumn(
            (
                Pane((CONFUSION_VIEW,), matrix_height),
                Pane((METRICS_VIEW,), 20),
                Pane((RESIDUAL_HISTOGRAM_VIEW,), 20),
            ),
            52,
        ),
        PaneColumn(
            (
                Pane((*upper_views, CURVES_VIEW, FIT_VIEW), 11),
                Pane((*lower_views, ROWS_VIEW, SUMMARY_VIEW), 9),
            ),
            55,
        ),
        PaneColumn((Pane((GLOSSARY_VIEW, FINDINGS_VIEW)),), 28),
    )


def _arrange_columns(dataset: Dataset) -> tuple[PaneColumn, ...]:
    has_many_classes = len(dataset.classes) > _MAX_SMALL_MATRIX_CLASSES
    if len(dataset.classes) > 2 and not has_scores(dataset):
        return _create_columns(
            32 if has_many_classes else 24,
            (CONFUSED_PAIRS_VIEW, SCORES_VIEW),
            upper_views=(PER_CLASS_VIEW,),
        )
    if has_many_classes:
        return _create_columns(32, (CONFUSED_PAIRS_VIEW, PER_CLASS_VIEW, SCORES_VIEW))
    if len(dataset.classes) > 2:
        return _create_columns(24, (PER_CLASS_VIEW, CONFUSED_PAIRS_VIEW, SCORES_VIEW))
    return _create_columns(19, (SCORES_VIEW, PER_CLASS_VIEW, CONFUSED_PAIRS_VIEW))


WORKSPACE = Workspace(
    "evaluate",
    _create_columns(19, (CONFUSED_PAIRS_VIEW, SCORES_VIEW, PER_CLASS_VIEW)),
    on_demand_view_ids=frozenset({ROWS_VIEW.id, FINDINGS_VIEW.id, SUMMARY_VIEW.id}),
    arrange=_arrange_columns,
)
