import ast
import re
from pathlib import Path
from string import Formatter

import pytest

from evalgui.analysis.decision.metric_recommendation import CostlierError, LargeErrorCost, OutputUse
from evalgui.cli.arguments import GENERAL_OPTIONS, REPORT_OPTIONS, WINDOW_OPTIONS
from evalgui.data.resources import get_resource_path
from evalgui.data.tasks import TaskId
from evalgui.metrics.registry import METRICS
from evalgui.options.definitions import EVALUATION_OPTIONS
from evalgui.text.catalog import get_plural_category, has_text, load_area

AREAS = sorted(path.stem for path in get_resource_path("text").glob("*.toml"))
SOURCE_PATHS = sorted((Path(__file__).parents[1] / "evalgui").rglob("*.py"))


def get_placeholders(template):
    forms = [template] if isinstance(template, str) else template.values()
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}


@pytest.mark.parametrize("area", AREAS)
def test_every_text_has_both_languages_with_same_placeholders(area):
    for key, texts in load_area(area).items():
        assert set(texts) == {"en", "ar"}, key
        assert get_placeholders(texts["en"]) == get_placeholders(texts["ar"]), key
        assert all(isinstance(text, str) or "other" in text for text in texts.values()), key


def test_every_key_in_source_is_in_catalog():
    key_pattern = re.compile(rf'"((?:{"|".join(AREAS)})\.\w+)"')
    file_extensions = (
        "toml",
        "json",
        "csv",
        "typ",
        "html",
        "svg",
        "png",
        "pdf",
        "parquet",
        "md",
        "txt",
    )
    source = "".join(path.read_text("utf-8") for path in SOURCE_PATHS)
    used_keys = {
        key for key in key_pattern.findall(source) if key.partition(".")[2] not in file_extensions
    }
    assert used_keys
    assert sorted(key for key in used_keys if not has_text(key)) == []


def collect_literals_and_key_patterns():
    """Return the literals in the source, and a regex for each key built by an f-string.

    In the regex for f"decide.by_{kind}", the replacement field is a capture group.
    """
    literals, patterns = set(), set()
    for node in (node for path in SOURCE_PATHS for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Constant):
            literals.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            parts = (part.value if isinstance(part, ast.Constant) else "*" for part in node.values)
            if re.fullmatch(r"\w+\.[\w*]+", text := "".join(parts)):
                patterns.add(text.replace(".", r"\.").replace("*", r"(\w+)"))
    return literals, patterns


def collect_dynamic_keys(literals):
    answers = {
        "task": TaskId,
        "use": OutputUse,
        "worse": CostlierError,
        "large_errors": LargeErrorCost,
    }
    answers |= dict.fromkeys(("rare", "rare_classes", "ordered"), ("true", "false"))
    finding_codes = {f"{text}{variant}" for text in literals for variant in ("", "_ranks_well")}
    return {
        *(f"metrics.{metric_id}" for metric_id in METRICS),
        *(
            f"{option.catalog_area}.{option.name}"
            for option in (*EVALUATION_OPTIONS, *REPORT_OPTIONS, *WINDOW_OPTIONS, *GENERAL_OPTIONS)
        ),
        *(f"chooser.{name}_{value}" for name, values in answers.items() for value in values),
        *(f"findings.{text}{suffix}" for text in finding_codes for suffix in ("", "_next")),
    }


def test_every_catalog_key_is_used():
    """A key is used if it is a literal, or an f-string with literals as its field values.

    An unused key is therefore missed if the same literal occurs for another purpose.
    """
    literals, patterns = collect_literals_and_key_patterns()
    used_keys = literals | collect_dynamic_keys(literals)

    def matches_key_pattern(key):
        matches = (re.fullmatch(pattern, key) for pattern in patterns)
        return any(match and literals.issuperset(match.groups()) for match in matches)

    keys = [f"{area}.{key}" for area in AREAS for key in load_area(area)]
    assert [key for key in keys if key not in used_keys and not matches_key_pattern(key)] == []
    assert not matches_key_pattern("decide.by_nothing")


def test_arabic_has_six_plural_forms():
    forms = [get_plural_category("ar", n) for n in (0, 1, 2, 3, 10, 11, 99, 100, 103)]
    assert forms == ["zero", "one", "two", "few", "few", "many", "many", "other", "few"]
