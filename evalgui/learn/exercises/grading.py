"""Parses and grades a student's answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from evalgui.data.message import InputError, Message
from evalgui.learn.exercises.question import ChoicePart, NumericPart, Question, QuestionPart
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer
from evalgui.text.number_parsing import AmbiguousNumberError, parse_typed_number


class Verdict(IntEnum):
    """The verdict of a question is the minimum over its parts."""

    INVALID = 0
    """The answer is empty, unparsable or impossible. It does not count as a try."""
    INCORRECT = 1
    CORRECT = 2


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    feedback: str = ""


def parse_numeric_answer(text: str) -> float:
    """Parse a decimal, percentage or fraction in Latin or Arabic digits, or raise `InputError`."""
    numerator_text, *denominator_texts = re.split("[/÷]", text, maxsplit=1)
    denominator_text = (
        strip_bidi_controls(denominator_texts[0]).strip() if denominator_texts else "1"
    )
    if denominator_text.endswith(("%", "٪")):  # The percent sign applies to the whole fraction.
        numerator_text, denominator_text = numerator_text + "%", denominator_text[:-1]
    try:
        numerator, denominator = map(parse_typed_number, (numerator_text, denominator_text))
    except AmbiguousNumberError:
        raise InputError(Message("exercises.ambiguous_comma")) from None
    except ValueError:
        raise InputError(Message("exercises.not_a_number")) from None
    if denominator == 0:
        raise InputError(Message("exercises.divides_by_zero"))
    return numerator / denominator


def grade_answers(localizer: Localizer, question: Question, answers: Sequence[str]) -> list[Grade]:
    return [
        _grade_question_part(localizer, *pair) for pair in zip(question.parts, answers, strict=True)
    ]


def compute_verdict(localizer: Localizer, question: Question, answers: Sequence[str]) -> Verdict:
    return min(grade.verdict for grade in grade_answers(localizer, question, answers))


def _grade_question_part(localizer: Localizer, part: QuestionPart, answer: str) -> Grade:
    if not answer.strip():
        message_key = "exercises.pick_one" if isinstance(part, ChoicePart) else "exercises.fill_in"
        return Grade(Verdict.INVALID, localizer.translate(message_key))
    if isinstance(part, ChoicePart):
        return Grade(Verdict.CORRECT if answer == str(part.correct_index) else Verdict.INCORRECT)
    try:
        return _grade_number(localizer, part, parse_numeric_answer(answer))
    except InputError as error:
        return Grade(Verdict.INVALID, localizer.translate(error.message))


def _grade_number(localizer: Localizer, part: NumericPart, answer: float) -> Grade:
    if abs(answer - part.value) <= part.compute_tolerance(part.value):
        return Grade(Verdict.CORRECT)
    for mistake in part.mistakes:
        if abs(answer - mistake.value) <= part.compute_tolerance(mistake.value):
            return Grade(Verdict.INCORRECT, mistake.feedback)
    if part.kind == "share" and not 0 <= answer <= 1:
        return Grade(Verdict.INVALID, localizer.translate("exercises.not_a_share"))
    if part.kind == "count" and not answer.is_integer():
        return Grade(Verdict.INVALID, localizer.translate("exercises.not_a_count"))
    is_close = abs(answer - part.value) <= 3 * part.compute_tolerance(part.value)
    return Grade(Verdict.INCORRECT, localizer.translate("exercises.close") if is_close else "")
