"""The widget that shows one quiz question with its answer form and feedback."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from evalgui.charts.key_bindings import ENTER_KEYS
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.state_subscriber import AsyncStateSubscriber
from evalgui.gui.learn.answer_form import AnswerForm
from evalgui.gui.learn.widgets import AutoHeightPanel, create_push_button
from evalgui.gui.panels.view_panel import preload_formulas
from evalgui.learn.exercises.question import NumericPart, Question
from evalgui.learn.progress import get_student_progress
from evalgui.learn.quiz import (
    Quiz,
    build_feedback,
    create_draft_action,
    create_show_solution_action,
    create_submit_action,
    is_correct,
)
from evalgui.views.core.blocks import Block, Note
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext


@dataclass(frozen=True)
class _CardContent:
    question: Question
    prompt_blocks: list[Block]
    feedback_blocks: list[Block]


class QuestionCard(QScrollArea):
    """Shows the current question of `quiz`.

    Value masking does not apply: the question needs its data, and solutions are already hidden
    until earned or requested.
    """

    def __init__(self, app_context: AppContext, quiz: Quiz) -> None:
        super().__init__()
        self._app_context, self._store, self._quiz = app_context, app_context.store, quiz
        self.question: Question | None = None
        self.prompt_panel = AutoHeightPanel()
        self.form = AnswerForm()
        self.feedback_panel = AutoHeightPanel()
        self.form.edited.connect(self._store_draft_answers)
        button_layout = QHBoxLayout()
        button_layout.setContentsMargins(8, 6, 8, 0)
        button_layout.setSpacing(8)
        button_layout.addWidget(
            create_push_button(app_context, "classroom.check", self._submit_answers, primary=True)
        )
        button_layout.addWidget(
            create_push_button(app_context, "classroom.show_solution", self._show_solution)
        )
        button_layout.addStretch()
        button_layout.addWidget(
            create_push_button(app_context, "classroom.next_question", self._go_to_next_question)
        )
        content_widget = QWidget()
        content_widget.setObjectName("panel")
        layout = QVBoxLayout(content_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.prompt_panel)
        layout.addWidget(self.form)
        layout.addLayout(button_layout)
        layout.addWidget(self.feedback_panel)
        layout.addStretch(1)
        self.setWidget(content_widget)
        self.setWidgetResizable(True)
        self.setObjectName("reading")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        app_context.store.bind_text(self.setAccessibleName, "classroom.question")
        self._should_scroll_to_feedback = False
        self.verticalScrollBar().rangeChanged.connect(self._scroll_to_feedback)
        self._subscriber = AsyncStateSubscriber(
            app_context, self._build_content, self._show_content
        )

    def _build_content(self, context: ViewContext) -> _CardContent:
        localizer, state, quiz = context.localizer, context.state, self._quiz
        question = quiz.get_current_question(state)
        position_text = localizer.translate(
            "classroom.question_of",
            number=quiz.get_current_index(state) + 1,
            total=len(quiz.list_questions(state)),
        )
        prompt_blocks = [
            Note(f"{position_text} · {question.title}", "muted"),
            Note(question.text),
            *question.data_blocks,
        ]
        if any(isinstance(part, NumericPart) and part.kind != "count" for part in question.parts):
            prompt_blocks.append(Note(localizer.translate("classroom.rounding"), "muted"))
        feedback_blocks = build_feedback(
            localizer, question, get_student_progress(state).get_attempt(question)
        )
        preload_formulas([*prompt_blocks, *feedback_blocks], Theme.from_state(state))
        return _CardContent(question, prompt_blocks, feedback_blocks)

    def _show_content(self, content: _CardContent, state: State) -> None:
        theme = Theme.from_state(state)
        question = content.question
        had_focus = self._contains_focus()
        is_new_question = self.question is None or self.question.id != question.id
        has_new_feedback = (
            not is_new_question and list(self.feedback_panel.blocks) != content.feedback_blocks
        )
        self.question = question
        self.prompt_panel.show_blocks(content.prompt_blocks, theme)
        self.form.show_parts(question.parts, theme)
        # Read the store, not `state`: the user may have typed while the worker ran.
        self.form.show_answers(
            get_student_progress(self._store.state).get_attempt(question).draft_answers
        )
        self.feedback_panel.show_blocks(content.feedback_blocks, theme)
        if is_new_question:
            self._should_scroll_to_feedback = False
            self.verticalScrollBar().setValue(0)
        elif has_new_feedback:
            self._should_scroll_to_feedback = True
            self._scroll_to_feedback()
        if is_new_question and had_focus:
            self.form.focus_input()

    def _scroll_to_feedback(self) -> None:
        """Also runs when the scroll range changes, because the layout is updated asynchronously."""
        if self._should_scroll_to_feedback:
            self.verticalScrollBar().setValue(self.form.y())

    def _contains_focus(self) -> bool:
        focus_widget = QApplication.focusWidget()
        return focus_widget is not None and self.isAncestorOf(focus_widget)

    def focus_input(self) -> None:
        """Focus the answer form, or the card itself until the first question is shown."""
        if self.question:
            self.form.focus_input()
        else:
            self.setFocus()

    def _store_draft_answers(self) -> None:
        if self.question:
            self._store.dispatch(create_draft_action(self.question, self.form.answers))

    def _submit_answers(self) -> None:
        if self.question:
            self._store.dispatch(
                create_submit_action(self._app_context.localizer, self.question, self.form.answers)
            )

    def _show_solution(self) -> None:
        if self.question:
            self._store.dispatch(create_show_solution_action(self.question))

    def _go_to_next_question(self) -> None:
        self._store.dispatch(self._quiz.create_move_action(1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS or not self.question:
            super().keyPressEvent(event)
            return
        submitted_answers = (
            get_student_progress(self._store.state).get_attempt(self.question).submitted_answers
        )
        if submitted_answers == self.form.answers and is_correct(
            self._app_context.localizer, self.question, submitted_answers
        ):
            self._go_to_next_question()
        elif not self.form.focus_first_empty_input():
            self._submit_answers()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._subscriber.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._subscriber.set_active(False)
