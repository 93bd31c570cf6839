from dataclasses import replace

import numpy as np
import pytest

from evalgui.data.dataset import Dataset, Model
from evalgui.data.tasks import BINARY_TASK, MULTICLASS_TASK
from evalgui.text.glossary import load_glossary
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Controls, Formula, Links, Note
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.shared.glossary import GLOSSARY_VIEW
from tests import datasets

SCORE_MODEL = Model("m", scores=np.array([0.9, 0.6, 0.3, 0.7, 0.1]), has_probabilities=True)
FIVE_ROW_DATASET = Dataset(BINARY_TASK, np.array([1, 1, 1, 0, 0]), (SCORE_MODEL,), ("no", "yes"))


def build_blocks(state, block_type=object):
    return [
        block for block in GLOSSARY_VIEW.build(ViewContext(state)) if isinstance(block, block_type)
    ]


def get_title(state):
    return next((note.text for note in build_blocks(state, Note) if note.language), None)


def get_note_text(state):
    return " ".join(note.text for note in build_blocks(state, Note))


def get_substitutions(state):
    """Return the LaTeX of the formulas with substituted values, which follow the general one."""
    return [formula.latex for formula in build_blocks(state, Formula)][1:]


def get_link_actions(state):
    return {link.label: link.on_click for row in build_blocks(state, Links) for link in row.items}


def apply_search(state, query):
    return build_blocks(state, Controls)[0].items[0].on_change(state, query)


def test_index_without_dataset_links_to_every_entry():
    assert {action(State()).glossary_term for action in get_link_actions(State()).values()} == set(
        load_glossary()
    )


def test_default_entry_is_primary_metric():
    assert get_title(State(FIVE_ROW_DATASET)) == "ROC AUC"
    assert get_title(State(FIVE_ROW_DATASET).with_settings(primary="recall")) == "Recall"
    assert get_title(State(datasets.create_regression())) == "Mean absolute error"


def test_substitution_follows_threshold_and_positive_class():
    state = State(FIVE_ROW_DATASET, glossary_term="recall")
    assert get_substitutions(state) == [r"\frac{2}{2 + 1} = 0.667"]
    assert get_substitutions(state.with_threshold(0.3)) == [r"\frac{3}{3 + 0} = 1.000"]
    assert get_substitutions(state.with_settings(positive="no")) == [r"\frac{1}{1 + 1} = 0.500"]


def test_undefined_metric_shows_reason_and_no_substitution():
    state = State(FIVE_ROW_DATASET, glossary_term="precision").with_threshold(0.95)
    assert get_substitutions(state) == []
    assert state.localizer.translate("undefined.none_predicted_positive") in get_note_text(state)


def test_multiclass_substitution_uses_selected_class():
    model = Model("m", predicted=np.array([0, 1, 1, 2, 2, 0]))
    dataset = Dataset(
        MULTICLASS_TASK, np.array([0, 1, 2, 2, 2, 2]), (model,), ("cat", "dog", "fox")
    )
    state = State(dataset, glossary_term="recall", selected_cell=(2, 1))
    assert get_substitutions(state) == [r"\frac{2}{2 + 2} = 0.500"]
    assert "fox" in get_note_text(state)


def test_substitution_note_names_model_and_weighting():
    assert "model B" in get_note_text(State(datasets.create_binary(model_count=2), model_index=1))
    weighted_state = State(
        replace(FIVE_ROW_DATASET, weights=np.array([0.5, 2, 1, 1, 1])), glossary_term="recall"
    )
    assert get_substitutions(weighted_state) == [r"\frac{2.5}{2.5 + 1} = 0.714"]
    assert "weighted" in get_note_text(weighted_state)


def test_masked_value_has_no_substitution():
    state = State(FIVE_ROW_DATASET, glossary_term="recall", revealed_keys=frozenset())
    assert get_substitutions(state) == []
    assert get_substitutions(replace(state, revealed_keys=None)) == [r"\frac{2}{2 + 1} = 0.667"]


def test_large_dataset_defers_substitution_to_blocking_pass():
    state = State(datasets.create_regression(60_000), glossary_term="median_ae")
    non_blocking_context = ViewContext(state, blocking=False)
    assert (
        sum(isinstance(block, Formula) for block in GLOSSARY_VIEW.build(non_blocking_context)) == 1
    )
    assert non_blocking_context.is_incomplete and get_substitutions(state)


def test_selecting_term_replaces_search():
    state = apply_search(State(FIVE_ROW_DATASET), "sensitivity")
    assert get_title(state) == "Recall"
    assert get_title(state.with_glossary_term("brier")) == "Brier score"


def test_search_without_match_shows_note_and_index():
    state = apply_search(State(), "<b>zebra")
    assert "<b>zebra" in get_note_text(state) and len(get_link_actions(state)) == len(
        load_glossary()
    )


@pytest.mark.parametrize("language", ["en", "ar"])
@pytest.mark.parametrize(
    "dataset",
    [
        None,
        datasets.create_binary(),
        replace(FIVE_ROW_DATASET, models=(Model("labels", predicted=np.zeros(5, dtype=np.int8)),)),
        datasets.create_multiclass(class_count=3),
        datasets.create_regression(),
    ],
)
def test_every_entry_builds_with_ui_language_first(dataset, language):
    for entry_id in load_glossary():
        notes = build_blocks(
            State(dataset, glossary_term=entry_id, localizer=Localizer(language)), Note
        )
        note_languages = [note.language for note in notes if note.language]
        assert note_languages[:4] == [language, "ar" if language == "en" else "en"] * 2, entry_id
