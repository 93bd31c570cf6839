"""Loads and searches the glossary. Each file in `resources/glossary` is one topic."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from evalgui.data.resources import get_resource_path
from evalgui.text import bidi
from evalgui.text.catalog import LANGUAGES
from evalgui.text.localizer import Localizer
from evalgui.text.number_parsing import to_ascii_number

# Unifies commonly interchanged Arabic letters, and removes tatweel, hamza and apostrophes.
_LETTER_NORMALIZATION = str.maketrans("ٱىیةک", "اييهك", "ـء'’")
_WORD_PATTERN = re.compile(r"[^\W_]+")
_ARABIC_ARTICLE_PATTERN = re.compile("^(?:[وب]?ال|لل)+")
# A run of Latin words, numbers and operators, without leading or trailing punctuation.
_RUN_CHARS = "A-Za-z0-9\u0370-\u03ff²∞"
_LATIN_RUN_PATTERN = re.compile(
    rf"[−+±]?[{_RUN_CHARS}](?:[{_RUN_CHARS} .,%=+−×/<>≤≥≈±–_-]*[{_RUN_CHARS}])?%?"
)
_NUMBER_PATTERN = re.compile(r"(?<![A-Za-z\d])\d+(?:[.,]\d+)*%?")
_ARABIC_DIGITS_LOCALIZER = Localizer("ar", arabic_digits=True)


@dataclass(frozen=True)
class GlossaryArticle:
    """The text of a glossary entry in one language. The field names are the TOML keys."""

    name: str
    definition: str
    symbols: str = ""
    """Explains the formula's symbols. Separate because reports print only `definition`."""
    use: str = ""
    caution: str = ""
    """Describes when the metric or method is misleading."""
    also: tuple[str, ...] = ()
    """Synonyms for the search."""


@dataclass(frozen=True, eq=False)
class GlossaryEntry:
    id: str
    topic: str
    articles: dict[str, GlossaryArticle]
    formulas: tuple[str, ...]
    """One LaTeX string per line."""
    related_ids: tuple[str, ...]


def _parse_entry(entry_id: str, topic: str, raw_entry: dict[str, Any]) -> GlossaryEntry:
    articles = {
        language: GlossaryArticle(
            **{**raw_entry[language], "also": tuple(raw_entry[language].get("also", ()))}
        )
        for language in LANGUAGES
    }
    formulas = tuple(raw_entry.get("formula", "").strip().splitlines())
    return GlossaryEntry(entry_id, topic, articles, formulas, tuple(raw_entry.get("see", ())))


@cache
def load_glossary() -> dict[str, GlossaryEntry]:
    """Return all entries by id. The files are read once."""
    return {
        entry_id: _parse_entry(entry_id, path.stem, raw_entry)
        for path in sorted(get_resource_path("glossary").glob("*.toml"))
        for entry_id, raw_entry in tomllib.loads(path.read_text("utf-8")).items()
    }


@lru_cache(maxsize=512)
def isolate_latin_runs(text: str, language: str, arabic_digits: bool = False) -> str:
    """Wrap the Latin and numeric runs of Arabic `text` in left-to-right isolates.

    This preserves their order in a right-to-left sentence. `arabic_digits` also converts their
    digits. Text in another `language` is returned unchanged.
    """
    if language != "ar":
        return text

    def isolate_run(run_match: re.Match[str]) -> str:
        run_text = run_match.group()
        if arabic_digits:
            run_text = _NUMBER_PATTERN.sub(
                lambda number_match: bidi.strip_bidi_controls(
                    _ARABIC_DIGITS_LOCALIZER.format_digits(number_match[0])
                ),
                run_text,
            )
        return bidi.isolate_left_to_right(run_text)

    return _LATIN_RUN_PATTERN.sub(isolate_run, text)


def _split_normalized_words(text: str) -> tuple[str, ...]:
    """Return the words of `text` without case, diacritics, hamza forms or the Arabic article."""
    decomposed = unicodedata.normalize("NFKD", to_ascii_number(text).casefold())
    normalized = "".join(
        character for character in decomposed if not unicodedata.combining(character)
    ).translate(_LETTER_NORMALIZATION)
    return tuple(
        _ARABIC_ARTICLE_PATTERN.sub("", word) for word in _WORD_PATTERN.findall(normalized)
    )


def _to_search_text(text: str) -> str:
    """Prefix each normalized word with a space, so `" " + word in result` is a prefix match."""
    return "".join(f" {word}" for word in _split_normalized_words(text))


@cache
def _get_searchable_names(entry: GlossaryEntry) -> tuple[str, ...]:
    articles = entry.articles.values()
    synonyms = (name for article in articles for name in article.also)
    return tuple(
        map(_to_search_text, (*(article.name for article in articles), entry.id, *synonyms))
    )


@cache
def _get_searchable_definition(entry: GlossaryEntry) -> str:
    return "".join(_to_search_text(article.definition) for article in entry.articles.values())


def _compute_match_rank(
    entry: GlossaryEntry, query: str, words: list[str]
) -> tuple[int, int] | None:
    """Return a sort key, lower for a better match, or None if `entry` does not match.

    The order is: exact name, name prefix, words of a name, words of the definition.
    """
    names = _get_searchable_names(entry)
    if query in names:
        return 0, names.index(query) > len(LANGUAGES)
    if lengths := [len(name) for name in names if name.startswith(query)]:
        return 1, min(lengths)
    if lengths := [len(name) for name in names if all(word in name for word in words)]:
        return 2, min(lengths)
    return (3, 0) if all(word in _get_searchable_definition(entry) for word in words) else None


@lru_cache(maxsize=64)
def search_glossary(text: str) -> tuple[GlossaryEntry, ...]:
    """Return the entries that match `text` in either language, best match first."""
    words = [f" {word}" for word in _split_normalized_words(text)]
    if not words:
        return ()
    matches = [
        (rank, index, entry)
        for index, entry in enumerate(load_glossary().values())
        if (rank := _compute_match_rank(entry, "".join(words), words))
    ]
    return tuple(entry for *_, entry in sorted(matches))
