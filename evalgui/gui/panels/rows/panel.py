"""The Rows panel: a selection combo box, a search field, the table and export buttons."""

from dataclasses import replace
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from evalgui.analysis.row_selection import AllRowsSelection, ErrorSelection, RowSelection
from evalgui.charts.painting import add_direction_mark, get_leading_alignment
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.gui.core.message_boxes import show_error
from evalgui.gui.panels.rows.exporter import RowExporter
from evalgui.gui.panels.rows.model import CellPages, read_initial_pages
from evalgui.gui.panels.rows.table_view import RowTableView
from evalgui.gui.widgets.inputs import ChoiceBox, create_plain_label
from evalgui.session.rows.query import RowQuery, RowQueryResult, SortOrder
from evalgui.views.diagnose.names import format_selection_name
from evalgui.views.shared.row_selection import create_row_selection_action, get_row_selection

# Typing and dragging produce bursts of queries, of which only the last should run.
_DEBOUNCE_SECONDS = 0.06


class RowsPanel(QWidget):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self._app_context = app_context
        self._query: RowQuery | None = None
        self._selections: list[RowSelection] = []
        self.selection_combo = ChoiceBox()
        self.search_edit = QLineEdit()
        self.table_view = RowTableView(app_context.scheduler)
        self.copy_button, self.export_button = QPushButton(), QPushButton()
        self.status_label = create_plain_label(kind="muted")
        self._exporter = RowExporter(app_context, self._show_status)
        self._create_layout()
        self.selection_combo.activated.connect(self._on_selection_activated)
        self.search_edit.textEdited.connect(lambda text: self._update_query(text=text))
        self.table_view.text_typed.connect(self._append_search_text)
        self.table_view.sort_requested.connect(self._advance_sort_order)
        self.table_view.copy_requested.connect(self._copy_selected_cells)
        self.copy_button.clicked.connect(self._copy_selected_cells)
        self.export_button.clicked.connect(
            lambda: self._query and self._exporter.export_rows(self._query)
        )
        app_context.store.subscribe(Theme.from_state, self._apply_theme)
        app_context.store.changed.connect(self._sync_with_state)

    def _create_layout(self) -> None:
        self.search_edit.setClearButtonEnabled(True)
        self.search_edit.setMinimumWidth(70)
        self.status_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top_layout, bottom_layout, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        top_layout.addWidget(self.selection_combo)
        top_layout.addWidget(self.search_edit, 1)
        bottom_layout.addWidget(self.status_label, 1)
        bottom_layout.addWidget(self.copy_button)
        bottom_layout.addWidget(self.export_button)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.setSpacing(4)
        layout.addLayout(top_layout)
        layout.addWidget(self.table_view, 1)
        layout.addLayout(bottom_layout)

    def _apply_theme(self, theme: Theme) -> None:
        localizer = theme.localizer
        self.table_view.set_theme(theme)
        self.table_view.setAccessibleName(localizer.translate("rows.title"))
        self.selection_combo.setAccessibleName(localizer.translate("rows.which"))
        self.search_edit.setAccessibleName(localizer.translate("rows.search"))
        self.search_edit.setPlaceholderText(localizer.translate("rows.search"))
        self.copy_button.setText(localizer.translate("rows.copy"))
        self.export_button.setText(localizer.translate("rows.export"))
        self.status_label.setAlignment(get_leading_alignment(theme))

    def showEvent(self, event: QShowEvent) -> None:
        self._sync_with_state()

    def _sync_with_state(self) -> None:
        state, old_query = self._app_context.store.state, self._query
        if old_query and old_query.dataset is not state.dataset:
            self._app_context.scheduler.cancel(self)
            self._query = old_query = None
            self.table_view.row_model.set_row_set(None)
        if state.dataset is None or not self.isVisible():
            return
        query = RowQuery(
            state.dataset,
            state.model_index,
            get_row_selection(state),
            state.settings,
            state.localizer,
        )
        # A new model or selection resets the search, which would hide some of its rows.
        if old_query and (old_query.model_index, old_query.selection) == (
            query.model_index,
            query.selection,
        ):
            query = replace(query, text=old_query.text, order=old_query.order)
        else:
            self.search_edit.clear()
            self.table_view.row_model.set_row_set(None)
        if query != old_query:
            self._submit_query(query)

    def _on_selection_activated(self, index: int) -> None:
        self._app_context.store.dispatch(create_row_selection_action(self._selections[index]))
        if self.table_view.row_model.row_set is None:
            self._update_query()

    def _update_query(self, **changes: Any) -> None:
        if self._query:
            self._submit_query(replace(self._query, **changes))

    def _append_search_text(self, text: str) -> None:
        if text.isprintable():
            self.search_edit.setFocus()
            self.search_edit.end(False)
            self.search_edit.insert(text)

    def _advance_sort_order(self, column: int) -> None:
        """Cycle `column` through ascending, descending and the default (worst errors first)."""
        order = self._query and self._query.order
        if not order or order.column_index != column:
            self._update_query(order=SortOrder(column, False))
        else:
            self._update_query(order=None if order.is_descending else SortOrder(column, True))

    def _submit_query(self, query: RowQuery) -> None:
        def run_query() -> tuple[RowQueryResult, CellPages]:
            result = query.fetch_rows()
            return result, read_initial_pages(result.row_set)

        self._query, theme = query, self._app_context.store.theme
        self._selections = list(
            dict.fromkeys([ErrorSelection(), AllRowsSelection(), query.selection])
        )
        selection_names = [
            add_direction_mark(
                theme, format_selection_name(query.localizer, query.dataset, selection)
            )
            for selection in self._selections
        ]
        self.selection_combo.show_choices(selection_names, self._selections.index(query.selection))
        self._show_status(query.localizer.translate("window.computing"))
        self.copy_button.setEnabled(False)
        self._app_context.scheduler.submit(
            self,
            run_query,
            lambda output: self._show_result(query, *output),
            self._on_query_failed,
            pool=WorkerPool.VIEWS,
            delay_seconds=_DEBOUNCE_SECONDS if self.table_view.row_model.row_set else 0,
            on_cancel=self._on_query_cancelled,
        )

    def _show_result(self, query: RowQuery, result: RowQueryResult, pages: CellPages) -> None:
        localizer, row_count = query.localizer, len(result.row_set.row_indexes)
        old_row_set = self.table_view.row_model.row_set
        # If the rows are unchanged, skip the reset to preserve the scroll position.
        if not (
            old_row_set
            and old_row_set.row_indexes is result.row_set.row_indexes
            and old_row_set.localizer == localizer
        ):
            self.table_view.set_row_set(result.row_set, query.order, pages)
        self.copy_button.setEnabled(row_count > 0)
        self.export_button.setEnabled(row_count > 0)
        if not result.selected_row_count:
            text = localizer.translate(
                "rows.no_mistakes" if query.selection == ErrorSelection() else "rows.none"
            )
        elif row_count < result.selected_row_count:
            text = localizer.translate(
                "rows.matching", found=row_count, total=result.selected_row_count
            )
        else:
            text = localizer.translate("rows.shown", n=row_count)
        self._show_status(
            localizer.translate("rows.with_cases", rows=text, cases=result.case_count)
            if result.case_count
            else text
        )

    def _on_query_cancelled(self) -> None:
        """Clear the table, because its rows belong to an earlier query."""
        self.table_view.row_model.set_row_set(None)
        self._query = self._query and replace(self._query, order=None)
        self._show_status(self._app_context.localizer.translate("rows.stopped"))

    def _on_query_failed(self, error: Exception) -> None:
        self._on_query_cancelled()
        show_error(self._app_context, error)

    def _copy_selected_cells(self) -> None:
        if self.copy_button.isEnabled() and self.table_view.row_model.row_set:
            self._exporter.copy_cells(
                self.table_view.row_model.row_set, *self.table_view.get_selected_ranges()
            )

    def _show_status(self, text: str) -> None:
        self.status_label.setText(add_direction_mark(self._app_context.store.theme, text))
