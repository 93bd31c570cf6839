import re

import pytest

from evalgui.data.resources import get_resource_path
from evalgui.metrics.registry import METRICS
from evalgui.text.bidi import LRI, PDI, has_right_to_left, strip_bidi_controls
from evalgui.text.catalog import LANGUAGES, load_area
from evalgui.text.glossary import (
    isolate_latin_runs,
    load_glossary,
    search_glossary,
)
from evalgui.views.shared.glossary import TOPICS


def search_ids(query):
    return [entry.id for entry in search_glossary(query)]


def test_every_metric_and_method_has_an_entry():
    # Texts with a period are caveats or reasons for a missing interval, not method names.
    method_ids = {key for key, texts in load_area("methods").items() if "." not in str(texts["en"])}
    assert "wilson" in method_ids
    assert {*METRICS, *method_ids} - set(load_glossary()) == set()


def test_entry_ids_are_unique_across_files():
    toml_text = "".join(
        path.read_text("utf-8") for path in get_resource_path("glossary").glob("*.toml")
    )
    assert sorted(re.findall(r"^\[(\w+)\]$", toml_text, re.M)) == sorted(load_glossary())


def test_index_lists_every_topic():
    assert {entry.topic for entry in load_glossary().values()} == set(TOPICS)


def test_links_refer_to_other_existing_entries():
    for entry in load_glossary().values():
        assert entry.related_ids and set(entry.related_ids) <= set(load_glossary()) - {entry.id}, (
            entry.id
        )


def test_both_languages_have_same_fields():
    for entry in load_glossary().values():
        for field_name in "name", "definition", "symbols", "use", "caution":
            english, arabic = (
                getattr(entry.articles[language], field_name) for language in LANGUAGES
            )
            assert bool(english) == has_right_to_left(arabic), (entry.id, field_name)
            assert not has_right_to_left(english), (entry.id, field_name)


def test_every_metric_has_formula_use_and_caution():
    for metric_id in METRICS:
        entry = load_glossary()[metric_id]
        assert entry.formulas and entry.articles["en"].use and entry.articles["en"].caution, (
            metric_id
        )


@pytest.mark.parametrize("language", LANGUAGES)
def test_search_by_metric_name_ranks_its_entry_first(language):
    for metric_id in METRICS:
        assert search_ids(load_area("metrics")[metric_id][language])[0] == metric_id


def test_metric_definitions_contain_no_formula_symbols():
    for metric_id in METRICS:
        assert not re.search(
            r" [B-Zb-z][ ,.]", load_glossary()[metric_id].articles["en"].definition
        ), metric_id


def test_arabic_names_are_the_required_terms():
    expected_names = {
        "accuracy": "الدقة الكلية",
        "precision": "الدقة الموجبة",
        "recall": "الاستدعاء",
        "confusion_matrix": "مصفوفة الالتباس",
        "folds": "طيات التحقق المتقاطع",
        "confidence_interval": "فترة ثقة",
    }
    assert {
        entry_id: load_glossary()[entry_id].articles["ar"].name for entry_id in expected_names
    } == expected_names
    assert "الإقلاع" in load_glossary()["bootstrap"].articles["ar"].name


def test_arabic_text_has_no_synonym_of_required_term():
    synonym_pattern = re.compile("الإحكام|الاستذكار|مصفوفة الارتباك|بوتستراب|فاصل ثقة|فاصل الثقة")
    for entry in load_glossary().values():
        article = entry.articles["ar"]
        assert not synonym_pattern.search(article.definition + article.use + article.caution), (
            entry.id
        )


@pytest.mark.parametrize(
    ("query", "expected_id"),
    [
        ("Sensitivity", "recall"),
        ("  PPV ", "precision"),
        ("confus", "confusion_matrix"),
        ("matrix confusion", "confusion_matrix"),
        ("cohen's kappa", "kappa"),
        ("R²", "r2"),
        ("auc", "roc_auc"),
        ("LR+", "lr_positive"),
        ("harmonic", "f1"),
        ("حساسيه", "recall"),
        ("الاِسْتِدْعَاء", "recall"),
        ("إستدعا", "recall"),
        ("الاحكام", "precision"),
        ("العتـــبة", "threshold"),
        ("منحني roc", "roc_curve"),
        ("فترة الثقة", "confidence_interval"),
        ("التباس", "confusion_matrix"),
        ("مقياس اف ١", "f1"),
        ("موجب خاطي", "false_positive"),
        ("موجب خاطىء", "false_positive"),
    ],
)
def test_search_accepts_both_languages_and_spelling_variants(query, expected_id):
    assert search_ids(query)[0] == expected_id


def test_ambiguous_arabic_term_finds_accuracy_and_precision():
    assert search_ids("الدقة")[:2] == search_ids("دقه")[:2] == ["accuracy", "precision"]


@pytest.mark.parametrize("query", ["", "  ", "(*", "zebra"])
def test_search_without_match_returns_empty_list(query):
    assert search_ids(query) == []


def test_numbers_in_arabic_text_are_isolated_and_use_selected_digits():
    text = "مقياس F1 بين −0.5 و95%."
    assert (
        isolate_latin_runs(text, "ar") == f"مقياس {LRI}F1{PDI} بين {LRI}−0.5{PDI} و{LRI}95%{PDI}."
    )
    assert strip_bidi_controls(isolate_latin_runs(text, "ar", True)) == "مقياس F1 بين −٠٫٥ و٩٥٪."
