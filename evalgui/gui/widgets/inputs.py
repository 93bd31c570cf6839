"""Input widgets that accept localized numbers and ignore the mouse wheel."""

import math

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QSlider, QToolTip, QWidget

from evalgui.charts.painting import format_tooltip_html
from evalgui.charts.theme import Theme
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer
from evalgui.text.number_parsing import AmbiguousNumberError, parse_typed_number


def create_plain_label(text: str = "", kind: str = "", parent: QWidget | None = None) -> QLabel:
    """Create a label that never parses `text` as HTML. `kind` selects a style in style.qss."""
    label = QLabel(text, parent)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("kind", kind)
    return label


def escape_mnemonics(text: str) -> str:
    """Escape each &, which buttons, tabs and menus treat as a mnemonic prefix."""
    return text.replace("&", "&&")


class NumberBox(QLineEdit):
    """Accepts 0.75, 0,75, ٠٫٧٥ and 75%. Invalid or out-of-range text is reverted, not clamped."""

    edited = Signal(float)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.value_range = -math.inf, math.inf
        self.step, self.is_integer = 1.0, False
        self.value: float | None = None
        self._localizer = Localizer()
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.editingFinished.connect(self._on_editing_finished)

    def show_value(self, value: float | None, localizer: Localizer) -> None:
        self.value, self._localizer = value, localizer
        if not self.isModified():
            self._update_text()

    def _update_text(self) -> None:
        value_text = (
            "" if self.value is None else format(self.value, ".0f" if self.is_integer else ".6g")
        )
        self.setText(strip_bidi_controls(self._localizer.format_digits(value_text)))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * max(len(value_text), 6)) + 24)

    def _on_editing_finished(self) -> None:
        if not self.isModified():
            return
        try:
            value = parse_typed_number(self.text(), is_integer=self.is_integer)
        except ValueError as error:
            self._update_text()
            if isinstance(error, AmbiguousNumberError):
                message = self._localizer.translate("exercises.ambiguous_comma")
                tooltip = format_tooltip_html(Theme(self._localizer), message)
                QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), tooltip, self)
        else:
            self._commit_value(value)

    def _commit_value(self, value: float) -> None:
        is_in_range = math.isfinite(value) and self.value_range[0] <= value <= self.value_range[1]
        is_valid = is_in_range and (value.is_integer() or not self.is_integer)
        self.value = value if is_valid else self.value
        self._update_text()
        if is_valid:
            self.edited.emit(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}.get(Qt.Key(event.key()))
        if direction and self.value is not None:
            new_value = round(self.value + direction * self.step, 12)
            self._commit_value(float(min(max(new_value, self.value_range[0]), self.value_range[1])))
        else:
            super().keyPressEvent(event)


class ChoiceBox(QComboBox):
    """A combo box sized to its longest text, up to `max_width`. Measures only five texts."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._texts: list[str] = []
        self.max_width = 380
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(20)

    def show_choices(self, texts: list[str], current_index: int) -> None:
        if texts != self._texts:
            self._texts = texts
            self.clear()
            self.addItems(texts)
            self.updateGeometry()
        self.setCurrentIndex(current_index)

    def sizeHint(self) -> QSize:
        longest_texts = sorted(self._texts, key=len)[-5:]
        width = max(map(self.fontMetrics().horizontalAdvance, longest_texts), default=0)
        return QSize(min(width + 40, self.max_width), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(80, 1000))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QSlider):
    """A slider that runs left to right in both languages, like the chart axis that it controls."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)

    def sync_position(self, position: int) -> None:
        """Set `position` without emitting signals, unless the user is dragging the handle."""
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setValue(position)
            self.blockSignals(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
