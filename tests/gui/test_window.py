import threading
import unicodedata
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from evalgui.analysis import evaluation
from evalgui.analysis.evaluation import Evaluation
from evalgui.data.progress import report_progress
from evalgui.data.settings import Settings
from evalgui.gui.app import run_application
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.gui.panels.view_panel import ViewPanel
from evalgui.gui.window.main_window import MainWindow
from evalgui.readers.formats.sources import FileContents
from evalgui.text.bidi import strip_bidi_controls
from evalgui.views.core.view import View
from tests import datasets
from tests.gui.driver import Driver


def get_panel_x(app, view_id):
    return app.show_panel(view_id).mapTo(app.window, QPoint()).x()


@pytest.fixture
def function_blocker(monkeypatch):
    """A function that patches `evaluation.<function_name>` to block until canceled or released.

    It returns the events (started, release, stopped).
    """
    started_event, release_event, stopped_event = (threading.Event() for _ in range(3))

    def patch_function(function_name):
        original_function = getattr(evaluation, function_name)

        def call_after_release(*arguments):
            started_event.set()
            try:
                while not release_event.wait(0.005):
                    report_progress()
            finally:
                stopped_event.set()
            return original_function(*arguments)

        monkeypatch.setattr(evaluation, function_name, call_after_release)
        return started_event, release_event, stopped_event

    yield patch_function
    release_event.set()


def open_with_blocked_intervals(app, function_blocker, monkeypatch):
    """Open a dataset, wait until only slow jobs remain, and return (release, stopped) events."""
    monkeypatch.setattr(evaluation, "is_interval_cheap", lambda *_: False)
    started_event, *events = function_blocker("compute_interval")
    app.window.opener.open_sources([Evaluation(datasets.create_binary(), Settings())])
    app.wait_until(started_event.is_set)
    app.wait_until(
        lambda: "metrics" in app.get_visible_panels() and bool(app.get_tables("metrics"))
    )
    app.wait_until(
        lambda: all(job.pool is WorkerPool.SLOW for job in app.window.scheduler.jobs.values())
    )
    app.wait_until(app.window.top_bar.progress_indicator.isVisible)
    return events


def test_language_switch_mirrors_layout_and_preserves_state(app):
    app.open_source(datasets.create_binary())
    app.enter_text(app.window.file_bar.threshold_box, "0.3")
    app.show_panel("per_class")
    app.docks["curves"].close()
    recall = app.get_rows("metrics")["Recall"][1].value
    assert get_panel_x(app, "metrics") < get_panel_x(app, "glossary")
    app.click_widget(app.find_button("العربية"))
    assert QApplication.layoutDirection() == Qt.LayoutDirection.RightToLeft
    assert set(app.get_visible_panels()) == {"confusion", "metrics", "per_class", "glossary"}
    assert get_panel_x(app, "metrics") > get_panel_x(app, "glossary")
    assert app.get_rows("metrics")["الاستدعاء"][1].value == recall
    app.press_shortcut("Ctrl+L")
    assert app.get_rows("metrics")["Recall"][1].value == recall


def test_plots_are_not_mirrored_in_arabic(app_factory):
    app = app_factory("ar")
    app.open_source(datasets.create_binary())
    roc_plot = app.get_plots("curves")[0]
    assert roc_plot.map_to_pixel(0, 0).x() < roc_plot.map_to_pixel(1, 0).x()
    assert roc_plot.map_to_pixel(0, 1).y() < roc_plot.map_to_pixel(0, 0).y()


def test_preferences_and_layout_are_persisted(app_factory):
    first_app = app_factory()
    first_app.open_source(datasets.create_binary())
    for action_key in ("window.other_language", "window.dark", "window.arabic_digits"):
        first_app.trigger_action(action_key)
    first_app.store.update_state(localizer=replace(first_app.state.localizer, decimals=2))
    first_app.docks["glossary"].close()
    first_app.docks["curves"].toggle_floating()
    first_app.window.pages.save_layouts()
    second_app = app_factory(None)
    second_app.open_source(datasets.create_binary())
    assert second_app.state.is_dark
    assert strip_bidi_controls(second_app.get_rows("metrics")["الدقة المتوازنة"][4].text) == "٠٫٥٠"
    assert "glossary" not in second_app.get_visible_panels()
    assert second_app.docks["curves"].isFloating()
    second_app.trigger_action("window.reset_layout")
    assert "glossary" in second_app.get_visible_panels()
    assert not second_app.docks["curves"].isFloating()


