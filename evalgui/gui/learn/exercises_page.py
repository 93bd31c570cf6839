"""The Exercises tab: the question list, the current question, and the export commands."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QMenu, QVBoxLayout, QWidget

from evalgui.charts.painting import add_direction_mark
from evalgui.gui.core.actions import create_action
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.icons import create_icon
from evalgui.gui.learn.dialogs import ScoreDialog, WorksheetDialog
from evalgui.gui.learn.question_card import QuestionCard
from evalgui.gui.learn.question_file_commands import load_question_file, save_example_question_file
from evalgui.gui.learn.widgets import (
    add_paging_shortcuts,
    create_card,
    create_push_button,
    create_state_label,
)
from evalgui.gui.widgets.inputs import NumberBox
from evalgui.learn.progress import SEED_RANGE, create_progress_action, get_student_progress
from evalgui.learn.quiz import EXERCISE_QUIZ
from evalgui.views.core.state import State

_STATUS_ICONS = {
    "open": ("help", "border"),
    "first_try": ("check", "good"),
    "later": ("redo", "good"),
    "wrong": ("close", "bad"),
    "shown": ("search", "muted"),
}
"""The icon name and tone of each question status."""


def _format_score_label(state: State) -> str:
    return state.localizer.translate(
        "classroom.score_so_far", score=EXERCISE_QUIZ.format_score(state)
    )


class ExercisesPage(QWidget):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self._app_context, store = app_context, app_context.store
        self.question_list = QListWidget()
        self.question_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.question_list.currentRowChanged.connect(
            lambda row: store.dispatch(EXERCISE_QUIZ.create_select_action(row))
        )
        store.bind_text(self.question_list.setAccessibleName, "classroom.questions")
        self.question_card = QuestionCard(app_context, EXERCISE_QUIZ)
        layout, card_layout = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(card_layout, 1)
        card_layout.addWidget(create_card(self.question_list), 28)
        card_layout.addWidget(create_card(self.question_card), 72)
        layout.addLayout(self._create_footer())
        store.subscribe(
            lambda state: (store.theme, get_student_progress(state)),
            lambda _: self._update_question_list(),
        )
        add_paging_shortcuts(
            app_context,
            self,
            EXERCISE_QUIZ.create_move_action(-1),
            EXERCISE_QUIZ.create_move_action(1),
        )

    def _create_footer(self) -> QHBoxLayout:
        app_context, store = self._app_context, self._app_context.store
        self.seed_box = NumberBox()
        self.seed_box.value_range, self.seed_box.is_integer = SEED_RANGE, True
        self.seed_box.edited.connect(
            lambda seed: store.dispatch(create_progress_action(seed=int(seed)))
        )
        store.bind_text(self.seed_box.setToolTip, "classroom.seed_tip")
        store.bind_text(self.seed_box.setAccessibleName, "classroom.seed")
        store.subscribe(
            lambda state: (store.theme, get_student_progress(state).seed),
            lambda theme_and_seed: self.seed_box.show_value(
                theme_and_seed[1], app_context.localizer
            ),
        )
        self.score_label = create_state_label(app_context, _format_score_label, "strong")
        save_button = create_push_button(
            app_context, "classroom.save_score", lambda: ScoreDialog(app_context).open()
        )
        teacher_button = create_push_button(app_context, "classroom.teacher", lambda: None)
        teacher_button.setMenu(self._create_teacher_menu())
        layout = QHBoxLayout()
        layout.setSpacing(10)
        layout.addWidget(
            create_state_label(
                app_context, lambda state: state.localizer.translate("classroom.seed"), "muted"
            )
        )
        layout.addWidget(self.seed_box)
        layout.addStretch()
        for widget in (self.score_label, save_button, teacher_button):
            layout.addWidget(widget)
        return layout

    def _create_teacher_menu(self) -> QMenu:
        app_context, menu = self._app_context, QMenu(self)
        menu.addActions(
            [
                create_action(
                    app_context, "classroom.worksheet", lambda: WorksheetDialog(app_context).open()
                ),
                create_action(
                    app_context, "classroom.add_questions", lambda: load_question_file(app_context)
                ),
                create_action(
                    app_context,
                    "classroom.example_questions",
                    lambda: save_example_question_file(app_context),
                ),
                create_action(
                    app_context,
                    "classroom.remove_questions",
                    lambda: app_context.store.dispatch(
                        create_progress_action(custom_questions_text="", exercise_index=0)
                    ),
                    is_enabled=lambda state: bool(
                        get_student_progress(state).custom_questions_text
                    ),
                ),
            ]
        )
        return menu

    def showEvent(self, event: QShowEvent) -> None:
        self.question_card.focus_input()

    def _update_question_list(self) -> None:
        state, theme = self._app_context.store.state, self._app_context.store.theme
        localizer, questions = state.localizer, EXERCISE_QUIZ.list_questions(state)
        icons = {
            status: create_icon(name, theme, tone) for status, (name, tone) in _STATUS_ICONS.items()
        }
        self.question_list.blockSignals(True)
        if self.question_list.count() != len(questions):
            self.question_list.clear()
            self.question_list.addItems([""] * len(questions))
        for index, status in enumerate(EXERCISE_QUIZ.list_statuses(state)):
            item = self.question_list.item(index)
            status_text = localizer.translate(f"classroom.standing_{status}")
            name = localizer.translate(
                "classroom.step_name", number=index + 1, title=questions[index].title
            )
            item.setText(add_direction_mark(theme, name))
            item.setIcon(icons[status])
            item.setToolTip(status_text)
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, str(status_text))
        self.question_list.setCurrentRow(EXERCISE_QUIZ.get_current_index(state))
        self.question_list.blockSignals(False)
