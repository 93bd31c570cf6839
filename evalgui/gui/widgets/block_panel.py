"""Displays a list of blocks and reuses the widgets of the previous list."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from evalgui.charts.theme import Theme
from evalgui.gui.core.icons import create_icon
from evalgui.gui.widgets.controls import ControlsWidget
from evalgui.gui.widgets.links import LinksWidget
from evalgui.gui.widgets.note import FormulaWidget, NoteWidget
from evalgui.gui.widgets.side_by_side import PlotsWidget
from evalgui.gui.widgets.table import TableWidget
from evalgui.views.core.blocks import Block, Controls, Formula, Links, Note, SideBySide, Table
from evalgui.views.core.chart import Chart, Matrix

_WIDGET_CLASSES = {
    Table: TableWidget,
    Formula: FormulaWidget,
    Controls: ControlsWidget,
    Links: LinksWidget,
}
_MAX_POOLED_WIDGETS = 24
_HOVER_END_EVENTS = QEvent.Type.Leave, QEvent.Type.Hide, QEvent.Type.Move, QEvent.Type.Resize


def _get_reuse_key(block: Block) -> object:
    """Return a key that is equal for blocks that the same widget can display."""
    if isinstance(block, SideBySide):
        return tuple(map(type, block.items))
    return block.kind if isinstance(block, Note) else type(block)


def _get_first_heading(blocks: Sequence[Block]) -> str:
    """Return the text of the first heading, or "". A new heading resets the scroll position."""
    return next(
        (block.text for block in blocks if isinstance(block, Note) and block.kind == "heading"), ""
    )


def _create_block_widget(block: Block) -> Any:
    if isinstance(block, Note):
        return NoteWidget(block.kind)
    return _WIDGET_CLASSES.get(type(block), PlotsWidget)()


def _list_focusable_widgets(widget: QWidget) -> list[QWidget]:
    """Return the widgets in `widget` that accept Tab focus, in layout order."""
    layout = widget.layout()
    if layout is None:
        return [widget] if widget.focusPolicy() & Qt.FocusPolicy.TabFocus else []
    items = (layout.itemAt(index) for index in range(layout.count()))
    return [
        focusable
        for item in items
        if item and (child := item.widget())
        for focusable in _list_focusable_widgets(child)
    ]


def _list_exportable_widgets(widget: QWidget) -> list[Any]:
    if isinstance(widget, PlotsWidget):
        return widget.plots
    return [widget] if isinstance(widget, TableWidget) else []


class BlockPanel(QScrollArea):
    action_requested = Signal(object)
    """Emitted with the `Action` that the user triggered."""
    export_requested = Signal(object, object)
    """Emitted with a table or plot block and the global position for its export menu."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.blocks: Sequence[Block] = ()
        self.widgets: list[Any] = []
        self._widget_pool: list[Any] = []
        self._tab_order: list[QWidget] = []
        self._content = QWidget()
        self._content.setObjectName("panel")
        self._content_layout = QVBoxLayout(self._content)
        self._content_layout.setContentsMargins(8, 6, 8, 6)
        self._content_layout.setSpacing(5)
        self._hovered_widget: QWidget | None = None
        self.export_button = QToolButton(self._content)
        self.export_button.setObjectName("export")
        self.export_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.export_button.clicked.connect(self._on_export_clicked)
        self.export_button.hide()
        self._theme = Theme()
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_blocks(self, blocks: Sequence[Block], theme: Theme, *, stale: bool = False) -> None:
        """Display `blocks`. If `stale`, existing controls keep their values, which are newer."""
        theme = replace(theme, pixel_ratio=self.devicePixelRatioF())
        unused, widgets = self.widgets + self._widget_pool, []
        for block in blocks:
            reuse_key = _get_reuse_key(block)
            widget = next(
                (candidate for candidate in unused if _get_reuse_key(candidate.block) == reuse_key),
                None,
            )
            if widget is None:
                widget = _create_block_widget(block)
                widget.setParent(self._content)
                widget.action_requested.connect(self.action_requested)
            else:
                unused.remove(widget)
            if not (stale and isinstance(block, Controls) and widget in self.widgets):
                widget.show_block(block, theme)
            widgets.append(widget)
        if _get_first_heading(blocks) != _get_first_heading(self.blocks) and theme == self._theme:
            self.verticalScrollBar().setValue(0)
        self.blocks, self._theme = blocks, theme
        if widgets != self.widgets:
            self._rebuild_layout(widgets, unused)
        self._update_stretch_factors()
        self._update_tab_order()

    def clear(self, placeholder: Note, theme: Theme) -> None:
        """Show only `placeholder`, and delete all widgets to release the rows of their blocks."""
        for widget in self.widgets + self._widget_pool:
            widget.hide()
            widget.deleteLater()
        self.widgets, self._widget_pool, self._tab_order = [], [], []
        self.show_blocks([placeholder], theme)

    def _rebuild_layout(self, widgets: list[Any], unused: list[Any]) -> None:
        self._set_hovered_widget(None)
        while self._content_layout.takeAt(0):
            pass
        for widget in unused:
            widget.hide()
        for widget in unused[_MAX_POOLED_WIDGETS:]:
            widget.deleteLater()
        # Disable the layout, or each `show()` would lay out all widgets again.
        self._content_layout.setEnabled(False)
        for widget in widgets:
            self._content_layout.addWidget(widget)
            for exportable in _list_exportable_widgets(widget):
                exportable.installEventFilter(self)
            widget.show()
        self._content_layout.setEnabled(True)
        self._content_layout.addStretch()
        self.widgets, self._widget_pool = widgets, unused[:_MAX_POOLED_WIDGETS]

    def _update_stretch_factors(self) -> None:
        """Give the free height to plots and long tables, or else to the spacer at the bottom."""
        expanding = QSizePolicy.Policy.Expanding
        is_expanding = [
            widget.sizePolicy().verticalPolicy() == expanding for widget in self.widgets
        ]
        for index, stretch in enumerate([*is_expanding, not any(is_expanding)]):
            self._content_layout.setStretch(index, int(stretch))

    def _update_tab_order(self) -> None:
        order = _list_focusable_widgets(self._content)
        if order != self._tab_order:
            self._tab_order = order
            for previous, current in zip([self, *order], order, strict=False):
                QWidget.setTabOrder(previous, current)

    def find_exportable_block(self, widget: QWidget | None) -> Table | Chart | Matrix | None:
        """Return the table or plot block that `widget` or an ancestor displays, or None."""
        candidates = (
            candidate
            for block_widget in self.widgets
            for candidate in _list_exportable_widgets(block_widget)
        )
        return next(
            (
                candidate.block
                for candidate in candidates
                if widget and (candidate is widget or candidate.isAncestorOf(widget))
            ),
            None,
        )

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_keyboard = event.reason() is QContextMenuEvent.Reason.Keyboard
        clicked_widget = self._content.childAt(self._content.mapFromGlobal(event.globalPos()))
        if block := self.find_exportable_block(
            self.focusWidget() if is_keyboard else clicked_widget
        ):
            self.export_requested.emit(block, event.globalPos())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Enter and hasattr(watched, "block"):
            self._set_hovered_widget(cast(QWidget, watched))
        elif watched is self._hovered_widget and event.type() in _HOVER_END_EVENTS:
            is_over_button = self.export_button.rect().contains(
                self.export_button.mapFromGlobal(QCursor.pos())
            )
            if event.type() is not QEvent.Type.Leave or not is_over_button:
                self._set_hovered_widget(None)
        return super().eventFilter(watched, event)

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_widget(None)

    def _set_hovered_widget(self, widget: QWidget | None) -> None:
        button, theme, self._hovered_widget = self.export_button, self._theme, widget
        button.setVisible(widget is not None)
        if widget is not None:
            button.setIcon(create_icon("copy", theme, "muted", 16))
            button.setToolTip(theme.localizer.translate("sharing.copy_or_save"))
            button.setAccessibleName(button.toolTip())
            button.resize(22, 22)
            x = 0 if self.isRightToLeft() else widget.width() - button.width()
            button.move(widget.mapTo(self._content, QPoint(x, 0)))
            button.raise_()

    def _on_export_clicked(self) -> None:
        menu_position = self.export_button.mapToGlobal(self.export_button.rect().bottomLeft())
        if block := self.find_exportable_block(self._hovered_widget):
            self.export_requested.emit(block, menu_position)
