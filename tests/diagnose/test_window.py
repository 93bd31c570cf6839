import csv
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton

from evalgui.analysis.partitions import weak_slices
from evalgui.data.progress import report_progress
from evalgui.gui.panels.rows import RowsPanel, exporter
from evalgui.text.bidi import strip_bidi_controls
from tests import datasets

ROW_COUNT = 1200
CONTROL_MODIFIER = Qt.KeyboardModifier.ControlModifier


def open_in_diagnose(app, frame, path):
    """Open `frame` from a CSV file at `path`; return it with the line numbers in column `line`."""
    frame.to_csv(path, index=False)
    app.open_source(path)
    app.click_widget(app.find_button("Diagnose"))
    return frame.assign(line=frame.index + 2)


@pytest.fixture
def binary_frame(app, tmp_path):
    """The open binary dataset, by descending error. The scores at site "south" are random."""
    dataset, rng = datasets.create_binary(ROW_COUNT), np.random.default_rng(1)
    site = rng.choice(["north", "south", "الشرق"], ROW_COUNT)
    score = np.where(site == "south", rng.random(ROW_COUNT), dataset.models[0].scores).round(6)
    columns = {"y_true": dataset.truth, "y_score": score, "site": site}
    columns |= {
        "age": rng.integers(18, 90, ROW_COUNT),
        "note": [f"=n{n}" for n in range(ROW_COUNT)],
    }
    frame = open_in_diagnose(app, pd.DataFrame(columns), tmp_path / "scores.csv")
    frame["miss"] = (frame.y_true - frame.y_score).abs()
    return frame.sort_values("miss", ascending=False, kind="stable")


@pytest.fixture
def regression_frame(app, tmp_path):
    """The open regression dataset, by descending absolute error."""
    dataset = datasets.create_regression(300)
    frame = pd.DataFrame({"y_true": dataset.truth, "y_pred": dataset.models[0].predicted})
    frame = open_in_diagnose(app, frame, tmp_path / "prices.csv")
    frame["error"] = frame.y_pred - frame.y_true
    return frame.sort_values("error", ascending=False, key=abs)


def find_rows_panel(app):
    return next(panel for panel in app.window.findChildren(RowsPanel) if panel.isVisible())


def get_line_numbers(app):
    return (find_rows_panel(app).table_view.row_model.row_set.row_indexes + 2).tolist()


def load_cell_text(app, row, column):
    table_model = find_rows_panel(app).table_view.row_model
    table_model.index(row, column).data()
    app.wait_until_idle()
    return table_model.index(row, column).data()


def click_cell(app, row, column, modifier=Qt.KeyboardModifier.NoModifier):
    grid = find_rows_panel(app).table_view
    position = grid.visualRect(grid.model().index(row, column)).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, modifier, position)


def press_grid_key(app, key, modifier=Qt.KeyboardModifier.NoModifier):
    find_rows_panel(app).table_view.setFocus()
    QTest.keyClick(find_rows_panel(app).table_view, key, modifier)
    app.wait_until_idle()


def export_rows(app, path):
    app.click_widget(app.find_button("Export…"))
    app.find_dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    app.select_file(path)


def test_rows_panel_lists_errors_by_default_and_follows_threshold(app, binary_frame):
    error_rows = binary_frame[binary_frame.miss > 0.5]
    assert get_line_numbers(app) == error_rows.line.tolist()
    assert find_rows_panel(app).status_label.text() == f"{len(error_rows)} rows"
    assert [load_cell_text(app, 0, column) for column in (0, 4)] == [
        str(error_rows.line.iloc[0]),
        error_rows.site.iloc[0],
    ]
    app.store.dispatch(lambda state: state.with_threshold(0.2))
    app.wait_until_idle()
    assert (
        get_line_numbers(app)
        == binary_frame.line[(binary_frame.y_score >= 0.2) != binary_frame.y_true].tolist()
    )


def test_ctrl_end_loads_last_row(app, binary_frame):
    app.select_option(find_rows_panel(app).selection_combo, "All rows")
    click_cell(app, 0, 0)
    press_grid_key(app, Qt.Key.Key_End, CONTROL_MODIFIER)
    table_model = find_rows_panel(app).table_view.row_model
    assert table_model.get_cell_text(ROW_COUNT - 1, table_model.columnCount() - 1) == str(
        binary_frame.y_score.iloc[-1]
    )


def test_clicking_slice_selects_its_rows(app, binary_frame):
    south_rows = binary_frame[binary_frame.site == "south"]
    assert app.get_rows("slices")["south"][1].value == len(south_rows)
    app.click_row("slices", "south")
    assert get_line_numbers(app) == south_rows.line.tolist()
    assert find_rows_panel(app).selection_combo.currentText() == "site: south"


