"""Dialogs that export a worksheet or a student's score sheet as PDF."""

import random
from collections.abc import Callable
from datetime import date

from PySide6.QtWidgets import QFormLayout, QLineEdit

from evalgui.charts.painting import add_direction_mark
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.export.checklist import ChecklistDialog
from evalgui.gui.export.output_files import prompt_output_path
from evalgui.gui.export.reporting import write_document
from evalgui.gui.widgets.inputs import ChoiceBox, NumberBox
from evalgui.learn import printouts
from evalgui.learn.exercises.generation import QUESTION_GENERATORS, format_exercise_title
from evalgui.learn.exercises.question_file import parse_questions
from evalgui.learn.progress import SEED_RANGE, create_progress_action, get_student_progress
from evalgui.report.document import Document

_CUSTOM_QUESTIONS_ID = "own"
_MAX_NAME_LENGTH = 80


def _save_pdf(
    app_context: AppContext, file_stem: str, build_document: Callable[[], Document]
) -> None:
    prompt_output_path(
        app_context,
        f"{file_stem}.pdf",
        lambda path: write_document(app_context, path, "pdf", build_document),
    )


class ScoreDialog(ChecklistDialog):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context, "classroom.score_sheet_title", "classroom.save_pdf")
        self._app_context = app_context
        self.name_edit = QLineEdit(
            get_student_progress(app_context.store.state).student_name, maxLength=_MAX_NAME_LENGTH
        )
        form = QFormLayout()
        form.addRow(app_context.localizer.translate("classroom.student"), self.name_edit)
        self.body_layout.addLayout(form)
        self.add_note(app_context.localizer.translate("classroom.scoring"), "muted")
        self.name_edit.setFocus()
        self.name_edit.textChanged.connect(self._update_accept_button)
        self._update_accept_button()
        self.accepted.connect(self._save_score_sheet)

    def _update_accept_button(self) -> None:
        self.accept_button.setEnabled(bool(self.name_edit.text().strip()))

    def _save_score_sheet(self) -> None:
        self._app_context.store.dispatch(
            create_progress_action(student_name=self.name_edit.text().strip())
        )
        state = self._app_context.store.state
        file_stem = state.localizer.translate("classroom.score_file")
        _save_pdf(
            self._app_context, file_stem, lambda: printouts.build_score_sheet(state, date.today())
        )


class WorksheetDialog(ChecklistDialog):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context, "classroom.worksheet_title", "classroom.save_pdf")
        self._app_context, localizer = app_context, app_context.localizer
        self._custom_questions_text = get_student_progress(
            app_context.store.state
        ).custom_questions_text
        self.version_count_box, self.seed_box = ChoiceBox(), NumberBox()
        self.version_count_box.show_choices(
            [localizer.format_count(index + 1) for index in range(printouts.MAX_VERSIONS)], 1
        )
        self.seed_box.value_range, self.seed_box.is_integer = SEED_RANGE, True
        # Not the class's seed, with which any student could print the answer key.
        self.seed_box.show_value(random.randint(1000, SEED_RANGE[1]), localizer)
        form = QFormLayout()
        form.addRow(localizer.translate("classroom.versions"), self.version_count_box)
        form.addRow(localizer.translate("classroom.worksheet_seed"), self.seed_box)
        self.body_layout.addLayout(form)
        titles_by_id = {
            kind: format_exercise_title(localizer, kind) for kind in QUESTION_GENERATORS
        }
        if self._custom_questions_text:
            titles_by_id[_CUSTOM_QUESTIONS_ID] = localizer.translate(
                "classroom.own_included",
                count=len(parse_questions(localizer, self._custom_questions_text)),
            )
        entries = (
            (entry_id, add_direction_mark(self.theme, title), True)
            for entry_id, title in titles_by_id.items()
        )
        self.add_checklist(localizer.translate("classroom.questions"), entries)
        self.list_widget.setMinimumHeight(300)
        self.add_note(localizer.translate("classroom.worksheet_hint"), "muted")
        self.version_count_box.setFocus()
        self.list_widget.itemChanged.connect(self._update_accept_button)
        self.accepted.connect(self._save_worksheet)

    def _update_accept_button(self) -> None:
        self.accept_button.setEnabled(bool(self.get_checked_ids()))

    def _save_worksheet(self) -> None:
        localizer, selected_ids = self._app_context.localizer, self.get_checked_ids()
        assert self.seed_box.value is not None
        options = printouts.WorksheetOptions(
            int(self.seed_box.value),
            self.version_count_box.currentIndex() + 1,
            tuple(kind for kind in selected_ids if kind != _CUSTOM_QUESTIONS_ID),
            self._custom_questions_text if _CUSTOM_QUESTIONS_ID in selected_ids else "",
        )
        _save_pdf(
            self._app_context,
            localizer.translate("classroom.worksheet_file"),
            lambda: printouts.build_worksheet(localizer, options),
        )
