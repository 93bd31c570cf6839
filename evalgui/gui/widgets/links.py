"""The widget for a `Links` block."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QWidget

from evalgui.charts.painting import add_direction_mark
from evalgui.charts.theme import Theme
from evalgui.gui.widgets.controls import PushButton
from evalgui.gui.widgets.flow_layout import FlowLayout
from evalgui.gui.widgets.inputs import escape_mnemonics
from evalgui.views.core.blocks import Links


class LinksWidget(QWidget):
    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.block = Links(())
        self._buttons: list[PushButton] = []
        self._flow_layout = FlowLayout(self, item_spacing=8)

    def sizeHint(self) -> QSize:
        return self._flow_layout.sizeHint()

    def show_block(self, block: Links, theme: Theme) -> None:
        is_unchanged, self.block = block == self.block, block
        if is_unchanged:
            return
        for index in range(len(self._buttons), len(block.items)):
            button = PushButton(self)
            button.setProperty("link", True)
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(partial(self._on_link_clicked, index))
            self._flow_layout.addWidget(button)
            self._buttons.append(button)
        for index, button in enumerate(self._buttons):
            label = block.items[index].label if index < len(block.items) else ""
            button.setText(escape_mnemonics(add_direction_mark(theme, label)))
            button.setAccessibleName(label)
            button.setVisible(bool(label))

    def _on_link_clicked(self, index: int, checked: bool = False) -> None:
        self.action_requested.emit(self.block.items[index].on_click)
