"""Checks the English and Arabic texts for consistent terminology and style."""

import re
from pathlib import Path

import pytest

from evalgui.data.resources import get_resource_path
from evalgui.learn.lesson import load_steps
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.catalog import load_area
from evalgui.text.glossary import load_glossary

ROOT = Path(__file__).parents[1]
AREAS = [path.stem for path in get_resource_path("text").glob("*.toml")]
DIACRITICS_PATTERN = re.compile("[\u064b-\u0652]")


def create_word_pattern(stem):
    """Return a regex for `stem` with the definite article and optional prefixed particles."""
    return rf"\b[وف]?(?:[بك]?ال|لل){stem}\b"


# Each entry is (rule, pattern of a violation, example of a violation). Diacritics are removed
# before matching.
ARABIC_RULES = [
    (
        "say which: الدقة الكلية or الموجبة",
        create_word_pattern("دقة") + r"(?!\s+ال(كلية|موجبة|متوازنة))",
        "بالدقة",
    ),
    ("avoid الضبط", create_word_pattern("(ضبط|إحكام)"), "الضبط"),
    ("recall is الاستدعاء", create_word_pattern("(استرجاع|استذكار)"), "والاسترجاع"),
    ("specificity is النوعية", create_word_pattern("(خصوصية|تحديدية)"), "الخصوصية"),
    ("class is الفئة", create_word_pattern("(صنف|أصناف)"), "للأصناف"),
    ("positive is موجب, negative سالب", "إيجابي|سلبي", "إيجابية"),
    ("the truth is القيم الفعلية", create_word_pattern("حقيقة"), "في الحقيقة"),
    ("prediction is التنبؤ", create_word_pattern("توقع(ات)?"), "التوقعات"),
    ("confusion matrix is مصفوفة الالتباس", "الارتباك", "مصفوفة الارتباك"),
    ("confidence interval is فترة ثقة", "(نطاق|فاصل|مجال) (ال)?ثقة", "فاصل ثقة"),
    ("bootstrap is الإقلاع", "بوتستراب|التمهيد", "التمهيد"),
    ("bins are المجالات", "(مجموعات|شرائح) (ال)?معايرة", "مجموعات المعايرة"),
    ("a guessing model is at مستوى التخمين", "(مستوى|خط) المصادفة", "خط المصادفة"),
    ("use the passive, not تم", r"\bو?[تي]?تم ال", "تم الحفظ"),
    ("Arabic punctuation", "[ء-ي][,;?]|[ء-ي] [،؛؟]", "لماذا?"),
    ("Arabic quotation marks", "[“”]", "“نص”"),
    ("و joins the next word", r"(^|\s)و \w\w", "TP و FP"),
]
ENGLISH_RULES = [
    ("curly apostrophes", r"[A-Za-z]'[st]\b", "model's"),
    ("British spelling", r"(?i)\b(color|behavior|\w+iz(ed|ation))\b(?<!sized)", "normalized"),
    ("a ROC", r"\b[Aa]n ROC", "an ROC curve"),
    ("resamples, not replicates", r"(?<![-\w])replicates", "1000 replicates"),
    ("panels, not docks", r"(?i)\b(the|a|this) dock\b", "the dock"),
]


def iter_texts(language):
    """Yield (key, text) for the catalog, glossary, lesson, learning files and Arabic manual."""
    for area in AREAS:
        for key, translations in load_area(area).items():
            forms = translations[language]
            for form in [forms] if isinstance(forms, str) else forms.values():
                yield f"{area}.{key}", form
    for entry_id, entry in load_glossary().items():
        article = entry.articles[language]
        yield entry_id, "\n".join((article.name, article.definition, article.use, article.caution))
    for step in load_steps():
        for step_texts in (step.title, step.task, step.answer or {}, *step.body):
            yield f"lesson.{step.id}", step_texts.get(language, "")
    pages = [ROOT / "README.ar.md", ROOT / "docs" / "teacher.ar.md"] if language == "ar" else []
    for path in (*get_resource_path("learn").glob(f"*.{language}.txt"), *pages):
        yield path.name, path.read_text("utf-8")


@pytest.mark.parametrize(
    ("language", "rule", "pattern", "example"),
    [*(("ar", *rule) for rule in ARABIC_RULES), *(("en", *rule) for rule in ENGLISH_RULES)],
    ids=range(len(ARABIC_RULES) + len(ENGLISH_RULES)),
)
def test_no_text_violates_rule(language, rule, pattern, example):
    assert re.search(pattern, example)
    normalized_texts = (
        (key, DIACRITICS_PATTERN.sub("", strip_bidi_controls(text)))
        for key, text in iter_texts(language)
    )
    assert [key for key, text in normalized_texts if re.search(pattern, text)] == [], rule


def test_arabic_metric_names_match_glossary():
    catalog_names = {
        metric_id: translations["ar"] for metric_id, translations in load_area("metrics").items()
    }
    assert catalog_names == {
        metric_id: load_glossary()[metric_id].articles["ar"].name for metric_id in catalog_names
    }


@pytest.mark.parametrize("page", ["README.ar.md", "docs/teacher.ar.md"])
def test_ui_texts_quoted_in_arabic_manual_exist(page):
    ui_texts = {text.rstrip("…") for key, text in iter_texts("ar") if not key.endswith(".md")}
    quotations = re.findall(r"«(.+?)»|\*\*(.+?)\*\*", (ROOT / page).read_text("utf-8"))
    assert (
        quotations
        and {in_guillemets or in_bold for in_guillemets, in_bold in quotations} - ui_texts == set()
    )
