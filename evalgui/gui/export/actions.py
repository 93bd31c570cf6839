"""The menu actions for saving, reporting and copying."""

from importlib import import_module

from PySide6.QtGui import QCursor, QKeySequence
from PySide6.QtWidgets import QApplication, QLabel

from evalgui.gui.core.actions import create_action, has_dataset
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.export.block_export import copy_block, copy_text
from evalgui.gui.export.output_files import show_notification
from evalgui.gui.export.saving import SaveController
from evalgui.gui.widgets.block_panel import BlockPanel
from evalgui.text.bidi import strip_bidi_controls
from evalgui.views.workspaces import list_workspaces

_StandardKey = QKeySequence.StandardKey


class ExportActions:
    """Creates the export actions of the File and Edit menus, and owns the `SaveController`."""

    def __init__(self, app_context: AppContext) -> None:
        self._app_context, self.save_controller = app_context, SaveController(app_context)
        self.report_action = create_action(
            app_context,
            "sharing.report",
            self._open_report_dialog,
            "Ctrl+R",
            icon_name="report",
            is_enabled=has_dataset,
        )
        self.file_actions = [
            create_action(
                app_context,
                "sharing.save_evaluation",
                self.save_controller.save_evaluation,
                _StandardKey.Save,
                icon_name="save",
                is_enabled=has_dataset,
            ),
            create_action(
                app_context,
                "sharing.save_evaluation_as",
                self.save_controller.save_evaluation_as,
                "Ctrl+Shift+S",
                is_enabled=has_dataset,
            ),
            self.report_action,
        ]
        self.edit_actions = [
            create_action(
                app_context,
                "sharing.copy",
                self._copy_focused_content,
                _StandardKey.Copy,
                icon_name="copy",
            ),
            create_action(
                app_context, "sharing.copy_python", self._copy_python_script, is_enabled=has_dataset
            ),
            create_action(
                app_context, "sharing.copy_command", self._copy_command_line, is_enabled=has_dataset
            ),
        ]

    def _open_report_dialog(self) -> None:
        def on_loaded(_: object) -> None:
            from evalgui.gui.export.reporting import ReportDialog

            ReportDialog(self._app_context).open()

        # The first import of the workspace modules is too slow for the GUI thread.
        self._app_context.scheduler.submit("report", _preload_report_modules, on_loaded)

    def _copy_focused_content(self) -> None:
        """Copy the selected text, else the focused table or chart, else the one under the mouse."""
        window, focused_widget = self._app_context.window, QApplication.focusWidget()
        if isinstance(focused_widget, QLabel) and focused_widget.hasSelectedText():
            # Qt returns line breaks as Unicode separators, which other programs do not recognize.
            text = "\n".join(strip_bidi_controls(focused_widget.selectedText()).splitlines())
            copy_text(self._app_context, lambda: text)
            return
        panels = [panel for panel in window.findChildren(BlockPanel) if panel.isVisible()]
        widgets = focused_widget, QApplication.widgetAt(QCursor.pos())
        candidate_blocks = (
            panel.find_exportable_block(widget) for widget in widgets for panel in panels
        )
        if block := next(filter(None, candidate_blocks), None):
            copy_block(self._app_context, block)
        else:
            show_notification(
                self._app_context, self._app_context.localizer.translate("sharing.nothing_to_copy")
            )

    def _copy_python_script(self) -> None:
        state = self._app_context.store.state

        def format_script() -> str:
            from evalgui.export.script import generate_python_script

            return generate_python_script(state)

        copy_text(self._app_context, format_script)

    def _copy_command_line(self) -> None:
        state = self._app_context.store.state

        def format_command() -> str:
            from evalgui.export.command import format_command_line

            return format_command_line(state)

        copy_text(self._app_context, format_command)


def _preload_report_modules() -> None:
    import_module("evalgui.report.composition")
    list_workspaces()
