"""Drives the main window with simulated user input and reads its visible content."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.dataset import Dataset
from evalgui.data.settings import Settings
from evalgui.gui.panels.view_panel import ViewPanel
from evalgui.gui.widgets.side_by_side import PlotsWidget
from evalgui.gui.widgets.table import TableWidget
from evalgui.gui.window.main_window import MainWindow
from evalgui.text.bidi import strip_bidi_controls
from evalgui.views.core.blocks import Note

LEFT_BUTTON = Qt.MouseButton.LeftButton
TIMEOUT_MS = 120_000
"""Long enough that only a hang reaches it, even on a heavily loaded machine."""


def create_window(language, size):
    window = MainWindow(language)
    window.set_size(*size)
    window.show()
    window.activateWindow()
    QTest.qWaitForWindowActive(window)
    return window


class Driver:
    """Operates one `MainWindow`. Methods that send input wait until the window is idle."""

    def __init__(self, window, qtbot=None):
        self.window, self.qtbot, self.store = window, qtbot, window.store

    @property
    def state(self):
        return self.store.state

    @property
    def docks(self):
        return self.window.pages.currentWidget().docks

    def wait_until(self, condition):
        self.qtbot.waitUntil(condition, timeout=TIMEOUT_MS)

    def wait_until_idle(self):
        """Process events until the window has been idle for four consecutive iterations."""
        deadline, idle_iterations = time.monotonic() + TIMEOUT_MS / 1000, 0
        while idle_iterations < 4:
            assert time.monotonic() < deadline, (
                f"timed out with pending jobs: {list(self.window.scheduler.jobs)}"
            )
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            idle_iterations = idle_iterations + 1 if self.window.is_idle else 0
            time.sleep(0 if idle_iterations else 0.002)

    def open_source(self, source, raw_options=None):
        """Open a path, a DataFrame or a `Dataset`."""
        if isinstance(source, Dataset):
            source = Evaluation(source, Settings())
        self.window.opener.open_sources([source], raw_options)
        self.wait_until_idle()

    def press_shortcut(self, shortcut):
        """Send `shortcut`, such as "Ctrl+L", to the main window."""
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        QTest.keySequence(self.window, shortcut)
        self.wait_until_idle()

    def trigger_action(self, catalog_key):
        """Trigger the menu action whose text has the key `catalog_key`."""
        self.window.findChild(QAction, catalog_key).trigger()
        self.wait_until_idle()

    def click_widget(self, widget, position=None):
        QTest.mouseClick(widget, LEFT_BUTTON, pos=position or widget.rect().center())
        self.wait_until_idle()

    def find_button(self, text, parent=None):
        buttons = (parent or self.window).findChildren(QAbstractButton)
        return next(
            button
            for button in buttons
            if button.isVisible() and strip_bidi_controls(button.text()) == text
        )

    def find_input(self, accessible_name, widget_type=QWidget, parent=None):
        """Return the first visible `widget_type` widget with `accessible_name`."""
        widgets = (parent or self.window).findChildren(widget_type)
        return next(
            widget
            for widget in widgets
            if widget.isVisible()
            and strip_bidi_controls(widget.accessibleName()) == accessible_name
        )

    def enter_text(self, line_edit, text):
        """Replace the content of `line_edit` by typing `text`, then press Return."""
        line_edit.setFocus()
        line_edit.selectAll()
        for character in text:
            # QTest.keyClicks supports only ASCII.
            QTest.sendKeyEvent(
                QTest.KeyAction.Click,
                line_edit,
                Qt.Key.Key_unknown,
                character,
                Qt.KeyboardModifier.NoModifier,
            )
        QTest.keyClick(line_edit, Qt.Key.Key_Return)
        self.wait_until_idle()

    def select_option(self, combo_box, text):
        """Select the item `text` in the popup list of `combo_box`."""
        row = [
            strip_bidi_controls(combo_box.itemText(index)) for index in range(combo_box.count())
        ].index(text)
        combo_box.showPopup()
        combo_box.view().setCurrentIndex(combo_box.model().index(row, 0))
        QTest.keyClick(combo_box.view(), Qt.Key.Key_Return)
        self.wait_until_idle()

    def get_visible_panels(self):
        return {
            panel.view.id: panel
            for panel in self.window.findChildren(ViewPanel)
            if panel.isVisible()
        }

    def show_panel(self, view_id):
        """Return the panel of `view_id`, activating the view first if it is not visible."""
        if view_id not in self.get_visible_panels():
            self.store.dispatch(lambda state: state.with_active_view(view_id))
            self.wait_until_idle()
        return self.get_visible_panels()[view_id]

    def get_plots(self, view_id):
        return [
            plot
            for widget in self.show_panel(view_id).widgets
            if isinstance(widget, PlotsWidget)
            for plot in widget.plots
        ]

    def get_tables(self, view_id):
        return [
            widget for widget in self.show_panel(view_id).widgets if isinstance(widget, TableWidget)
        ]

    def get_rows(self, view_id, table_index=0):
        """Return the cells of each table row, keyed by the text of its first cell."""
        rows = self.get_tables(view_id)[table_index].block.rows
        return {strip_bidi_controls(row.cells[0].text): row.cells for row in rows}

    def get_notes(self, view_id):
        return [
            strip_bidi_controls(block.text)
            for block in self.show_panel(view_id).blocks
            if isinstance(block, Note)
        ]

    def click_row(self, view_id, row_label, column_index=0, table_index=0):
        grid = self.get_tables(view_id)[table_index].view
        index = grid.model().index(
            list(self.get_rows(view_id, table_index)).index(row_label), column_index
        )
        self.click_widget(grid.viewport(), grid.visualRect(index).center())

    def drag_on_chart(self, chart, *points):
        """Drag the mouse through `points`, which are (x, y) pairs in data coordinates."""
        pixels = [chart.map_to_pixel(*point).toPoint() for point in points]
        QTest.mousePress(chart.viewport(), LEFT_BUTTON, pos=pixels[0])
        for pixel in pixels[1:]:
            QTest.mouseMove(chart.viewport(), pixel)
        QTest.mouseRelease(chart.viewport(), LEFT_BUTTON, pos=pixels[-1])
        self.wait_until_idle()

    def find_dialog(self, dialog_type=QDialog):
        return next(
            (dialog for dialog in self.window.findChildren(dialog_type) if dialog.isVisible()), None
        )

    def get_message_text(self):
        """Return the text of the visible message box, or None if there is none."""
        message_box = self.find_dialog(QMessageBox)
        return message_box and strip_bidi_controls(message_box.text())

    def select_file(self, path, *, wait=True):
        """Enter `path` in the visible file dialog and accept it."""
        dialog = self.find_dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        if wait:
            self.wait_until_idle()

    def shut_down(self):
        """Dispose of the window and return the details of each unexpected-error dialog."""
        errors = [
            message_box.detailedText()
            for message_box in self.window.findChildren(QMessageBox, "unexpected")
        ]
        self.window.dispose()
        return errors
