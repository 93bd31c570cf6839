"""The layout of the Compare workspace."""

from evalgui.views.compare.agreement import AGREEMENT_VIEW
from evalgui.views.compare.bootstrap import BOOTSTRAP_VIEW
from evalgui.views.compare.curves import FOLD_CURVES_VIEW, MODEL_CURVES_VIEW
from evalgui.views.compare.differences import DIFFERENCES_VIEW
from evalgui.views.compare.folds import FOLD_PLOT_VIEW, FOLD_TABLE_VIEW
from evalgui.views.compare.leaderboard import LEADERBOARD_VIEW, SIDE_BY_SIDE_VIEW
from evalgui.views.core.view import Pane, PaneColumn, Workspace

WORKSPACE = Workspace(
    "compare",
    (
        PaneColumn(
            (
                Pane((LEADERBOARD_VIEW,)),
                Pane((DIFFERENCES_VIEW, AGREEMENT_VIEW, SIDE_BY_SIDE_VIEW, FOLD_TABLE_VIEW)),
            ),
            11,
        ),
        PaneColumn(
            (Pane((MODEL_CURVES_VIEW, FOLD_CURVES_VIEW)), Pane((FOLD_PLOT_VIEW, BOOTSTRAP_VIEW))),
            10,
        ),
    ),
)
