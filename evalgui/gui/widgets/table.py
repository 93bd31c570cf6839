"""The widget for a `Table` block."""

from PySide6.QtCore import QEvent, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView, QVBoxLayout, QWidget

from evalgui.charts.fonts import create_font
from evalgui.charts.key_bindings import ACTIVATION_KEYS
from evalgui.charts.painting import add_direction_mark, get_leading_alignment
from evalgui.charts.theme import Theme
from evalgui.gui.widgets.column_widths import CELL_MARGIN_PX, compute_column_widths
from evalgui.gui.widgets.inputs import create_plain_label
from evalgui.gui.widgets.table_cells import CELL_PADDING_PX, CellDelegate, TableModel
from evalgui.views.core.blocks import Table
from evalgui.views.core.state import Action

_MAX_UNSCROLLED_ROWS = 45


class TableView(QTableView):
    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.table_model = TableModel(self)
        self._delegate = CellDelegate(self.table_model)
        self._content_widths: list[int] = []
        self._layout_key: object = None
        self._has_wrapped_cells = False
        self._min_width_for_whiskers = 0
        self.setModel(self.table_model)
        self.setItemDelegate(self._delegate)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(0)
        self.clicked.connect(self._activate_cell)

    @property
    def is_scrollable(self) -> bool:
        return len(self.table_model.table.rows) > _MAX_UNSCROLLED_ROWS

    def show_table(self, table: Table, theme: Theme) -> None:
        old_table, is_restyled = self.table_model.table, theme != self.table_model.theme
        if is_restyled:
            self.table_model.set_theme(theme)
        is_reshaped = table.columns != old_table.columns or len(table.rows) != len(old_table.rows)
        if is_reshaped:
            self.table_model.beginResetModel()
        self.table_model.table = table
        if is_reshaped:
            self.table_model.endResetModel()
        if is_reshaped or is_restyled:
            self._content_widths, self._layout_key = [0] * len(table.columns), None
            self._min_width_for_whiskers = 0
        elif table.rows == old_table.rows:
            return
        # While the shape is unchanged, columns only grow, so that values do not shift in a drag.
        self._content_widths = list(map(max, self._content_widths, self._measure_content_widths()))
        self._update_layout()
        self.viewport().update()

    def _measure_content_widths(self) -> list[int]:
        metrics = {
            is_bold: QFontMetrics(cell_font)
            for is_bold, cell_font in self.table_model.fonts.items()
        }
        rows = self.table_model.table.rows
        sampled_rows = rows if len(rows) <= 300 else rows[:250] + rows[-50:]
        widths = []
        for column_index in range(len(self.table_model.table.columns)):
            distinct_texts = {
                (row.cells[column_index].text, row.cells[column_index].is_bold)
                for row in sampled_rows
            }
            longest_texts = sorted(distinct_texts, key=lambda entry: (len(entry[0]), entry))[-25:]
            text_widths = (
                metrics[is_bold].horizontalAdvance(text) for text, is_bold in longest_texts
            )
            widths.append(max(text_widths, default=0) + CELL_MARGIN_PX)
        return widths

    def _update_layout(self) -> None:
        table, theme = self.table_model.table, self.table_model.theme
        scroll_bar_width = self.verticalScrollBar().sizeHint().width()
        available_width = self.width() - (scroll_bar_width if self.is_scrollable else 0)
        if (
            self._layout_key == (available_width, self._content_widths)
            and not self._has_wrapped_cells
        ):
            return
        self._layout_key = available_width, self._content_widths
        header_metrics = QFontMetrics(create_font(theme.font_size - 1))
        min_text_width = (9 if self.is_scrollable else 8) * theme.font_size
        widths = compute_column_widths(
            table.columns,
            self._content_widths,
            available_width,
            header_metrics,
            min_text_width,
            allow_whiskers=available_width >= self._min_width_for_whiskers,
        )
        if 0 in widths and not self.horizontalHeader().sectionsHidden():
            # Hysteresis: hiding the whiskers can shorten the table and remove the panel's scroll
            # bar. If the gained width restored them, the layout would oscillate indefinitely.
            self._min_width_for_whiskers = available_width + scroll_bar_width + 1
        header_height = 0
        for column_index, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
            self.setColumnHidden(column_index, not width)
            self.setColumnWidth(column_index, width)
            if column.title and width:
                rect = QRect(0, 0, width - 2 * CELL_PADDING_PX + 2, 0)
                text_rect = header_metrics.boundingRect(
                    rect, Qt.TextFlag.TextWordWrap, column.title
                )
                header_height = max(header_height, text_rect.height() + 3)
        self.horizontalHeader().setFixedHeight(header_height)
        row_height = round(theme.font_size * 1.85)
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        policy, is_too_wide = Qt.ScrollBarPolicy, sum(widths) > available_width
        self.setHorizontalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if is_too_wide else policy.ScrollBarAlwaysOff
        )
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if self.is_scrollable else policy.ScrollBarAlwaysOff
        )
        rows_height = 4 * row_height if self.is_scrollable else self._wrap_rows(widths, row_height)
        height = header_height + (scroll_bar_width if is_too_wide else 0) + rows_height
        self.setMinimumHeight(height)
        self.setMaximumHeight((1 << 24) - 1 if self.is_scrollable else height)

    def _wrap_rows(self, widths: list[int], row_height: int) -> int:
        """Enlarge the rows whose text must wrap, and return the total height of all rows."""
        table, total_height = self.table_model.table, 0
        narrow_columns = [
            i for i, width in enumerate(widths) if 0 < width < self._content_widths[i]
        ]
        self._has_wrapped_cells = bool(narrow_columns)
        for row_index, row in enumerate(table.rows):
            heights = [row_height]
            for column_index in narrow_columns:
                cell = row.cells[column_index]
                rect = QRect(0, 0, widths[column_index] - 2 * CELL_PADDING_PX, 0)
                metrics = QFontMetrics(self.table_model.fonts[cell.is_bold])
                text_rect = metrics.boundingRect(rect, Qt.TextFlag.TextWordWrap, cell.text)
                heights.append(min(text_rect.height(), 5 * row_height) + 2)
            self.setRowHeight(row_index, max(heights))
            total_height += max(heights)
        return total_height

    def sizeHint(self) -> QSize:
        return QSize(100, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_layout()

    def _get_cell_action(self, index: QModelIndex) -> Action | None:
        if not index.isValid():
            return None
        row = self.table_model.table.rows[index.row()]
        return row.cells[index.column()].on_click or row.on_click

    def _activate_cell(self, index: QModelIndex) -> None:
        if action := self._get_cell_action(index):
            self.action_requested.emit(action)

    def _set_hovered_row(self, row: int) -> None:
        if row != self._delegate.hovered_row:
            self._delegate.hovered_row = row
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        shape = Qt.CursorShape
        self.viewport().setCursor(
            shape.PointingHandCursor if self._get_cell_action(index) else shape.ArrowCursor
        )
        self._set_hovered_row(index.row())

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_row(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ACTIVATION_KEYS:
            self._activate_cell(self.currentIndex())
        else:
            super().keyPressEvent(event)


class TableWidget(QWidget):
    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.block = Table((), ())
        self.view = TableView()
        self._title_label = create_plain_label(kind="strong")
        self._title_label.setWordWrap(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._title_label)
        layout.addWidget(self.view)
        self.view.action_requested.connect(self.action_requested)

    def show_block(self, table: Table, theme: Theme) -> None:
        self.block = table
        self._title_label.setText(add_direction_mark(theme, table.title))
        self._title_label.setAlignment(get_leading_alignment(theme))
        self._title_label.setVisible(bool(table.title))
        self.view.setAccessibleName(
            table.title or theme.localizer.format_list(column.title for column in table.columns)
        )
        self.view.show_table(table, theme)
        vertical_policy = (
            QSizePolicy.Policy.Expanding if self.view.is_scrollable else QSizePolicy.Policy.Fixed
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, vertical_policy)
