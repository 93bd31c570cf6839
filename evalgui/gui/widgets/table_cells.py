"""The Qt item model and the cell delegate for a `Table` block."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    Qt,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from evalgui.charts.fonts import create_font
from evalgui.charts.painting import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    add_direction_mark,
    create_color,
    create_pen,
    draw_text,
    draw_wrapped_text,
    format_tooltip_html,
    get_leading_alignment,
)
from evalgui.charts.theme import Theme
from evalgui.text.bidi import strip_bidi_controls
from evalgui.views.core.blocks import Column, Table, Whisker

Index = QModelIndex | QPersistentModelIndex
CELL_PADDING_PX = 5
_NO_PARENT = QModelIndex()
_Role = Qt.ItemDataRole


def get_column_alignment(theme: Theme, column: Column) -> Qt.AlignmentFlag:
    """Return the text alignment of `column`. Numbers are right-aligned in both languages."""
    return {"text": get_leading_alignment(theme), "number": ALIGN_RIGHT}.get(
        column.kind, ALIGN_CENTER
    )


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = Table((), ())
        self.set_theme(Theme())

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.fonts = {
            is_bold: create_font(theme.font_size, bold=is_bold) for is_bold in (False, True)
        }

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.table.rows)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        cell = self.table.rows[index.row()].cells[index.column()]
        if role == _Role.ToolTipRole:
            return format_tooltip_html(
                self.theme, cell.tooltip or (cell.text if cell.value is None else "")
            )
        return (
            strip_bidi_controls(cell.text)
            if role in (_Role.DisplayRole, _Role.AccessibleTextRole)
            else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation is Qt.Orientation.Vertical or section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == _Role.TextAlignmentRole:
            return get_column_alignment(self.theme, column).value | Qt.TextFlag.TextWordWrap.value
        if role == _Role.ToolTipRole:
            return format_tooltip_html(self.theme, column.tooltip or column.title)
        return add_direction_mark(self.theme, column.title) if role == _Role.DisplayRole else None


def _paint_whisker(painter: QPainter, theme: Theme, rect: QRectF, whisker: Whisker) -> None:
    def to_point(fraction: float, y_offset: float = 0) -> QPointF:
        return QPointF(
            rect.left() + 4 + fraction * (rect.width() - 8), rect.center().y() + y_offset
        )

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(create_pen(theme, "grid", 2))
    painter.drawLine(to_point(0), to_point(1))
    if whisker.baseline is not None:
        painter.setPen(create_pen(theme, "muted", 1, (2, 1)))
        painter.drawLine(to_point(whisker.baseline, -6), to_point(whisker.baseline, 6))
    if whisker.low is not None and whisker.high is not None:
        painter.setPen(create_pen(theme, whisker.tone, theme.line_width * 0.75))
        painter.drawLine(to_point(whisker.low), to_point(whisker.high))
        has_caps = (whisker.high - whisker.low) * rect.width() > 5 * theme.line_width
        for end in (whisker.low, whisker.high) if has_caps else ():
            painter.drawLine(to_point(end, -4), to_point(end, 4))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(create_color(theme, whisker.tone))
    painter.drawEllipse(to_point(whisker.value), theme.line_width + 0.5, theme.line_width + 0.5)


class CellDelegate(QStyledItemDelegate):
    """Reads the `Table` directly: querying the model per role would take most of a frame."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self._model = model
        self.hovered_row = -1

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, theme = self._model.table, self._model.theme
        row, column = table.rows[index.row()], table.columns[index.column()]
        cell, rect = row.cells[index.column()], QRectF(option.rect)
        painter.save()
        if row.is_selected or index.row() == self.hovered_row:
            painter.fillRect(rect, create_color(theme, "selection" if row.is_selected else "hover"))
        content_rect = rect.adjusted(CELL_PADDING_PX, 0, -CELL_PADDING_PX, 0)
        if cell.whisker:
            _paint_whisker(painter, theme, content_rect, cell.whisker)
        elif cell.text:
            painter.setFont(self._model.fonts[cell.is_bold])
            painter.setPen(create_color(theme, cell.tone))
            should_wrap = column.kind == "text" and rect.height() > 2.4 * theme.font_size
            draw = draw_wrapped_text if should_wrap else draw_text
            draw(painter, theme, content_rect, cell.text, get_column_alignment(theme, column))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(create_pen(theme, "accent", 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(rect.adjusted(1, 1, -1, -1))
        painter.restore()
