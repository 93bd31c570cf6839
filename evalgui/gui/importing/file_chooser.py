"""The open-file dialog and the list of recent files."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir
from PySide6.QtWidgets import QFileDialog, QMenu

from evalgui.data.samples import list_samples
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.widgets.inputs import escape_mnemonics

_MAX_RECENT_FILES = 10
_FILE_GLOBS = (
    "*.csv *.tsv *.txt *.gz *.zip *.xlsx *.xlsm *.xls *.ods *.parquet "
    "*.json *.jsonl *.ndjson *.evalgui"
)
PathsCallback = Callable[[list[Path]], object]


class FileChooser:
    def __init__(self, app_context: AppContext) -> None:
        self._app_context = app_context

    def list_recent_files(self) -> list[Path]:
        return [
            Path(str(name)) for name in self._app_context.preferences.get("recent", list[str]())
        ]

    def add_recent_file(self, path: Path) -> None:
        """Move `path` to the front of the recent files, unless it is a bundled sample."""
        if (path := path.resolve()) not in [sample.path for sample in list_samples()]:
            paths = dict.fromkeys([path, *self.list_recent_files()])
            self._app_context.preferences.set(
                "recent", [str(recent_path) for recent_path in paths][:_MAX_RECENT_FILES]
            )

    def populate_recent_menu(self, menu: QMenu, on_selected: PathsCallback) -> None:
        menu.clear()
        for path in self.list_recent_files():
            action = menu.addAction(
                escape_mnemonics(self._app_context.localizer.format_label(path.name))
            )
            action.triggered.connect(lambda _=False, path=path: on_selected([path]))
        menu.setEnabled(not menu.isEmpty())

    def prompt_input_paths(self, title_key: str, on_selected: PathsCallback) -> None:
        localizer, recent_paths = self._app_context.localizer, self.list_recent_files()
        start_directory = str(recent_paths[0].parent) if recent_paths else QDir.currentPath()
        dialog = QFileDialog(
            self._app_context.window, localizer.translate(title_key), start_directory
        )
        dialog.setNameFilters(
            [
                f"{localizer.translate('opening.tables')} ({_FILE_GLOBS})",
                f"{localizer.translate('opening.all_files')} (*)",
            ]
        )
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: on_selected([Path(name) for name in names]))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
