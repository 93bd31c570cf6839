"""The input form for the answers to one question."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QLineEdit, QRadioButton, QWidget

from evalgui.charts.painting import add_direction_mark
from evalgui.charts.theme import Theme
from evalgui.gui.widgets.inputs import create_plain_label
from evalgui.gui.widgets.note import NoteWidget
from evalgui.learn.exercises.question import ChoicePart, QuestionPart, get_option_letter
from evalgui.learn.exercises.question_file import MAX_CHOICES
from evalgui.views.core.blocks import Note

_MAX_NUMERIC_PARTS = 4
_MAX_ANSWER_LENGTH = 30


class _OptionLabel(NoteWidget):
    """A clickable label for a radio button, whose built-in text cannot wrap."""

    def __init__(self, radio_button: QRadioButton) -> None:
        super().__init__()
        self._radio_button = radio_button

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._radio_button.setFocus()
        self._radio_button.click()


class AnswerForm(QWidget):
    """Line edits for numeric parts, or radio buttons for a multiple-choice part.

    The inputs are reused for every question, which preserves their tab order.
    """

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._parts: tuple[QuestionPart, ...] = ()
        self.line_edits = [QLineEdit(self) for _ in range(_MAX_NUMERIC_PARTS)]
        self.radio_buttons = [QRadioButton(self) for _ in range(MAX_CHOICES)]
        self._part_labels = [create_plain_label(kind="plain", parent=self) for _ in self.line_edits]
        self._option_labels = [_OptionLabel(radio_button) for radio_button in self.radio_buttons]
        self._button_group = QButtonGroup(self)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 0, 8, 0)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(4, 1)
        for index, (part_label, line_edit) in enumerate(
            zip(self._part_labels, self.line_edits, strict=True)
        ):
            # Two inputs per row, so that TP, FN, FP and TN form a confusion matrix.
            row, column = index // 2, 2 * (index % 2)
            grid.addWidget(part_label, row, column)
            grid.addWidget(line_edit, row, column + 1)
            line_edit.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            line_edit.setAlignment(Qt.AlignmentFlag.AlignCenter)
            line_edit.setMaxLength(_MAX_ANSWER_LENGTH)
            line_edit.setMaximumWidth(110)
            line_edit.textEdited.connect(self.edited)
        for index, (radio_button, option_label) in enumerate(
            zip(self.radio_buttons, self._option_labels, strict=True)
        ):
            grid.addWidget(radio_button, _MAX_NUMERIC_PARTS + index, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(option_label, _MAX_NUMERIC_PARTS + index, 1, 1, 4)
            self._button_group.addButton(radio_button, index)
        # Not `clicked`: the arrow keys change the selection without emitting it.
        self._button_group.idToggled.connect(self.edited)
        self.show_parts((), Theme())

    @property
    def _options(self) -> tuple[str, ...]:
        return next((part.options for part in self._parts if isinstance(part, ChoicePart)), ())

    @property
    def answers(self) -> tuple[str, ...]:
        """One text per part. A selected option is its index, and a missing answer is empty."""
        if self._options:
            return (
                str(self._button_group.checkedId()) if self._button_group.checkedButton() else "",
            )
        return tuple(line_edit.text() for line_edit in self.line_edits[: len(self._parts)])

    def show_parts(self, parts: tuple[QuestionPart, ...], theme: Theme) -> None:
        self._parts = parts
        label_texts = [] if self._options else [part.label for part in parts]
        for index, (part_label, line_edit) in enumerate(
            zip(self._part_labels, self.line_edits, strict=True)
        ):
            for widget in (part_label, line_edit):
                widget.setVisible(index < len(label_texts))
            if index < len(label_texts):
                part_label.setText(add_direction_mark(theme, label_texts[index]))
                line_edit.setAccessibleName(label_texts[index])
        for index, (radio_button, option_label) in enumerate(
            zip(self.radio_buttons, self._option_labels, strict=True)
        ):
            for option_widget in (radio_button, option_label):
                option_widget.setVisible(index < len(self._options))
            if index < len(self._options):
                radio_button.setText(f"({get_option_letter(theme.localizer, index)})")
                radio_button.setAccessibleName(self._options[index])
                option_label.show_block(Note(self._options[index]), theme)

    def show_answers(self, answers: tuple[str, ...]) -> None:
        answers = answers or ("",) * len(self._parts)
        if answers == self.answers:
            return
        if not self._options:
            for line_edit, answer in zip(self.line_edits, answers, strict=False):
                line_edit.setText(answer)
            return
        self._button_group.blockSignals(True)
        self._button_group.setExclusive(False)
        for index, radio_button in enumerate(self.radio_buttons):
            radio_button.setChecked(answers == (str(index),))
        self._button_group.setExclusive(True)
        self._button_group.blockSignals(False)

    def focus_input(self) -> None:
        input_widget = (
            self._button_group.checkedButton() or self.radio_buttons[0]
            if self._options
            else self.line_edits[0]
        )
        input_widget.setFocus(Qt.FocusReason.OtherFocusReason)

    def focus_first_empty_input(self) -> bool:
        """Focus the first empty line edit. Return False if there is none, or it has the focus."""
        line_edits = [] if self._options else self.line_edits[: len(self._parts)]
        empty_edits = [line_edit for line_edit in line_edits if not line_edit.text().strip()]
        if not empty_edits or empty_edits[0].hasFocus():
            return False
        empty_edits[0].setFocus(Qt.FocusReason.TabFocusReason)
        return True
