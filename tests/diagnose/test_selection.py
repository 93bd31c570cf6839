from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evalgui.analysis.row_selection import AllRowsSelection, find_selected_rows, sort_indexes_stably
from evalgui.data.dataset import Dataset, Model
from evalgui.data.tasks import BINARY_TASK
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.shared.row_selection import (
    create_row_selection_action,
    get_row_selection,
    select_matrix_cell,
    select_value_range,
)
from tests import datasets

SCORES = np.array([0.6, 0.01, 0.95, 0.3, 0.8, 0.45, 0.55])
DATASET = Dataset(
    BINARY_TASK,
    np.array([0, 1, 0, 1, 1, 0, 1]),
    (Model("m", scores=SCORES, has_probabilities=True),),
    ("no", "yes"),
)


def list_selected_rows(state):
    return find_selected_rows(
        ViewContext(state).evaluation, state.model_index, get_row_selection(state)
    ).tolist()


def test_default_selection_lists_errors_by_descending_confidence():
    assert list_selected_rows(State(DATASET)) == [1, 2, 3, 0]
    assert list_selected_rows(State(DATASET).with_settings(positive="no")) == [1, 2, 3, 0]
    assert list_selected_rows(State(DATASET).with_threshold(0.9)) == [1, 2, 3, 6, 4]


def test_correct_rows_follow_errors_by_ascending_confidence():
    assert list_selected_rows(
        create_row_selection_action(AllRowsSelection())(State(DATASET).with_threshold(0.4))
    ) == [1, 2, 3, 0, 5, 6, 4]


def test_raw_scores_are_ranked_by_distance_from_threshold():
    raw_score_dataset = replace(DATASET, models=(Model("m", scores=100 * SCORES),))
    assert list_selected_rows(State(raw_score_dataset).with_threshold(35)) == [2, 1, 0, 5, 3]


def test_cell_selection_is_independent_of_positive_class():
    state = select_matrix_cell(State(DATASET), 1, 0)
    assert (list_selected_rows(state), state.selected_cell, state.view_activation[0]) == (
        [2, 0],
        (1, 0),
        "rows",
    )
    assert list_selected_rows(state.with_settings(positive="no")) == [2, 0]


def test_cell_selection_size_matches_confusion_count():
    state = State(datasets.create_multiclass())
    matrix = ViewContext(state).outcomes.compute_confusion_matrix(None).to_dense()
    confidence = state.dataset.models[0].scores.max(axis=1)
    for (actual, predicted), count in np.ndenumerate(matrix):
        row_indexes = list_selected_rows(select_matrix_cell(state, actual, predicted))
        assert len(row_indexes) == count
        assert list(confidence[row_indexes]) == sorted(
            confidence[row_indexes], reverse=actual != predicted
        )


def test_range_selection_lists_enclosed_rows_by_descending_error():
    dataset = datasets.create_regression()
    predicted = dataset.models[0].predicted
    residuals = predicted - dataset.truth
    expected_rows = [
        row for row in range(400) if 45 <= predicted[row] <= 60 and -20 <= residuals[row] <= -2
    ]
    state = select_value_range(State(dataset), "predicted", (45, 60), "residual", (-2, -20))
    assert list_selected_rows(state) == sorted(expected_rows, key=lambda row: residuals[row])


@given(st.lists(st.integers(-3, 3).map(float) | st.floats(allow_nan=False)))
def test_stable_sort_order_matches_numpy(keys):
    assert sort_indexes_stably(np.array(keys)).tolist() == np.argsort(keys, kind="stable").tolist()
