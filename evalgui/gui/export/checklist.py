"""A dialog with a list of checkable items, an accept button and a cancel button."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QVBoxLayout

from evalgui.charts.painting import add_direction_mark, get_leading_alignment
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.widgets.inputs import create_plain_label


class ChecklistDialog(QDialog):
    def __init__(self, app_context: AppContext, title_key: str, accept_key: str) -> None:
        super().__init__(app_context.window)
        self.theme = app_context.store.theme
        self.setWindowTitle(app_context.localizer.translate(title_key))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(34 * self.theme.font_size)
        self.body_layout, self.list_widget = QVBoxLayout(), QListWidget()
        button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self.accept_button = button_box.addButton(
            app_context.localizer.translate(accept_key), QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.accept_button.setDefault(True)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(self.body_layout)
        layout.addWidget(button_box)

    def add_note(self, text: str, kind: str = "") -> None:
        label = create_plain_label(add_direction_mark(self.theme, text), kind)
        label.setWordWrap(True)
        label.setAlignment(get_leading_alignment(self.theme))
        self.body_layout.addWidget(label)

    def add_checklist(self, title: str, entries: Iterable[tuple[str, str, bool]]) -> None:
        """Add the list under `title`. Each of `entries` is (item id, text, initially checked)."""
        self.add_note(title, "strong")
        self.list_widget.setAccessibleName(title)
        for item_id, text, is_checked in entries:
            item = QListWidgetItem(text, self.list_widget)
            item.setData(Qt.ItemDataRole.UserRole, item_id)
            item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)
        self.body_layout.addWidget(self.list_widget)

    def get_checked_ids(self) -> tuple[str, ...]:
        items = map(self.list_widget.item, range(self.list_widget.count()))
        checked = Qt.CheckState.Checked
        return tuple(
            item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() is checked
        )
