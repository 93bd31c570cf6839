"""Distributes the width of a table among its columns."""

from collections.abc import Sequence

from PySide6.QtGui import QFontMetrics

from evalgui.gui.widgets.table_cells import CELL_PADDING_PX
from evalgui.views.core.blocks import Column

CELL_MARGIN_PX = 2 * CELL_PADDING_PX + 2
"""The width that a cell needs in addition to its text."""
_MIN_WHISKER_WIDTH_PX = 48


def _shrink_columns(widths: list[int], min_widths: dict[int, int], available_width: int) -> None:
    """Shrink `widths` in place toward `min_widths`, in proportion to their slack, to fit."""
    slack = {column: max(widths[column] - min_width, 0) for column, min_width in min_widths.items()}
    excess, total_slack = sum(widths) - available_width, sum(slack.values())
    if excess > 0 and total_slack:
        for column, amount in slack.items():
            widths[column] -= min(amount, -(-amount * excess // total_slack))


def compute_column_widths(
    columns: Sequence[Column],
    content_widths: list[int],
    available_width: int,
    header_metrics: QFontMetrics,
    min_text_width: int,
    *,
    allow_whiskers: bool,
) -> list[int]:
    """Return the width of each column in pixels. A width of 0 hides the column.

    `content_widths` holds the width that the cells of each column need.
    """

    def measure_required_width(index: int, header_texts: list[str]) -> int:
        return max(
            content_widths[index],
            *(
                header_metrics.horizontalAdvance(text) + CELL_MARGIN_PX
                for text in header_texts or [""]
            ),
        )

    whisker_indexes = [i for i, column in enumerate(columns) if column.kind == "whisker"]
    text_indexes = [i for i, column in enumerate(columns) if column.kind == "text"]
    widths = [measure_required_width(i, [column.title]) for i, column in enumerate(columns)]
    for index in whisker_indexes:
        widths[index] = _MIN_WHISKER_WIDTH_PX
    wrapped_widths = {
        i: measure_required_width(i, column.title.split())
        for i, column in enumerate(columns)
        if i not in whisker_indexes
    }
    for index in sorted(wrapped_widths, key=lambda i: wrapped_widths[i] - widths[i]):
        _shrink_columns(
            widths, {index: max(wrapped_widths[index], widths[index] * 3 // 5)}, available_width
        )
    _shrink_columns(widths, wrapped_widths, available_width)
    # Hide the whisker columns only if wrapping the text columns is not enough.
    min_widths = {i: min(widths[i], min_text_width) for i in text_indexes}
    min_total_width = sum(min_widths.get(i, width) for i, width in enumerate(widths))
    if not allow_whiskers or min_total_width > available_width:
        widths = [0 if i in whisker_indexes else width for i, width in enumerate(widths)]
        whisker_indexes = []
    _shrink_columns(widths, min_widths, available_width)
    visible_indexes = [i for i, width in enumerate(widths) if width]
    for growing_indexes, max_extra in (
        (whisker_indexes, 60),
        (visible_indexes, 14),
        (whisker_indexes or visible_indexes, available_width),
    ):
        extra = min(
            max(available_width - sum(widths), 0) // max(len(growing_indexes), 1), max_extra
        )
        for index in growing_indexes:
            widths[index] += extra
    return widths
