import pytest
from PySide6.QtWidgets import QLineEdit

from evalgui.data.samples import list_samples
from evalgui.views.core.blocks import Formula
from tests import datasets


def find_search_box(app):
    return app.show_panel("glossary").findChild(QLineEdit)


def click_link(app, text):
    panel = app.show_panel("glossary")
    link = app.find_button(text, panel)
    panel.ensureWidgetVisible(link)
    app.click_widget(link)


def get_substituted_formula(app):
    return [
        block.latex for block in app.show_panel("glossary").blocks if isinstance(block, Formula)
    ][-1]


def test_ambiguous_arabic_search_links_to_both_entries(app_factory):
    app = app_factory("ar")
    app.open_source(datasets.create_binary())
    app.enter_text(find_search_box(app), "الدقه")
    assert find_search_box(app).text() == "الدقه" and find_search_box(app).hasFocus()
    assert app.get_notes("glossary")[:2] == ["الدقة الكلية", "Accuracy"]
    click_link(app, "الدقة الموجبة")
    assert app.get_notes("glossary")[:2] == ["الدقة الموجبة", "Precision"]
    assert find_search_box(app).text() == ""


def test_glossary_is_browsable_without_dataset(app):
    click_link(app, "Data leakage")
    assert app.get_notes("glossary")[:2] == ["Data leakage", "تسرّب البيانات"]
    click_link(app, "Overfitting")
    assert app.get_notes("glossary")[0] == "Overfitting"
    click_link(app, "Index")
    assert app.get_notes("glossary")[0] == "Basics"


def test_following_link_resets_scroll_position(app_factory):
    app = app_factory(size=(1024, 600))
    app.open_source(datasets.create_binary())
    scroll_bar = app.show_panel("glossary").verticalScrollBar()
    scroll_bar.setValue(scroll_bar.maximum())
    assert scroll_bar.value() > 0
    click_link(app, "Average precision")
    assert app.get_notes("glossary")[0] == "Average precision"
    assert scroll_bar.value() == 0


def test_substituted_formula_matches_metric_table_value(app):
    app.open_source(datasets.create_binary())
    app.click_row("metrics", "Recall")
    original_formula = get_substituted_formula(app)
    assert original_formula.endswith(f"= {app.get_rows('metrics')['Recall'][1].text}")
    app.drag_on_chart(app.get_plots("scores")[0], (0.5, 0.05), (0.2, 0.05))
    assert get_substituted_formula(app) != original_formula
    assert get_substituted_formula(app).endswith(f"= {app.get_rows('metrics')['Recall'][1].text}")


@pytest.mark.parametrize("sample_id", ["digits", "screening", "prices"])
def test_sample_opens_without_dialog_and_shows_substituted_formula(app, sample_id):
    app.open_source(next(sample.path for sample in list_samples() if sample.id == sample_id))
    assert app.find_dialog() is None
    assert float(get_substituted_formula(app).rpartition("=")[2]) > 0