def test_slice_table_follows_selected_column_and_metric(app, binary_frame):
    app.select_option(app.find_input("Column", QComboBox), "age")
    app.select_option(app.find_input("Metric", QComboBox), "Accuracy")
    slice_label, cells = next(iter(app.get_rows("slices").items()))
    first_bin_rows = binary_frame[binary_frame.age < int(slice_label.removeprefix("under "))]
    assert [cells[1].value, cells[2].value] == pytest.approx(
        [len(first_bin_rows), (first_bin_rows.miss < 0.5).mean()]
    )
    assert app.state.settings.slices == ("age",)


def test_weak_slice_search_finds_site_and_selects_its_rows(app, binary_frame):
    app.click_widget(app.find_button("Find weak slices"))
    assert list(app.get_rows("weak_slices")) == ["site: south"]
    app.click_row("weak_slices", "site: south")
    assert get_line_numbers(app) == binary_frame.line[binary_frame.site == "south"].tolist()


def test_calibration_supports_slice_filter_binning_and_row_selection(app, binary_frame):
    south_rows = binary_frame[binary_frame.site == "south"]
    app.select_option(app.find_input("Slice", QComboBox), "site: south")
    assert app.get_rows("calibration")["Brier score"][1].value == pytest.approx(
        (south_rows.miss**2).mean()
    )
    app.enter_text(app.find_input("Bins", QLineEdit), "4")
    app.click_row("calibration", "0.250 – 0.500", table_index=1)
    assert (
        get_line_numbers(app)
        == south_rows.line[south_rows.y_score.between(0.25, 0.5, "right")].tolist()
    )
    app.select_option(app.find_input("Kind of bins", QComboBox), "Equal count")
    bin_sizes = [cells[1].value for cells in app.get_rows("calibration", 1).values()]
    assert bin_sizes == pytest.approx([len(south_rows) / 4] * 4, abs=1)


def test_header_cycles_through_ascending_descending_and_unsorted(app, binary_frame):
    header = find_rows_panel(app).table_view.horizontalHeader()
    error_rows = binary_frame[binary_frame.miss > 0.5]
    section_position = QPoint(header.sectionViewportPosition(5) + 15, 8)
    for ascending in True, False:
        app.click_widget(header.viewport(), section_position)
        assert (
            get_line_numbers(app)
            == error_rows.sort_values("age", ascending=ascending, kind="stable").line.tolist()
        )
    click_cell(app, 0, 5)
    press_grid_key(app, Qt.Key.Key_Return)
    assert get_line_numbers(app) == error_rows.line.tolist()


def test_search_filters_rows_and_resets_on_new_selection(app, binary_frame):
    error_rows = binary_frame[binary_frame.miss > 0.5]
    east_rows = error_rows[error_rows.site == "الشرق"]
    app.enter_text(find_rows_panel(app).search_edit, "شرق")
    assert get_line_numbers(app) == east_rows.line.tolist()
    assert (
        find_rows_panel(app).status_label.text()
        == f"{len(east_rows)} of {len(error_rows)} rows match"
    )
    app.click_row("slices", "north")
    assert (find_rows_panel(app).search_edit.text(), len(get_line_numbers(app))) == (
        "",
        sum(binary_frame.site == "north"),
    )
    press_grid_key(app, Qt.Key.Key_Z)
    assert (find_rows_panel(app).search_edit.text(), get_line_numbers(app)) == ("z", [])


def test_cells_and_table_are_copied_up_to_cell_limit(app, binary_frame, monkeypatch):
    click_cell(app, 0, 5)
    click_cell(app, 1, 6, Qt.KeyboardModifier.ShiftModifier)
    press_grid_key(app, Qt.Key.Key_C, CONTROL_MODIFIER)
    expected_lines = [f"{row.age}\t'{row.note}" for row in binary_frame[:2].itertuples()]
    assert QGuiApplication.clipboard().text().splitlines() == expected_lines
    press_grid_key(app, Qt.Key.Key_Escape)
    app.click_widget(find_rows_panel(app).copy_button)
    header_line, *data_lines = QGuiApplication.clipboard().text().splitlines()
    assert (header_line.split("\t")[0], len(data_lines)) == ("Line", len(get_line_numbers(app)))
    monkeypatch.setattr(exporter, "MAX_COPIED_CELLS", 100)
    press_grid_key(app, Qt.Key.Key_A, CONTROL_MODIFIER)
    press_grid_key(app, Qt.Key.Key_C, CONTROL_MODIFIER)
    assert "Use Export" in app.get_message_text()