def test_values_appear_before_intervals_and_intervals_can_be_canceled(
    app, function_blocker, monkeypatch
):
    release_event, stopped_event = open_with_blocked_intervals(app, function_blocker, monkeypatch)
    cells = app.get_rows("metrics")["ROC AUC"]
    assert (cells[1].value > 0.8, cells[3].text) == (True, "…")
    app.click_widget(app.window.top_bar.progress_indicator.cancel_button)
    app.wait_until(stopped_event.is_set)
    assert app.get_notes("metrics")[0] == "Stopped before it was finished."
    assert app.get_rows("metrics")["ROC AUC"][1] == cells[1]
    release_event.set()
    app.show_panel("metrics").widgets[0].linkActivated.emit("#")
    app.wait_until_idle()
    assert app.get_rows("metrics")["ROC AUC"][3].value is not None


def test_closing_during_job_stops_workers(app, function_blocker, monkeypatch):
    open_with_blocked_intervals(app, function_blocker, monkeypatch)
    app.window.close()
    assert not app.window.isVisible()
    assert not [
        thread.name for thread in threading.enumerate() if thread.name.startswith(("slow", "views"))
    ]


def test_opening_dataset_during_job_discards_old_results(app, function_blocker, monkeypatch):
    release_event, _ = open_with_blocked_intervals(app, function_blocker, monkeypatch)
    regression_dataset = datasets.create_regression()
    app.window.opener.open_sources([Evaluation(regression_dataset, Settings())])
    app.wait_until(lambda: app.state.dataset is regression_dataset)
    release_event.set()
    app.wait_until_idle()
    assert next(iter(app.get_rows("metrics"))) == "MAE"


def test_rejected_file_keeps_current_results(app, tmp_path):
    app.open_source(datasets.create_binary())
    expected_rows = app.get_rows("metrics")
    (tmp_path / "empty.csv").touch()
    app.open_source(tmp_path / "empty.csv")
    assert "empty.csv" in app.get_message_text()
    assert app.get_rows("metrics") == expected_rows


def test_unexpected_error_shows_details_and_app_stays_usable(app):
    app.open_source(datasets.create_binary())
    panel = ViewPanel(
        app.window.app_context, View("broken", "window.model", lambda context: 1 / 0), app.window
    )
    panel.show()
    app.wait_until_idle()
    message_box = app.find_dialog(QMessageBox)
    panel.hide()
    app.click_widget(app.find_button("Copy details", message_box))
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    app.enter_text(app.window.file_bar.threshold_box, "0")
    assert app.get_rows("metrics")["Recall"][1].value == 1


def test_stale_overlay_is_visible_while_other_model_is_computed(app, function_blocker):
    app.open_source(datasets.create_binary(model_count=2))
    overlay = app.show_panel("metrics").stale_overlay
    _, release_event, _ = function_blocker("resolve_threshold_rule")
    assert overlay.isHidden()
    app.store.update_state(model_index=1)
    app.wait_until(overlay.isVisible)
    release_event.set()
    app.wait_until_idle()
    assert overlay.isHidden()


def test_english_message_starting_with_arabic_file_name_is_left_to_right(app, tmp_path):
    (tmp_path / "نتائج.csv").touch()
    app.open_source(tmp_path / "نتائج.csv")
    bidi_classes = map(unicodedata.bidirectional, app.find_dialog(QMessageBox).text())
    assert app.get_message_text().startswith("نتائج")
    assert next(bidi_class for bidi_class in bidi_classes if bidi_class in ("L", "R", "AL")) == "L"


def test_table_pasted_after_rejected_file_counts_as_unsaved(qapp, monkeypatch, tmp_path):
    def simulate_session():
        app = Driver(
            next(widget for widget in qapp.topLevelWidgets() if isinstance(widget, MainWindow))
        )
        app.wait_until_idle()
        app.open_source(FileContents("pasted", b"y_true,y_pred\n1,1\n0,1\n0,0\n"))
        return app.window.export_actions.save_controller.has_unsaved_changes

    monkeypatch.setenv("EVALGUI_PREFERENCES", str(tmp_path / "preferences.ini"))
    monkeypatch.setattr(qapp, "exec", simulate_session)
    assert run_application([tmp_path / "absent.csv"], {}, language="en") is True


def test_cancel_clears_threshold_of_previous_model(app, function_blocker):
    app.open_source(datasets.create_binary(model_count=2))
    app.enter_text(app.window.file_bar.threshold_box, "0.3")
    function_blocker("resolve_threshold_rule")
    app.store.update_state(model_index=1)
    app.wait_until(app.window.top_bar.progress_indicator.isVisible)
    app.click_widget(app.window.top_bar.progress_indicator.cancel_button)
    assert app.window.file_bar.threshold_box.text() == ""
