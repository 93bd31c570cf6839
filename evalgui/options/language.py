"""The language option and its default, the system language."""

import locale
import os
import re

from evalgui.options.option import Option, OptionKind
from evalgui.text.catalog import LANGUAGES

LANGUAGE_OPTION = Option("lang", OptionKind.CHOICE, "|".join(LANGUAGES), LANGUAGES)


def detect_system_language() -> str:
    variable_names = "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"
    locale_name = (
        next(filter(None, map(os.environ.get, variable_names)), None) or locale.getlocale()[0] or ""
    )
    # The locale name is ar_EG on POSIX and Arabic_Egypt on Windows.
    return "ar" if re.match(r"ar(abic)?(?![a-z])", locale_name, re.IGNORECASE) else "en"


def resolve_language(lang: str | None) -> str:
    """Return the validated `lang`, or the system language if it is None."""
    return detect_system_language() if lang is None else str(LANGUAGE_OPTION.parse_value(lang))
