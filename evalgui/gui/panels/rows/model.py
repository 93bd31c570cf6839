"""A lazy Qt model of a `RowSet`. Painted cells are read page by page in a worker thread."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, QTimer, Signal

from evalgui.charts.painting import (
    ALIGN_RIGHT,
    add_direction_mark,
    format_tooltip_html,
    get_leading_alignment,
)
from evalgui.charts.theme import Theme
from evalgui.gui.core.job_scheduler import JobScheduler, WorkerPool
from evalgui.gui.widgets.table_cells import Index
from evalgui.session.rows.query import SortOrder
from evalgui.text.bidi import strip_bidi_controls

if TYPE_CHECKING:
    from evalgui.session.rows.row_set import FormattedCells, RowSet

_PAGE_ROWS = 64
_MAX_CACHED_PAGES = 2000
_MAX_PRELOADED_COLUMNS = 16
_NO_PARENT = QModelIndex()
_DataRole = Qt.ItemDataRole
CellPages = dict[tuple[int, int], "FormattedCells"]
"""Formatted cells by (column index, page index)."""


def read_pages(row_set: "RowSet", page_keys: set[tuple[int, int]]) -> CellPages:
    return {
        (column, page): row_set.format_cells(column, page * _PAGE_ROWS, (page + 1) * _PAGE_ROWS)
        for column, page in page_keys
    }


def read_initial_pages(row_set: "RowSet") -> CellPages:
    return read_pages(
        row_set, {(column, 0) for column in range(len(row_set.fields))[:_MAX_PRELOADED_COLUMNS]}
    )


class RowTableModel(QAbstractTableModel):
    pages_loaded = Signal(object)
    """Emitted with the `CellPages` that were just added."""

    def __init__(self, scheduler: JobScheduler, parent: QObject) -> None:
        super().__init__(parent)
        self.row_set: RowSet | None = None
        self.theme = Theme()
        self.sort_order: SortOrder | None = None
        self.headers: list[str] = []
        self._scheduler, self._row_count = scheduler, 0
        self._numeric_columns: set[int] = set()
        self.pages: CellPages = {}
        self._requested_pages: set[tuple[int, int]] = set()
        self._fetch_timer = QTimer(self, singleShot=True, interval=0)
        self._fetch_timer.timeout.connect(self._fetch_requested_pages)

    def set_row_set(self, row_set: "RowSet | None", order: SortOrder | None = None) -> None:
        self._scheduler.cancel(self)
        self.beginResetModel()
        self.row_set = row_set
        self.pages = {}
        self._requested_pages = set()
        self._numeric_columns = set()
        self.sort_order, self._row_count = order, len(row_set.row_indexes) if row_set else 0
        self.headers = [field.header for field in row_set.fields] if row_set else []
        self.endResetModel()

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the text of a cell. If its page is not cached, request it and return ""."""
        page_index, offset = divmod(row, _PAGE_ROWS)
        if page := self.pages.get((column, page_index)):
            return page.cells[offset]
        if not self._requested_pages:
            self._fetch_timer.start()
        self._requested_pages.add((column, page_index))
        return ""

    def get_alignment(self, column: int) -> Qt.AlignmentFlag:
        return ALIGN_RIGHT if column in self._numeric_columns else get_leading_alignment(self.theme)

    def _fetch_requested_pages(self) -> None:
        row_set, page_keys = self.row_set, self._requested_pages
        if row_set and page_keys and self not in self._scheduler.jobs:
            self._requested_pages = set()
            self._scheduler.submit(
                self, lambda: read_pages(row_set, page_keys), self.add_pages, pool=WorkerPool.VIEWS
            )

    def add_pages(self, pages: CellPages) -> None:
        if len(self.pages) > _MAX_CACHED_PAGES:
            self.pages = {}
        self.pages |= pages
        self._numeric_columns |= {column for (column, _), page in pages.items() if page.is_numeric}
        # Drop the pending requests: the repaint requests the pages that are still visible.
        self._requested_pages = set()
        self.pages_loaded.emit(pages)

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def data(self, index: Index, role: int = _DataRole.DisplayRole) -> Any:
        if role not in (_DataRole.DisplayRole, _DataRole.AccessibleTextRole, _DataRole.ToolTipRole):
            return None
        text = self.get_cell_text(index.row(), index.column())
        return (
            format_tooltip_html(self.theme, text)
            if role == _DataRole.ToolTipRole
            else strip_bidi_controls(text)
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _DataRole.DisplayRole
    ) -> Any:
        if orientation is Qt.Orientation.Vertical or section >= len(self.headers):
            return None
        if role == _DataRole.TextAlignmentRole:
            return self.get_alignment(section).value
        header = self.headers[section]
        if role == _DataRole.ToolTipRole:
            return format_tooltip_html(self.theme, header)
        if self.sort_order and self.sort_order.column_index == section:
            header += " ↓" if self.sort_order.is_descending else " ↑"
        return add_direction_mark(self.theme, header) if role == _DataRole.DisplayRole else None
