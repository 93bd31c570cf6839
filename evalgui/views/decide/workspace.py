"""The layout of the Decide workspace."""

from evalgui.views.core.view import Pane, PaneColumn, Workspace, has_binary_scores
from evalgui.views.decide.cost import COST_VIEW
from evalgui.views.decide.decision_curve import DECISION_CURVE_VIEW
from evalgui.views.decide.gain import GAIN_VIEW
from evalgui.views.decide.metric_candidates import METRIC_CANDIDATES_VIEW
from evalgui.views.decide.metric_chooser import METRIC_CHOOSER_VIEW
from evalgui.views.decide.prevalence import PREVALENCE_VIEW
from evalgui.views.decide.threshold import THRESHOLD_VIEW
from evalgui.views.decide.threshold_table import THRESHOLD_TABLE_VIEW
from evalgui.views.shared.findings import FINDINGS_VIEW
from evalgui.views.shared.glossary import GLOSSARY_VIEW

_UTILITY_COLUMN = PaneColumn(
    (Pane((THRESHOLD_TABLE_VIEW, COST_VIEW, PREVALENCE_VIEW, GAIN_VIEW, DECISION_CURVE_VIEW)),), 11
)
_COLUMNS_WITH_THRESHOLD = (
    PaneColumn((Pane((METRIC_CHOOSER_VIEW,), 16), Pane((GLOSSARY_VIEW, FINDINGS_VIEW), 11)), 7),
    PaneColumn((Pane((THRESHOLD_VIEW, METRIC_CANDIDATES_VIEW)),), 11),
    _UTILITY_COLUMN,
)
_COLUMNS_WITHOUT_THRESHOLD = (
    PaneColumn(
        (
            Pane((METRIC_CHOOSER_VIEW,), 9),
            Pane((THRESHOLD_VIEW, METRIC_CANDIDATES_VIEW, FINDINGS_VIEW), 11),
        ),
        14,
    ),
    _UTILITY_COLUMN,
    PaneColumn((Pane((GLOSSARY_VIEW,)),), 8),
)
WORKSPACE = Workspace(
    "decide",
    _COLUMNS_WITHOUT_THRESHOLD,
    arrange=lambda dataset: (
        _COLUMNS_WITH_THRESHOLD if has_binary_scores(dataset) else _COLUMNS_WITHOUT_THRESHOLD
    ),
)
