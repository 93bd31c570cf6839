import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox
from sklearn import metrics as sk

from evalgui.text.bidi import strip_bidi_controls
from evalgui.views.core.chart import Density, Points
from tests import datasets
from tests.gui.driver import LEFT_BUTTON


@pytest.fixture
def frame():
    dataset = datasets.create_binary(300, decimals=3)
    truth = np.where(dataset.truth, "fraud", "ok")
    return pd.DataFrame({"y_true": truth, "y_score": dataset.models[0].scores})


@pytest.fixture
def csv_path(frame, tmp_path):
    frame.to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def get_matrix_block(app):
    return app.get_plots("confusion")[0].block


def assert_views_use_threshold(app, frame, threshold):
    truth, predicted = frame.y_true == "fraud", frame.y_score >= threshold
    expected = sk.confusion_matrix(truth, predicted, labels=[True, False])
    assert get_matrix_block(app).values.tolist() == expected.tolist()
    recall = sk.recall_score(truth, predicted)
    assert app.get_rows("metrics")["Recall"][1].value == pytest.approx(recall)
    point = next(
        layer for layer in app.get_plots("curves")[0].block.layers if isinstance(layer, Points)
    )
    assert point.y[0] == pytest.approx(recall)
    assert float(app.window.file_bar.threshold_box.text()) == pytest.approx(threshold)


def test_dropped_file_is_evaluated_immediately(app, frame, csv_path):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(csv_path))])
    event_args = (
        Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(app.window, QDragEnterEvent(QPointF(300, 300), *event_args))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(300, 300), *event_args))
    app.wait_until_idle()
    assert set(app.get_visible_panels()) == {"confusion", "metrics", "curves", "scores", "glossary"}
    assert_views_use_threshold(app, frame, 0.5)
    auc_cells = app.get_rows("metrics")["ROC AUC"]
    assert auc_cells[1].value == pytest.approx(
        sk.roc_auc_score(frame.y_true == "fraud", frame.y_score)
    )
    assert auc_cells[3].value[0] < auc_cells[1].value < auc_cells[3].value[1]


def test_opened_file_is_added_to_recent_files(app_factory, frame, csv_path):
    first_app = app_factory()
    first_app.press_shortcut("Ctrl+O")
    first_app.select_file(csv_path)
    first_app.window.close()
    second_app = app_factory()
    second_app.click_widget(second_app.find_button("scores.csv"))
    assert_views_use_threshold(second_app, frame, 0.5)


def test_every_threshold_control_updates_all_views(app, frame, csv_path):
    app.open_source(csv_path)
    file_bar = app.window.file_bar
    app.drag_on_chart(app.get_plots("scores")[0], (0.5, 0.1), (0.4, 0.1), (0.3, 0.1))
    assert app.state.threshold_rule.value == pytest.approx(0.3, abs=0.005)
    assert_views_use_threshold(app, frame, app.state.threshold_rule.value)
    app.drag_on_chart(app.get_plots("curves")[0], (0.1, 0.6), (0.6, 0.97))
    assert app.state.threshold_rule.value in set(frame.y_score[frame.y_score < 0.15])
    assert_views_use_threshold(app, frame, app.state.threshold_rule.value)
    app.enter_text(file_bar.threshold_box, "0.7")
    QTest.keyClick(file_bar.threshold_slider, Qt.Key.Key_PageDown)
    app.wait_until_idle()
    assert_views_use_threshold(app, frame, 0.6)
    app.click_widget(file_bar.reset_button)
    assert_views_use_threshold(app, frame, 0.5)


@pytest.mark.parametrize(
    ("text", "threshold"),
    [("0.125", 0.125), ("0,75", 0.75), ("٠٫٧٥", 0.75), ("20%", 0.2), ("abc", 0.5), ("nan", 0.5)],
)
def test_threshold_input_parses_number_formats(app, frame, csv_path, text, threshold):
    app.open_source(csv_path)
    app.enter_text(app.window.file_bar.threshold_box, text)
    assert_views_use_threshold(app, frame, threshold)


def test_drag_is_single_undo_step(app, frame, csv_path):
    app.open_source(csv_path)
    app.drag_on_chart(app.get_plots("scores")[0], (0.45, 0.1), (0.4, 0.1), (0.3, 0.1))
    dragged_threshold = app.state.threshold_rule.value
    app.press_shortcut("Ctrl+Z")
    assert_views_use_threshold(app, frame, 0.5)
    app.trigger_action("window.redo")
    assert_views_use_threshold(app, frame, dragged_threshold)


def test_switching_positive_class_preserves_auc(app, csv_path):
    app.open_source(csv_path)
    original_auc = app.get_rows("metrics")["ROC AUC"][1].value
    app.click_widget(app.window.file_bar.positive_button)
    assert get_matrix_block(app).class_names == ("ok", "fraud")
    assert app.window.file_bar.positive_button.text() == "ok"
    assert app.get_rows("metrics")["ROC AUC"][1].value == pytest.approx(original_auc)