def test_export_writes_error_rows(app, binary_frame, tmp_path):
    export_rows(app, tmp_path / "worst")
    with (tmp_path / "worst.csv").open(encoding="utf-8-sig", newline="") as file:
        exported_rows = [
            (int(row["Line"]), row["site"], row["note"]) for row in csv.DictReader(file)
        ]
    assert exported_rows == [
        (row.line, row.site, f"'{row.note}")
        for row in binary_frame[binary_frame.miss > 0.5].itertuples()
    ]
    assert "worst.csv" in find_rows_panel(app).status_label.text()


def test_export_to_input_path_is_rejected(app, binary_frame, tmp_path):
    original_bytes = (tmp_path / "scores.csv").read_bytes()
    export_rows(app, tmp_path / "scores.csv")
    assert "scores.csv" in app.get_message_text()
    assert (tmp_path / "scores.csv").read_bytes() == original_bytes


def test_export_appends_csv_to_other_extension(app, binary_frame, tmp_path):
    export_rows(app, tmp_path / "rows.xlsx")
    assert [path.name for path in tmp_path.glob("rows*")] == ["rows.xlsx.csv"]


def test_rows_panel_updates_on_language_and_dataset_change(app, binary_frame):
    original_line_numbers = get_line_numbers(app)
    app.press_shortcut("Ctrl+L")
    assert (
        strip_bidi_controls(find_rows_panel(app).table_view.row_model.headers[0]),
        get_line_numbers(app),
    ) == ("السطر", original_line_numbers)
    app.click_row("slices", "north")
    app.open_source(datasets.create_regression(7))
    app.store.update_state(workspace_id="diagnose")
    app.wait_until_idle()
    assert [
        find_rows_panel(app).table_view.row_model.rowCount(),
        find_rows_panel(app).table_view.row_model.columnCount(),
    ] == [7, 4]


def test_dragging_on_residual_and_qq_plots_selects_rows(app, regression_frame):
    app.drag_on_chart(app.get_plots("residuals")[0], (40, 2), (50, 5), (60, 9))
    (_, left, right), (_, low, high) = app.state.view_options["row selection"].ranges
    assert [left, right, low, high] == pytest.approx([40, 60, 2, 9], abs=0.3)
    row_mask = regression_frame.y_pred.between(left, right) & regression_frame.error.between(
        low, high
    )
    assert get_line_numbers(app) == regression_frame.line[row_mask].tolist()
    app.drag_on_chart(app.get_plots("error_distribution")[1], (-2, -9), (-1.5, -7), (-1, -5))
    ((_, low, high),) = app.state.view_options["row selection"].ranges
    assert (
        get_line_numbers(app)
        == regression_frame.line[regression_frame.error.between(low, high)].tolist()
        != []
    )


def test_clicking_target_range_or_largest_error_selects_rows(app, regression_frame):
    range_label = list(app.get_rows("error_by_range"))[-1]
    app.click_row("error_by_range", range_label)
    assert (
        get_line_numbers(app)
        == regression_frame.line[regression_frame.y_true >= float(range_label.split()[0])].tolist()
    )
    assert list(app.get_rows("largest_errors")) == [
        str(line) for line in regression_frame.line[:10]
    ]
    app.click_row("largest_errors", str(regression_frame.line.iloc[0]))
    assert get_line_numbers(app) == regression_frame.line.tolist()


def test_clicking_matrix_cell_shows_rows_in_evaluate_workspace(app, binary_frame):
    app.click_widget(app.find_button("Evaluate"))
    matrix = app.get_plots("confusion")[0]
    app.click_widget(matrix, matrix.compute_layout().get_cell_rect(0, 1).center().toPoint())
    assert app.state.workspace_id == "evaluate"
    assert (
        get_line_numbers(app)
        == binary_frame.line[(binary_frame.y_true == 1) & (binary_frame.y_score < 0.5)].tolist()
    )
    assert find_rows_panel(app).selection_combo.currentText() == "Actual “1”, predicted “0”"


def test_unrelated_setting_preserves_scroll_position(app, binary_frame):
    scroll_bar = find_rows_panel(app).table_view.verticalScrollBar()
    scroll_bar.setValue(100)
    app.select_option(app.find_input("Kind of bins", QComboBox), "Equal count")
    assert scroll_bar.value() == 100


def test_weak_slice_search_can_be_canceled(app, binary_frame, monkeypatch):
    def wait_until_canceled(*_):
        while True:
            report_progress()
            time.sleep(0.002)

    monkeypatch.setattr(weak_slices, "create_loss_functions", wait_until_canceled)
    QTest.mouseClick(app.find_button("Find weak slices"), Qt.MouseButton.LeftButton)
    list_buttons = partial(app.window.findChildren, QPushButton)
    app.qtbot.waitUntil(
        lambda: any(button.isVisible() and button.text() == "Stop" for button in list_buttons())
    )
    app.click_widget(app.find_button("Stop"))
    assert not app.state.settings.find_slices
    assert app.get_notes("weak_slices")[0].startswith("Search the file’s 3 other columns")
