"""Actions that set the row selection and activate the row table."""

from dataclasses import replace

from evalgui.analysis.row_selection import (
    ErrorSelection,
    MatrixCellSelection,
    RangeSelection,
    RowSelection,
)
from evalgui.views.core.state import Action, State
from evalgui.views.core.view import View

_SELECTION_OPTION = "row selection"
ROWS_VIEW = View("rows", "rows.title", lambda context: (), report_section=None)
"""Builds no blocks: the window has a dedicated widget for the row table."""


def get_row_selection(state: State) -> RowSelection:
    default: RowSelection = ErrorSelection()
    return state.get_option(_SELECTION_OPTION, default)


def create_row_selection_action(selection: RowSelection) -> Action:
    return lambda state: state.with_option(_SELECTION_OPTION, selection).with_active_view(
        ROWS_VIEW.id
    )


def select_matrix_cell(state: State, actual: int, predicted: int) -> State:
    """Select the rows of a matrix cell. `actual` and `predicted` are indexes in result order."""
    class_codes = state.create_evaluation().class_codes
    cell = MatrixCellSelection(class_codes[actual], class_codes[predicted])
    return create_row_selection_action(cell)(replace(state, selected_cell=(actual, predicted)))


def select_value_range(
    state: State,
    x_name: str,
    x_range: tuple[float, float],
    y_name: str | None = None,
    y_range: tuple[float, float] = (0, 0),
) -> State:
    """Select the rows within the ranges. `y_name` is None for a histogram.

    Each name is "truth", "predicted" or "residual".
    """
    axes = (x_name, x_range), (y_name, y_range)
    ranges = tuple((name, float(min(limits)), float(max(limits))) for name, limits in axes if name)
    return create_row_selection_action(RangeSelection(ranges))(state)
