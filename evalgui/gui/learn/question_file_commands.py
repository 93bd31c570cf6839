"""Commands that load a teacher's question file and save an example of one."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from evalgui.data.resources import get_resource_path
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.export.output_files import prompt_output_path, write_file_async
from evalgui.learn.exercises.question_file import read_question_file
from evalgui.learn.progress import create_progress_action


def load_question_file(app_context: AppContext) -> None:
    def on_loaded(text: str) -> None:
        app_context.store.dispatch(
            create_progress_action(custom_questions_text=text, exercise_index=0)
        )

    dialog = QFileDialog(
        app_context.window, app_context.localizer.translate("classroom.add_questions")
    )
    dialog.setNameFilters(
        [f"{app_context.localizer.translate('classroom.text_files')} (*.txt)", "*"]
    )
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(
        lambda file_name: app_context.scheduler.submit(
            "questions", partial(read_question_file, Path(file_name)), on_loaded
        )
    )
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def save_example_question_file(app_context: AppContext) -> None:
    example_path = get_resource_path("learn", f"example.{app_context.localizer.language}.txt")
    file_name = f"{app_context.localizer.translate('classroom.example_file')}.txt"
    prompt_output_path(
        app_context,
        file_name,
        lambda path: write_file_async(app_context, path, example_path.read_bytes),
    )
