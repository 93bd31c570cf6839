"""Parses plain-text question files: a teacher's custom questions and the lesson's review."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from evalgui.data.message import InputError, Message
from evalgui.data.resources import get_resource_path
from evalgui.data.roles import Roles
from evalgui.learn.exercises.grading import parse_numeric_answer
from evalgui.learn.exercises.question import (
    ChoicePart,
    CommonMistake,
    NumericPart,
    Question,
    QuestionPart,
)
from evalgui.text import bidi
from evalgui.text.glossary import isolate_latin_runs
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Note

MAX_FILE_BYTES = 200_000
MAX_QUESTIONS = 100
MAX_CHOICES = 8
_ARABIC_KEYWORD_ALIASES = {
    "question": ("سؤال", "السؤال"),
    "answer": ("جواب", "الجواب", "إجابة", "الإجابة"),
    "choice": ("خيار", "الخيار"),
    "correct": ("صحيح", "الصحيح"),
    "mistake": ("خطأ", "الخطأ"),
    "tolerance": ("هامش", "الهامش"),
    "solution": ("حل", "الحل"),
}
# A number may follow the keyword, as in "Question 3:".
_KEYWORD_PATTERN = re.compile(r"([^\W\d]+)\s*\d*\s*[:：]")


@dataclass(frozen=True)
class _Field:
    line_number: int
    keyword: str
    text: str


def read_question_file(path: Path) -> str:
    """Return the text of the file at `path`. Raise `InputError` unless all questions are valid."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(Message("exercises.file_unreadable", file=path.name)) from error
    if len(content) > MAX_FILE_BYTES:
        raise InputError(Message("exercises.file_too_large", size=MAX_FILE_BYTES // 1000))
    text = _decode_text(content, path.name)
    if not parse_questions(Localizer(), text):
        raise InputError(Message("exercises.file_empty"))
    return text


def _decode_text(content: bytes, file_name: str) -> str:
    from evalgui.readers.formats.sources import detect_encoding

    not_text_error = InputError(Message("exercises.file_not_text", file=file_name))
    try:
        text = content.decode(detect_encoding(content, file_name, Roles()))
    except InputError:
        raise not_text_error from None
    if "\0" in text:
        raise not_text_error
    return text.removeprefix("\ufeff")


@lru_cache(maxsize=8)
def parse_questions(localizer: Localizer, text: str) -> tuple[Question, ...]:
    field_groups = _parse_field_groups(text)
    if len(field_groups) > MAX_QUESTIONS:
        raise InputError(Message("exercises.too_many_questions", most=MAX_QUESTIONS))
    return tuple(
        _parse_question(localizer, index, fields) for index, fields in enumerate(field_groups)
    )


@lru_cache(maxsize=4)
def load_review_questions(localizer: Localizer) -> tuple[Question, ...]:
    text = get_resource_path("learn", f"review.{localizer.language}.txt").read_text("utf-8")
    return tuple(
        replace(question, id=f"review:{index}", title=localizer.translate("classroom.review"))
        for index, question in enumerate(parse_questions(localizer, text))
    )


def _normalize_keyword(text: str) -> str:
    """Return `text` case-folded and without diacritics or hamzas, whose spelling varies."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_KEYWORD_BY_ALIAS = {
    _normalize_keyword(alias): keyword
    for keyword, aliases in _ARABIC_KEYWORD_ALIASES.items()
    for alias in (keyword, *aliases)
}


def _create_line_error(line_number: int, message_key: str, **placeholders: object) -> InputError:
    return InputError(
        Message("exercises.at_line", line=line_number, problem=Message(message_key, **placeholders))
    )


def _parse_field_groups(text: str) -> list[list[_Field]]:
    """Return the fields of `text` as one list per question."""
    groups: list[list[_Field]] = []
    for line_number, raw_line in enumerate(bidi.strip_bidi_controls(text).splitlines(), 1):
        line = raw_line.strip()
        if not line or line.startswith("#"):
            continue
        match = _KEYWORD_PATTERN.match(_normalize_keyword(line))
        keyword = _KEYWORD_BY_ALIAS.get(match[1]) if match else None
        if keyword == "question":
            groups.append([])
        if not groups:
            raise _create_line_error(line_number, "exercises.start_with_question")
        fields = groups[-1]
        if keyword:
            fields.append(
                _Field(line_number, keyword, re.split("[:：]", line, maxsplit=1)[1].strip())
            )
        elif raw_line[0].isspace() or (
            not match and fields[-1].keyword in ("question", "solution")
        ):
            fields[-1] = replace(fields[-1], text=f"{fields[-1].text}\n{line}".strip())
        else:
            # A misspelled keyword must not be appended to the text, where it could reveal the
            # answer.
            raise _create_line_error(line_number, "exercises.unknown_keyword")
    return groups


def _apply_text_direction(localizer: Localizer, text: str) -> str:
    """Isolate each line of `text` if its direction differs from that of `localizer`.

    Right-to-left text is also formatted as Arabic body text.
    """
    if bidi.has_right_to_left(text):
        text = isolate_latin_runs(text, "ar", localizer.arabic_digits)
        isolate_start = "" if localizer.is_right_to_left else bidi.RLI
    else:
        isolate_start = bidi.LRI if localizer.is_right_to_left else ""
    return (
        "\n".join(isolate_start + line + bidi.PDI for line in text.split("\n"))
        if isolate_start
        else text
    )


def _parse_question(localizer: Localizer, index: int, fields: list[_Field]) -> Question:
    seen_keywords: set[str] = set()
    for field in fields:
        if not field.text:
            raise _create_line_error(field.line_number, "exercises.no_text")
        if field.keyword in seen_keywords and field.keyword in ("answer", "correct", "tolerance"):
            raise _create_line_error(field.line_number, "exercises.given_twice")
        seen_keywords.add(field.keyword)
    solution = tuple(
        Note(_apply_text_direction(localizer, field.text))
        for field in fields
        if field.keyword == "solution"
    )
    # Editing a question changes its id, so that earlier answers are not graded against it.
    digest = hashlib.sha256(
        repr([(field.keyword, field.text) for field in fields]).encode()
    ).hexdigest()
    return Question(
        _apply_text_direction(localizer, fields[0].text),
        (_parse_question_part(localizer, fields),),
        solution,
        title=localizer.translate("exercises.own"),
        id=f"own:{index}:{digest[:12]}",
    )


def _parse_question_part(localizer: Localizer, fields: list[_Field]) -> QuestionPart:
    option_fields = [field for field in fields if field.keyword in ("choice", "correct")]
    numeric_fields = [
        field for field in fields if field.keyword in ("answer", "mistake", "tolerance")
    ]
    if option_fields and numeric_fields:
        raise _create_line_error(numeric_fields[0].line_number, "exercises.number_and_choices")
    keywords = [field.keyword for field in option_fields or numeric_fields]
    if "answer" not in keywords and "correct" not in keywords:
        raise _create_line_error(fields[0].line_number, "exercises.no_answer")
    if numeric_fields:
        return _parse_numeric_question_part(localizer, numeric_fields)
    if not 2 <= len(option_fields) <= MAX_CHOICES:
        raise _create_line_error(fields[0].line_number, "exercises.choice_count", most=MAX_CHOICES)
    return ChoicePart(
        tuple(_apply_text_direction(localizer, field.text) for field in option_fields),
        keywords.index("correct"),
    )


def _parse_numeric_question_part(localizer: Localizer, fields: list[_Field]) -> NumericPart:
    part = NumericPart(localizer.translate("exercises.answer"), 0.0, kind="number")
    for field in fields:
        if field.keyword == "answer":
            part = replace(part, value=_parse_field_number(field.line_number, field.text))
        elif field.keyword == "tolerance":
            part = replace(
                part, tolerance=abs(_parse_field_number(field.line_number, field.text.lstrip("±")))
            )
        else:
            value_text, _, feedback = field.text.partition("=")
            if not feedback.strip():
                raise _create_line_error(field.line_number, "exercises.mistake_form")
            mistake = CommonMistake(
                _parse_field_number(field.line_number, value_text),
                _apply_text_direction(localizer, feedback.strip()),
            )
            part = replace(part, mistakes=(*part.mistakes, mistake))
    return part


def _parse_field_number(line_number: int, text: str) -> float:
    try:
        return parse_numeric_answer(text)
    except InputError as error:
        raise _create_line_error(line_number, error.message.key) from error
