"""The row table's view. It avoids every Qt feature that iterates over all rows."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QItemSelectionModel, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from evalgui.charts.fonts import create_font
from evalgui.charts.key_bindings import ENTER_KEYS
from evalgui.charts.painting import create_color, create_pen, draw_text
from evalgui.charts.theme import Theme
from evalgui.gui.core.job_scheduler import JobScheduler
from evalgui.gui.panels.rows.model import CellPages, RowTableModel
from evalgui.gui.widgets.table_cells import CELL_PADDING_PX, Index
from evalgui.session.rows.query import SortOrder

if TYPE_CHECKING:
    from evalgui.session.rows.row_set import RowSet

_MAX_COLUMN_WIDTH_EM = 22
_MAX_MEASURED_CELLS = 8
_COLUMN_MARGIN_PX = 2 * CELL_PADDING_PX + 8


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, model: RowTableModel) -> None:
        super().__init__(model)
        self._model = model
        self.font = create_font(model.theme.font_size)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, cell_rect, column = self._model.theme, QRectF(option.rect), index.column()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(cell_rect, create_color(theme, "selection"))
        painter.setFont(self.font)
        painter.setPen(create_color(theme, "text" if column else "muted"))
        text = self._model.get_cell_text(index.row(), column)
        text_rect = cell_rect.adjusted(CELL_PADDING_PX, 0, -CELL_PADDING_PX, 0)
        draw_text(painter, theme, text_rect, text, self._model.get_alignment(column))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(create_pen(theme, "accent", 2))
            painter.drawRect(cell_rect.adjusted(1, 1, -1, -1))


class RowTableView(QTableView):
    copy_requested = Signal()
    text_typed = Signal(str)
    sort_requested = Signal(int)

    def __init__(self, scheduler: JobScheduler) -> None:
        super().__init__()
        self.row_model = RowTableModel(scheduler, self)
        self._delegate = _CellDelegate(self.row_model)
        self._content_widths: dict[int, int] = {}
        """The largest content width in pixels seen so far, by column index."""
        self.setModel(self.row_model)
        self.setItemDelegate(self._delegate)
        self.setCornerWidget(QWidget())
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(20)
        # QHeaderView scans all rows to test whether a column is selected, so it gets a separate,
        # empty selection model.
        header.setSelectionModel(QItemSelectionModel(self.row_model, self))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self.sort_requested)
        header.sectionDoubleClicked.connect(self.sort_requested)
        self.row_model.pages_loaded.connect(self._fit_columns)

    def set_theme(self, theme: Theme) -> None:
        self.row_model.theme, self._delegate.font = theme, create_font(theme.font_size)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(round(theme.font_size * 1.85))
        self._content_widths = {}
        self._fit_columns(self.row_model.pages)

    def set_row_set(self, row_set: "RowSet", order: SortOrder | None, pages: CellPages) -> None:
        """Show `row_set`, starting with the preloaded `pages`.

        If the headers are unchanged, the column widths and the horizontal scroll position are
        preserved, so that a column stays under the mouse when it is sorted.
        """
        has_same_columns = [field.header for field in row_set.fields] == self.row_model.headers
        widths = [
            self.columnWidth(column)
            for column in range(len(self.row_model.headers))
            if has_same_columns
        ]
        scroll_x, column = self.horizontalScrollBar().value(), self.currentIndex().column()
        self._content_widths = self._content_widths if has_same_columns else {}
        self.row_model.set_row_set(row_set, order)
        for column_index, width in enumerate(widths):
            self.setColumnWidth(column_index, width)
        self.row_model.add_pages(pages)
        if has_same_columns:
            no_update = QItemSelectionModel.SelectionFlag.NoUpdate
            self.selectionModel().setCurrentIndex(self.row_model.index(0, column), no_update)
            self.horizontalScrollBar().setValue(scroll_x)
        self.scrollToTop()

    def _fit_columns(self, pages: CellPages) -> None:
        """Widen the columns to fit `pages`. They never shrink, which keeps scrolling stable."""
        font_metrics = QFontMetrics(self._delegate.font)
        for (column, _), page in pages.items():
            header = self.row_model.headers[column]
            longest_texts = [
                f"{header} ↓",
                *sorted(set(page.cells), key=len)[-_MAX_MEASURED_CELLS:],
            ]
            width = max(map(font_metrics.horizontalAdvance, longest_texts)) + _COLUMN_MARGIN_PX
            width = min(width, _MAX_COLUMN_WIDTH_EM * self.row_model.theme.font_size)
            if width > self._content_widths.get(column, 0):
                self._content_widths[column] = width
                self.setColumnWidth(column, width)
        self.horizontalHeader().viewport().update()
        self.viewport().update()

    def get_selected_ranges(self) -> tuple[list[range], list[int]]:
        """Return the row ranges and the sorted column indexes that the selection intersects."""
        selection = self.selectionModel().selection()
        ranges = [selection.at(index) for index in range(selection.count())]
        column_indexes = {
            column for span in ranges for column in range(span.left(), span.right() + 1)
        }
        return [range(span.top(), span.bottom() + 1) for span in ranges], sorted(column_indexes)

    def keyboardSearch(self, search: str) -> None:
        self.text_typed.emit(search)

    def event(self, event: QEvent) -> bool:
        is_shortcut_override = event.type() == QEvent.Type.ShortcutOverride
        if (
            is_shortcut_override
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Copy)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_requested.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.clearSelection()
        elif event.key() in ENTER_KEYS and self.currentIndex().isValid():
            self.sort_requested.emit(self.currentIndex().column())
        else:
            super().keyPressEvent(event)
