"""The widget for a `Controls` block."""

from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from evalgui.charts.key_bindings import ENTER_KEYS
from evalgui.charts.painting import add_direction_mark
from evalgui.charts.theme import Theme
from evalgui.gui.widgets.flow_layout import FlowLayout
from evalgui.gui.widgets.inputs import (
    ChoiceBox,
    NumberBox,
    Slider,
    create_plain_label,
    escape_mnemonics,
)
from evalgui.views.core.blocks import (
    Button,
    Choice,
    Control,
    Controls,
    NumberField,
    SearchField,
    Toggle,
)


class _ControlInput(QWidget):
    """The label and the editors of one control."""

    action_requested = Signal(object)

    def __init__(self, control: Any, editors: list[QWidget]) -> None:
        super().__init__()
        self.control, self._editors = control, editors
        self.label = create_plain_label(kind="muted", parent=self)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        for widget in (self.label, *editors):
            layout.addWidget(widget)
        self.label.setBuddy(editors[0])

    def show_control(self, control: Any, theme: Theme) -> None:
        self.control = control
        has_label = isinstance(control, NumberField) or (
            isinstance(control, Choice) and control.show_label
        )
        self.label.setText(escape_mnemonics(add_direction_mark(theme, control.label)))
        self.label.setVisible(has_label)
        for editor in self._editors:
            editor.setAccessibleName(control.label)

    def _emit_change(self, value: object) -> None:
        on_change = self.control.on_change
        self.action_requested.emit(lambda state: on_change(state, value))


class _ChoiceInput(_ControlInput):
    def __init__(self, control: Choice) -> None:
        self._combo_box = ChoiceBox()
        super().__init__(control, [self._combo_box])
        self._combo_box.activated.connect(self._on_activated)

    def _on_activated(self, index: int) -> None:
        self._emit_change(self.control.options[index][0])

    def show_control(self, control: Choice, theme: Theme) -> None:
        super().show_control(control, theme)
        values = [value for value, _ in control.options]
        current_index = values.index(control.value) if control.value in values else -1
        self._combo_box.show_choices(
            [add_direction_mark(theme, text) for _, text in control.options], current_index
        )


class _ToggleInput(_ControlInput):
    def __init__(self, control: Toggle) -> None:
        self._check_box = QCheckBox()
        super().__init__(control, [self._check_box])
        self._check_box.clicked.connect(self._on_clicked)

    def _on_clicked(self) -> None:
        self._emit_change(self._check_box.isChecked())

    def show_control(self, control: Toggle, theme: Theme) -> None:
        super().show_control(control, theme)
        self._check_box.setText(escape_mnemonics(control.label))
        self._check_box.setChecked(control.value)


class _NumberInput(_ControlInput):
    def __init__(self, control: NumberField) -> None:
        self._number_box, self._slider = NumberBox(), Slider() if control.has_slider else None
        super().__init__(
            control, [self._slider, self._number_box] if self._slider else [self._number_box]
        )
        self._number_box.edited.connect(self._on_value_edited)
        if self._slider:
            self._slider.setMinimumWidth(110)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self._slider.valueChanged.connect(self._on_slider_moved)

    def _on_value_edited(self, value: float) -> None:
        self._emit_change(round(value) if self.control.is_integer else value)

    def _on_slider_moved(self, position: int) -> None:
        self._on_value_edited(round(self.control.value_range[0] + position * self.control.step, 10))

    def show_control(self, control: NumberField, theme: Theme) -> None:
        super().show_control(control, theme)
        number_box, (low, high) = self._number_box, control.value_range
        number_box.value_range = control.value_range
        number_box.step = control.step
        number_box.is_integer = control.is_integer
        number_box.ensurePolished()
        number_box.show_value(control.value, theme.localizer)
        if self._slider:
            self._slider.blockSignals(True)
            self._slider.setRange(0, round((high - low) / control.step))
            self._slider.blockSignals(False)
            self._slider.sync_position(round((control.value - low) / control.step))


class _SearchInput(_ControlInput):
    def __init__(self, control: SearchField) -> None:
        self._line_edit = QLineEdit()
        super().__init__(control, [self._line_edit])
        self._line_edit.setClearButtonEnabled(True)
        self._line_edit.textEdited.connect(self._emit_change)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_control(self, control: SearchField, theme: Theme) -> None:
        super().show_control(control, theme)
        self._line_edit.setPlaceholderText(control.label)
        if self._line_edit.text() != control.text:
            self._line_edit.setText(control.text)


class PushButton(QPushButton):
    """A button that Enter also activates outside a dialog."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class _ButtonInput(_ControlInput):
    def __init__(self, control: Button) -> None:
        self._button = PushButton()
        self._button.setProperty("primary", control.is_primary)
        self._button.setCursor(Qt.CursorShape.PointingHandCursor)
        super().__init__(control, [self._button])
        self._button.clicked.connect(self._on_clicked)

    def _on_clicked(self) -> None:
        self.action_requested.emit(self.control.on_click)

    def show_control(self, control: Button, theme: Theme) -> None:
        super().show_control(control, theme)
        self._button.setText(escape_mnemonics(add_direction_mark(theme, control.label)))


_INPUT_CLASSES: dict[type, Any] = {
    Button: _ButtonInput,
    Choice: _ChoiceInput,
    Toggle: _ToggleInput,
    NumberField: _NumberInput,
    SearchField: _SearchInput,
}


def _get_reuse_key(control: Control) -> object:
    return type(control), getattr(control, "has_slider", None), getattr(control, "is_primary", None)


def _align_label_widths(labels: list[QLabel]) -> None:
    """Give `labels` one minimum width, so that sliders on wrapped lines are aligned."""
    max_width = max(
        (label.fontMetrics().horizontalAdvance(label.text()) for label in labels), default=0
    )
    for label in labels:
        label.setMinimumWidth(max_width + 2)


class ControlsWidget(QWidget):
    """Reuses its input widgets across updates, so that the active one keeps the focus."""

    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.block: Controls = Controls(())
        self._inputs: list[_ControlInput] = []
        self._flow_layout = FlowLayout(self)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self._flow_layout.sizeHint()

    def show_block(self, block: Controls, theme: Theme) -> None:
        unused, inputs = list(self._inputs), []
        for control in block.items:
            reusable = next(
                (
                    widget
                    for widget in unused
                    if _get_reuse_key(widget.control) == _get_reuse_key(control)
                ),
                None,
            )
            if reusable:
                unused.remove(reusable)
            inputs.append(reusable or self._create_input(control))
            inputs[-1].show_control(control, theme)
        _align_label_widths(
            [widget.label for widget in inputs if getattr(widget.control, "has_slider", False)]
        )
        if inputs != self._inputs:
            self._rebuild_layout(inputs, unused)
        self.block = block

    def _create_input(self, control: Control) -> _ControlInput:
        widget: _ControlInput = _INPUT_CLASSES[type(control)](control)
        widget.setParent(self)
        widget.action_requested.connect(self.action_requested)
        return widget

    def _rebuild_layout(self, inputs: list[_ControlInput], unused: list[_ControlInput]) -> None:
        while self._flow_layout.takeAt(0):
            pass
        for unused_widget in unused:
            unused_widget.hide()
            unused_widget.deleteLater()
        for widget in inputs:
            self._flow_layout.addWidget(widget)
            widget.show()
        self._inputs = inputs
        self.updateGeometry()
