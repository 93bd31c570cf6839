from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QComboBox, QLineEdit

from evalgui.data.dataset import Factor
from tests import datasets


def open_compare_workspace(app, dataset, button_text="Compare"):
    app.open_source(dataset)
    app.click_widget(app.find_button(button_text))
    return app


@pytest.fixture
def three_model_app(app):
    return open_compare_workspace(app, datasets.create_binary(3000, model_count=3))


def select_view_option(app, view_id, accessible_name, option_text):
    app.select_option(
        app.find_input(accessible_name, QComboBox, app.show_panel(view_id)), option_text
    )


def get_column_cells(app, view_id, header):
    table = app.get_tables(view_id)[0].block
    column_index = [column.title for column in table.columns].index(header)
    return [row.cells[column_index] for row in table.rows]


def test_selecting_metric_updates_verdict_and_paired_test(three_model_app):
    assert three_model_app.get_notes("leaderboard")[0].startswith(
        "model A is better than model B on ROC AUC"
    )
    assert "DeLong" in three_model_app.get_notes("differences")[0]
    select_view_option(three_model_app, "leaderboard", "Metric", "Accuracy")
    assert "on Accuracy" in three_model_app.get_notes("leaderboard")[0]
    assert "McNemar" in three_model_app.get_notes("differences")[0]


def test_thresholds_are_per_model(three_model_app):
    select_view_option(three_model_app, "leaderboard", "Metric", "Accuracy")
    three_model_app.click_row("leaderboard", "2", column_index=1)
    assert three_model_app.state.model_index == 1
    three_model_app.enter_text(three_model_app.find_input("Threshold", QLineEdit), "0.99")
    assert [cell.text for cell in get_column_cells(three_model_app, "leaderboard", "Model")][
        -1
    ] == "model B"
    assert [
        cell.value for cell in get_column_cells(three_model_app, "leaderboard", "Threshold")
    ] == [0.5, 0.5, 0.99]
    select_view_option(three_model_app, "leaderboard", "Thresholds", "Best Youden’s J of each")
    assert (
        len({cell.value for cell in get_column_cells(three_model_app, "leaderboard", "Threshold")})
        == 3
    )
    assert "tuned on these rows" in three_model_app.get_notes("leaderboard")[1]


def test_clicking_difference_opens_glossary_entry_of_method(three_model_app):
    three_model_app.click_row("differences", "model A − model B")
    assert three_model_app.state.glossary_term == "delong"


def test_agreement_table_shows_selected_pair(three_model_app):
    select_view_option(three_model_app, "agreement", "against", "model C")
    dataset = three_model_app.state.dataset
    correct_a, _, correct_c = ((model.scores >= 0.5) == dataset.truth for model in dataset.models)
    counts = [
        cell.value for cell in get_column_cells(three_model_app, "agreement", "model C is wrong")
    ]
    assert counts == [(correct_a & ~correct_c).sum(), (~correct_a & ~correct_c).sum()]


def test_checkbox_shows_all_model_pairs(app):
    open_compare_workspace(app, datasets.create_regression(200, model_count=6))
    assert len(app.get_rows("differences")) == 5
    checkbox = app.find_button("Every pair, not only the leader’s")
    app.click_widget(checkbox, QPoint(6, checkbox.height() // 2))
    assert len(app.get_rows("differences")) == 15


def test_confidence_level_and_seed_are_editable(three_model_app):
    limits_95 = get_column_cells(three_model_app, "leaderboard", "95% interval")[0].value
    select_view_option(three_model_app, "bootstrap", "Confidence level", "99%")
    limits_99 = get_column_cells(three_model_app, "leaderboard", "99% interval")[0].value
    assert limits_99[0] < limits_95[0] < limits_95[1] < limits_99[1]
    previous_heights = three_model_app.show_panel("bootstrap").blocks[1].layers[0].heights
    three_model_app.enter_text(three_model_app.find_input("Seed", QLineEdit), "7")
    assert three_model_app.state.settings.intervals.seed == 7
    assert not np.array_equal(
        three_model_app.show_panel("bootstrap").blocks[1].layers[0].heights, previous_heights
    )


def test_fold_views_show_single_model_in_arabic(app_factory):
    folds = Factor("fold", np.arange(400) % 4, tuple("1234"))
    app = open_compare_workspace(
        app_factory("ar"), replace(datasets.create_binary(), folds=folds), "المقارنة"
    )
    assert app.get_notes("leaderboard")[0].startswith("لمقارنة النماذج")
    rows = app.get_rows("fold_table")
    mean = np.mean([rows[label][1].value for label in folds.labels])
    assert rows["المتوسط"][1].value == pytest.approx(mean)
    assert len(app.get_plots("fold_curves")) == 2