def test_clicking_metric_opens_glossary_and_highlights_matrix_cells(app, csv_path):
    app.open_source(csv_path)
    app.click_row("metrics", "Precision")
    assert get_matrix_block(app).highlighted.tolist() == [[True, False], [True, False]]
    assert "Precision" in app.get_notes("glossary")
    app.click_widget(app.find_button("Transpose"))
    assert get_matrix_block(app).highlighted.tolist() == [[True, True], [False, False]]
    assert get_matrix_block(app).tags == (("TP", "FP"), ("FN", "TN"))


@pytest.mark.parametrize(
    ("option", "normalize"),
    [("Share of row", "true"), ("Share of column", "pred"), ("Share of all", "all")],
)
def test_matrix_normalization_matches_sklearn(app, frame, csv_path, option, normalize):
    app.open_source(csv_path)
    app.select_option(app.find_input("Cell values", QComboBox), option)
    truth_and_predicted = frame.y_true == "fraud", frame.y_score >= 0.5
    expected = sk.confusion_matrix(*truth_and_predicted, labels=[True, False], normalize=normalize)
    assert get_matrix_block(app).values == pytest.approx(expected)


def test_hovering_over_curve_shows_tooltip(app, csv_path):
    app.open_source(csv_path)
    roc_plot = app.get_plots("curves")[0]
    text, _ = roc_plot.find_tooltip(roc_plot.map_to_pixel(1, 1))
    assert "Recall 1.000" in text
    assert roc_plot.find_tooltip(roc_plot.map_to_pixel(0.9, 0.1)) is None


def test_all_negative_predictions_show_warning(app):
    app.open_source(pd.DataFrame({"y_true": [1] * 2 + [0] * 198, "y_pred": 0}))
    rows = app.get_rows("metrics")
    assert [rows[name][1].text for name in ("Accuracy", "Recall", "Precision")] == [
        "0.990",
        "0.000",
        "undefined",
    ]
    assert "Precision: No row was predicted positive." in app.get_notes("metrics")
    assert app.window.file_bar.banner.isVisible()
    assert "no better than" in app.window.file_bar.banner.block.text
    assert "curves" not in app.get_visible_panels()


def test_top_confusion_among_1000_classes_is_listed_first_and_visible(app):
    truth = np.repeat(np.arange(1000), 8)
    predicted = np.where(truth == 417, 902, truth)
    app.open_source(pd.DataFrame({"y_true": truth, "y_pred": predicted}).map("class {}".format))
    first_row_cells = app.get_tables("pairs")[0].block.rows[0].cells
    assert [cell.text for cell in first_row_cells[:3]] == ["class 417", "class 902", "8"]
    widget = app.get_plots("confusion")[0]
    position = widget.compute_layout().get_cell_rect(417, 902).center().toPoint()
    image = widget.grab().toImage()
    neighbor_colors = [
        image.pixelColor(position.x() + x, position.y() + y) for x in (-1, 0, 1) for y in (-1, 0, 1)
    ]
    assert any(color.red() > color.blue() + 80 for color in neighbor_colors)


@pytest.mark.parametrize(("row_count", "layer_type"), [(200, Points), (20_000, Density)])
def test_regression_plot_uses_points_or_density_by_row_count(app, row_count, layer_type):
    app.open_source(datasets.create_regression(row_count))
    assert set(app.get_visible_panels()) == {"metrics", "errors", "fit", "glossary"}
    layer = app.get_plots("fit")[0].block.layers[0]
    assert isinstance(layer, layer_type)
    assert (layer.counts.sum() if layer_type is Density else len(layer.x)) == row_count


def test_markup_in_labels_is_escaped(app):
    app.open_source(pd.DataFrame({"y_true": ["<b>a&b"] + ["no"] * 9, "y_pred": ["no"] * 10}))
    assert app.window.file_bar.positive_button.text() == "<b>a&&b"
    tooltip = get_matrix_block(app).format_tooltip(0, 1)
    assert "Actual <b>a&b" in strip_bidi_controls(tooltip)
    assert "<b>" not in app.window.file_bar.positive_button.toolTip()


def test_masked_values_are_revealed_individually(app, csv_path):
    app.open_source(csv_path)
    app.press_shortcut("F6")
    assert get_matrix_block(app).masked.all()
    assert {cells[1].text for cells in app.get_rows("metrics").values()} == {"?"}
    assert app.get_plots("curves")[0].block.layers[0].label == "AUC ?"
    app.press_shortcut("F7")
    assert get_matrix_block(app).masked.tolist() == [[False, True], [True, True]]
    app.click_row("metrics", "Recall", column_index=1)
    revealed_names = [
        name for name, cells in app.get_rows("metrics").items() if cells[1].value is not None
    ]
    assert revealed_names == ["Recall"]


def test_dragging_on_plot_title_does_not_set_threshold(app, csv_path):
    app.open_source(csv_path)
    viewport = app.get_plots("curves")[0].viewport()
    QTest.mousePress(viewport, LEFT_BUTTON, pos=QPoint(30, 8))
    QTest.mouseMove(viewport, QPoint(32, 8))
    QTest.mouseRelease(viewport, LEFT_BUTTON, pos=QPoint(32, 8))
    assert app.state.threshold_rule is None
