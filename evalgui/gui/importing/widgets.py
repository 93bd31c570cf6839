"""Input widgets shared by the import dialogs."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from evalgui.charts.painting import (
    add_direction_mark,
    create_color,
    create_pen,
    draw_text,
    get_leading_alignment,
)
from evalgui.charts.theme import Theme
from evalgui.gui.core.icons import render_pixmap
from evalgui.gui.widgets.inputs import ChoiceBox, create_plain_label

ModelIndex = QModelIndex | QPersistentModelIndex
ComboOptions = Sequence[tuple[Any, str]]
"""The (value, display text) pairs of a combo box."""
ChangeRolesCallback = Callable[..., None]
"""Takes `Roles` fields as keyword arguments."""
HAS_OPTIONS_ROLE, IS_SET_ROLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


def create_paragraph_label(theme: Theme, text: str = "", kind: str = "") -> QLabel:
    label = create_plain_label(add_direction_mark(theme, text), kind)
    label.setWordWrap(True)
    label.setAlignment(get_leading_alignment(theme))
    return label


def create_dialog_buttons(dialog: QDialog, theme: Theme) -> tuple[QDialogButtonBox, QPushButton]:
    """Return a button box that is connected to `dialog`, and its Evaluate button."""
    button_box, role = QDialogButtonBox(dialog), QDialogButtonBox.ButtonRole
    button_box.addButton(theme.localizer.translate("window.cancel"), role.RejectRole)
    accept_button = button_box.addButton(
        theme.localizer.translate("opening.evaluate"), role.AcceptRole
    )
    accept_button.setDefault(True)
    button_box.accepted.connect(dialog.accept)
    button_box.rejected.connect(dialog.reject)
    return button_box, accept_button


class ValueComboBox(ChoiceBox):
    """A combo box of arbitrary values. Only a selection by the user calls `on_selected`."""

    def __init__(
        self,
        accessible_name: str,
        on_selected: Callable[[Any], object],
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setAccessibleName(accessible_name)
        self.max_width = 240
        self._values: list[Any] = []
        self.activated.connect(lambda index: on_selected(self._values[index]))

    def set_options(self, options: ComboOptions, current_value: object) -> None:
        self._values = [value for value, _ in options]
        current_index = self._values.index(current_value) if current_value in self._values else -1
        self.show_choices([text for _, text in options], current_index)


class _ComboBoxDelegate(QStyledItemDelegate):
    """Paints cells with `HAS_OPTIONS_ROLE` as combo boxes. A widget exists only during editing."""

    def __init__(self, theme: Theme, view: QTableView) -> None:
        super().__init__(view)
        self._theme = theme

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        if not index.data(HAS_OPTIONS_ROLE):
            super().paint(painter, option, index)
            return
        theme, is_set = self._theme, index.data(IS_SET_ROLE)
        frame_rect = QRectF(option.rect).adjusted(2.5, 2.5, -2.5, -2.5)
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            create_pen(theme, "accent" if has_focus or is_set else "border", 2 if has_focus else 1)
        )
        painter.setBrush(create_color(theme, "selection" if is_set else "surface"))
        painter.drawRoundedRect(frame_rect, 5, 5)
        is_right_to_left = theme.localizer.is_right_to_left
        arrow = render_pixmap("chevron-down", theme.get_color("muted"), 12)
        painter.drawPixmap(
            int(frame_rect.left() + 5 if is_right_to_left else frame_rect.right() - 17),
            int(frame_rect.center().y() - 6),
            arrow,
        )
        painter.setPen(create_color(theme, "text" if is_set else "muted"))
        text_rect = (
            frame_rect.adjusted(19, 0, -7, 0)
            if is_right_to_left
            else frame_rect.adjusted(7, 0, -19, 0)
        )
        draw_text(painter, theme, text_rect, index.data(), get_leading_alignment(theme))
        painter.restore()

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex
    ) -> QWidget:
        if not index.data(HAS_OPTIONS_ROLE):
            return super().createEditor(parent, option, index)
        model: Any = index.model()
        cell_index = QPersistentModelIndex(index)

        def on_selected(value: object) -> None:
            self.closeEditor.emit(combo)
            model.setData(model.index(cell_index.row(), cell_index.column()), value)

        combo = ValueComboBox(
            str(model.headerData(index.column(), Qt.Orientation.Horizontal)), on_selected, parent
        )
        combo.set_options(model.list_options(index), index.data(Qt.ItemDataRole.EditRole))
        return combo

    def setEditorData(self, editor: QWidget, index: ModelIndex) -> None:
        if not isinstance(editor, ValueComboBox):
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: ModelIndex) -> None:
        if not isinstance(editor, ValueComboBox):
            super().setModelData(editor, model, index)


class ComboTableView(QTableView):
    """A table view in which a click, Space or F2 opens the editor of a cell.

    `model.list_options(index)` must return the options of each cell with `HAS_OPTIONS_ROLE`.
    """

    def __init__(self, theme: Theme, accessible_name: str, model: QAbstractItemModel) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        model.setParent(self)
        self.setModel(model)
        self.setItemDelegate(_ComboBoxDelegate(theme, self))
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setEditTriggers(self.EditTrigger.AnyKeyPressed)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeading | Qt.AlignmentFlag.AlignVCenter
        )
        self.clicked.connect(self._open_editor)

    def _open_editor(self, index: QModelIndex) -> None:
        if index.flags() & Qt.ItemFlag.ItemIsEditable and self.indexWidget(index) is None:
            self.edit(index)
        if isinstance(editor := self.indexWidget(index), QComboBox):
            editor.showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_F2):
            self._open_editor(self.currentIndex())
        else:
            super().keyPressEvent(event)
