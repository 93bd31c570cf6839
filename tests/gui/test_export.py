from threading import Event

import pytest
from openpyxl import load_workbook
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from evalgui import saved
from evalgui.data.message import InputError, Message
from evalgui.gui.export.output_files import write_file_async
from evalgui.learn import lesson
from tests import datasets

CSV_TEXT = "y_true,y_score,patient\n" + "".join(
    f"{int(n % 3 == 0)},{(n * 37 % 60 + 40 * (n % 3 == 0)) / 100},Name {n % 7}\n" for n in range(90)
)


@pytest.fixture
def csv_path(tmp_path):
    (tmp_path / "scores.csv").write_text(CSV_TEXT)
    return tmp_path / "scores.csv"


def click_context_menu_item(app, widget, item_text):
    position = widget.rect().center()
    event = QContextMenuEvent(
        QContextMenuEvent.Reason.Mouse, position, widget.mapToGlobal(position)
    )
    QApplication.sendEvent(widget, event)
    menu = next(menu for menu in app.window.findChildren(QMenu) if menu.isVisible())
    action = next(action for action in menu.actions() if action.text() == item_text)
    app.click_widget(menu, menu.actionGeometry(action).center() + QPoint(0, 1))


def test_table_is_copied_with_headers(app, csv_path):
    app.open_source(csv_path)
    click_context_menu_item(app, app.get_tables("metrics")[0].view.viewport(), "Copy table")
    header, first_row, *_ = (
        line.split("\t") for line in QApplication.clipboard().text().splitlines()
    )
    assert header[:2] == ["Metric", "Value"]
    assert float(first_row[1]) == app.get_rows("metrics")[first_row[0]][1].value


def test_ctrl_c_copies_focused_plot(app, csv_path):
    app.open_source(csv_path)
    app.get_plots("curves")[0].setFocus()
    app.press_shortcut("Ctrl+C")
    assert QApplication.clipboard().image().width() > 1500


