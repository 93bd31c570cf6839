"""The Lesson tab: the text and demo of the current step, and the navigation controls."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from evalgui.charts.painting import add_direction_mark
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.learn.question_card import QuestionCard
from evalgui.gui.learn.widgets import (
    add_paging_shortcuts,
    create_card,
    create_focusable_panel,
    create_push_button,
    create_state_label,
)
from evalgui.gui.widgets.inputs import ChoiceBox
from evalgui.learn import lesson
from evalgui.learn.contexts import format_content_text
from evalgui.learn.progress import create_progress_action
from evalgui.learn.quiz import REVIEW_QUIZ
from evalgui.views.core.state import State


def _format_step_title(state: State, step_index: int) -> str:
    title = format_content_text(
        state.localizer, lesson.load_steps()[step_index].title[state.localizer.language]
    )
    return state.localizer.translate("classroom.step_name", number=step_index + 1, title=title)


def _format_task(state: State) -> str:
    localizer = state.localizer
    if lesson.is_last_step(state) and lesson.is_complete(state):
        return localizer.translate("classroom.completed", score=REVIEW_QUIZ.format_score(state))
    task = format_content_text(
        localizer, lesson.load_steps()[lesson.get_step_index(state)].task[localizer.language]
    )
    return (
        task if lesson.is_last_step(state) else localizer.translate("classroom.try_it", task=task)
    )


def _format_next_button_text(state: State) -> str:
    if not lesson.is_last_step(state):
        return state.localizer.translate("classroom.next")
    is_complete = lesson.is_complete(state)
    return state.localizer.translate(
        "classroom.on_to_exercises" if is_complete else "classroom.complete"
    )


def _apply_next_button(state: State) -> State:
    """Go to the next step. On the last, complete the lesson or, if complete, open the exercises."""
    if not lesson.is_last_step(state):
        return lesson.go_to_next_step(state)
    return (
        create_progress_action(page_id="exercises")(state)
        if lesson.is_complete(state)
        else lesson.complete_lesson(state)
    )


def _set_vertical_stretch(widget: QWidget, stretch: int) -> None:
    policy = widget.sizePolicy()
    policy.setVerticalStretch(stretch)
    widget.setSizePolicy(policy)


class LessonPage(QWidget):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self._app_context, store = app_context, app_context.store
        self.text_panel = create_focusable_panel(app_context, lesson.LESSON_TEXT)
        self.demo_panel = create_focusable_panel(app_context, lesson.LESSON_DEMO)
        self.review_card = QuestionCard(app_context, REVIEW_QUIZ)
        _set_vertical_stretch(self.review_card, 3)
        _set_vertical_stretch(self.demo_panel, 2)
        store.subscribe(lesson.get_step_index, lambda _: self._scroll_to_top())
        self.title_label = create_state_label(
            app_context,
            lambda state: _format_step_title(state, lesson.get_step_index(state)),
            "step",
            wrap=True,
        )
        self.task_label = create_state_label(app_context, _format_task, "task", wrap=True)
        layout, card_layout = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(card_layout, 1)
        card_layout.addWidget(create_card(self.title_label, self.text_panel), 35)
        card_layout.addWidget(create_card(self.task_label, self.review_card, self.demo_panel), 65)
        store.subscribe(lesson.is_last_step, self.review_card.setVisible)
        layout.addLayout(self._create_footer())
        add_paging_shortcuts(app_context, self, lesson.go_to_previous_step, lesson.go_to_next_step)

    def _create_footer(self) -> QHBoxLayout:
        app_context, store = self._app_context, self._app_context.store
        back_button = create_push_button(
            app_context, "classroom.back", lambda: store.dispatch(lesson.go_to_previous_step)
        )
        store.subscribe(lambda state: lesson.get_step_index(state) > 0, back_button.setEnabled)
        self.step_box = ChoiceBox()
        self.step_box.activated.connect(
            lambda step_index: store.dispatch(lesson.create_step_action(step_index))
        )
        store.bind_text(self.step_box.setAccessibleName, "classroom.step")
        store.subscribe(
            lambda state: (state.localizer, lesson.get_step_index(state)),
            lambda _: self._update_step_box(),
        )
        self.progress_bar = QProgressBar(textVisible=False, maximum=len(lesson.load_steps()))
        store.bind_text(self.progress_bar.setAccessibleName, "classroom.progress")
        store.subscribe(lesson.count_completed_steps, self.progress_bar.setValue)
        percent_label = create_state_label(
            app_context,
            lambda state: state.localizer.format_percent(lesson.compute_completed_fraction(state)),
            "muted",
        )
        self.next_button = create_push_button(
            app_context, "classroom.next", lambda: store.dispatch(_apply_next_button), primary=True
        )
        self.next_button.setMinimumWidth(120)
        store.subscribe(
            lambda state: (state.localizer, _format_next_button_text(state)),
            lambda localizer_and_text: self.next_button.setText(localizer_and_text[1]),
        )
        layout = QHBoxLayout()
        for widget in (
            back_button,
            self.step_box,
            self.progress_bar,
            percent_label,
            self.next_button,
        ):
            layout.addWidget(widget, int(widget is self.progress_bar))
        layout.setSpacing(10)
        return layout

    def _update_step_box(self) -> None:
        state = self._app_context.store.state
        step_indexes = range(len(lesson.load_steps()))
        titles = [
            add_direction_mark(Theme.from_state(state), _format_step_title(state, step_index))
            for step_index in step_indexes
        ]
        self.step_box.show_choices(titles, lesson.get_step_index(state))

    def showEvent(self, event: QShowEvent) -> None:
        self.next_button.setFocus()

    def _scroll_to_top(self) -> None:
        for panel in (self.text_panel, self.demo_panel):
            panel.verticalScrollBar().setValue(0)
