"""The message catalog in `resources/text`. Key `area.name` is table `name` of `area.toml`."""

import tomllib
from functools import cache

from evalgui.data.resources import get_resource_path

LANGUAGES = ("en", "ar")
Template = str | dict[str, str]


@cache
def load_area(name: str) -> dict[str, dict[str, Template]]:
    return tomllib.loads(get_resource_path("text", f"{name}.toml").read_text("utf-8"))


def has_text(key: str) -> bool:
    area_name, _, name = key.partition(".")
    return name in load_area(area_name)


def get_template(key: str, language: str, count: object = None) -> str:
    """Return the template of `key` in `language`, in the plural form for `count`."""
    area_name, _, name = key.partition(".")
    forms = load_area(area_name)[name][language]
    if isinstance(forms, str):
        return forms
    return forms.get(get_plural_category(language, count), forms["other"])


def get_plural_category(language: str, count: object) -> str:
    if count == 1:
        return "one"
    if language == "en" or not isinstance(count, int):
        return "other"
    if count in (0, 2):
        return "two" if count else "zero"
    last_two_digits = count % 100
    return "few" if 3 <= last_two_digits <= 10 else "many" if last_two_digits >= 11 else "other"