@pytest.mark.parametrize(
    ("file_format", "signature"), [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")]
)
def test_plot_is_saved_in_each_format(app, csv_path, tmp_path, file_format, signature):
    app.open_source(csv_path)
    click_context_menu_item(
        app, app.get_plots("curves")[1].viewport(), f"Save as {file_format.upper()}…"
    )
    app.select_file(tmp_path / "plot")
    assert (tmp_path / f"plot.{file_format}").read_bytes().startswith(signature)
    assert file_format != "png" or QImage(str(tmp_path / "plot.png")).width() > 1500


def test_export_never_overwrites_input_file(app, csv_path):
    app.open_source(csv_path)
    click_context_menu_item(app, app.get_tables("metrics")[0].view.viewport(), "Save as CSV…")
    app.find_dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    app.select_file(csv_path)
    assert "scores.csv" in app.get_message_text()
    assert csv_path.read_text() == CSV_TEXT


def test_reports_contain_displayed_values(app, csv_path, tmp_path):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    recall_cell = app.get_rows("metrics")["Recall"][1]
    app.press_shortcut("Ctrl+R")
    QTest.keyClick(app.find_dialog(), Qt.Key.Key_Return)
    app.select_file(tmp_path / "report.pdf")
    assert recall_cell.text in "".join(
        page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages
    )
    app.press_shortcut("Ctrl+R")
    app.select_option(app.find_dialog().format_combo, "Excel workbook")
    app.click_widget(app.find_dialog().accept_button)
    app.select_file(tmp_path / "report.xlsx")
    rows = [row for sheet in load_workbook(tmp_path / "report.xlsx") for row in sheet.values if row]
    assert next(row[1] for row in rows if row[0] == "Recall") == pytest.approx(recall_cell.value)


def test_command_and_script_are_copied_with_threshold(app, csv_path):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    for action_key, expected_text in (
        ("sharing.copy_command", "evalgui report"),
        ("sharing.copy_python", "sklearn"),
    ):
        app.trigger_action(action_key)
        assert expected_text in QApplication.clipboard().text()
        assert "0.45" in QApplication.clipboard().text()


def test_saved_evaluation_is_self_contained_and_omits_unused_columns(
    app_factory, csv_path, tmp_path
):
    app = app_factory()
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    expected_rows = app.get_rows("metrics")
    assert app.window.isWindowModified()
    app.press_shortcut("Ctrl+S")
    app.click_widget(app.find_dialog().accept_button)
    app.select_file(tmp_path / "kept")
    assert not app.window.isWindowModified()
    csv_path.unlink()
    second_app = app_factory()
    second_app.open_source(tmp_path / "kept.evalgui")
    assert second_app.get_rows("metrics") == expected_rows
    assert second_app.state.dataset.columns.column_names == ("y_true", "y_score")


def test_checked_columns_are_preserved_on_second_save(app, csv_path, tmp_path):
    app.open_source(csv_path)
    app.press_shortcut("Ctrl+S")
    app.find_dialog().list_widget.setCurrentRow(0)
    QTest.keyClick(app.find_dialog().list_widget, Qt.Key.Key_Space)
    app.click_widget(app.find_dialog().accept_button)
    app.select_file(tmp_path / "kept")
    app.open_source(tmp_path / "kept.evalgui")
    app.enter_text(app.window.file_bar.threshold_box, "0.2")
    app.press_shortcut("Ctrl+S")
    reloaded = saved.load_evaluation(tmp_path / "kept.evalgui")
    assert "patient" in reloaded.dataset.columns.column_names
    assert reloaded.settings.get_threshold_rule("y_score").value == 0.2


def test_discarding_unsaved_changes_requires_confirmation(app, csv_path):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    app.window.close()
    app.click_widget(app.find_button("Cancel", app.find_dialog()))
    assert app.window.isVisible()
    app.open_source(csv_path)
    assert app.state.threshold_rule.value == 0.45
    app.click_widget(app.find_button("Don’t save", app.find_dialog()))
    assert app.state.threshold_rule is None


def test_close_waits_for_pending_report_write(app, csv_path, tmp_path):
    app.open_source(csv_path)
    app.press_shortcut("Ctrl+R")
    app.click_widget(app.find_dialog().accept_button)
    app.select_file(tmp_path / "report.pdf", wait=False)
    app.window.close()
    app.wait_until(app.window.isHidden)
    assert PdfReader(tmp_path / "report.pdf").pages


def test_settings_stay_unsaved_after_reimport(app, csv_path):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    original_dataset = app.state.dataset
    app.press_shortcut("Ctrl+K")
    QTest.keyClick(app.find_dialog(), Qt.Key.Key_Return)
    app.wait_until_idle()
    assert app.state.dataset is not original_dataset
    assert app.state.threshold_rule.value == 0.45
    assert app.window.isWindowModified()


def test_failed_write_cancels_pending_close(app, tmp_path):
    release_event = Event()

    def fail_after_release():
        release_event.wait()
        raise InputError(Message("window.verbatim", text="The disk is full."))

    write_file_async(app.window.app_context, tmp_path / "report.pdf", fail_after_release)
    app.window.close()
    release_event.set()
    app.wait_until_idle()
    app.qtbot.wait(300)
    assert app.window.isVisible()
    assert app.get_message_text() == "The disk is full."


def test_save_ignores_dataset_opened_during_save_dialog(app, csv_path, tmp_path):
    app.open_source(csv_path)
    app.press_shortcut("Ctrl+S")
    app.click_widget(app.find_dialog().accept_button)
    app.open_source(datasets.create_regression())
    app.select_file(tmp_path / "kept")
    assert saved.load_evaluation(tmp_path / "kept.evalgui").dataset.sources[0].name == "scores.csv"


def test_change_during_save_prompts_again(app, csv_path, tmp_path):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, "0.45")
    app.open_source(datasets.create_regression())
    app.click_widget(app.find_button("Save", app.find_dialog()))
    app.click_widget(app.find_dialog().accept_button)
    app.select_file(tmp_path / "kept", wait=False)
    app.store.dispatch(lambda state: state.with_threshold(0.2))
    app.wait_until_idle()
    assert app.state.threshold_rule.value == 0.2
    assert app.find_button("Don’t save", app.find_dialog())


def test_ctrl_c_copies_selected_text(app):
    app.trigger_action("window.learn")
    app.store.dispatch(
        lesson.create_step_action([step.id for step in lesson.load_steps()].index("code"))
    )
    app.wait_until_idle()
    code_widget = next(
        widget
        for widget in app.show_panel("lesson live").widgets
        if widget.property("kind") == "code"
    )
    code_widget.setFocus()
    code_widget.setSelection(0, len(code_widget.block.text))
    app.press_shortcut("Ctrl+C")
    assert QApplication.clipboard().text() == code_widget.block.text
