"""The types of a localized question, and the formatting of its answers."""

from dataclasses import dataclass
from typing import Literal

from evalgui.text.localizer import LocalizedText, Localizer
from evalgui.views.core.blocks import Block

# Half a unit of the second decimal, plus a margin so that 0.125 may round either way.
_ROUNDING_TOLERANCE = 0.00501
SMALL_VALUE_LIMIT = 0.02
"""Below this magnitude, rounding to two decimals loses most of a value."""


@dataclass(frozen=True)
class CommonMistake:
    """The value that a common mistake produces, and the feedback that explains the mistake."""

    value: float
    feedback: str


@dataclass(frozen=True)
class NumericPart:
    """A question part that is answered with a number. `value` is the correct answer."""

    label: str
    value: float
    mistakes: tuple[CommonMistake, ...] = ()
    kind: Literal["share", "count", "number"] = "share"
    tolerance: float | None = None

    def compute_tolerance(self, target: float) -> float:
        """Return the maximum absolute difference at which an answer matches `target`."""
        if self.tolerance is not None:
            return self.tolerance + 1e-9
        if self.kind == "count":
            return 0.0
        return _ROUNDING_TOLERANCE if abs(target) >= SMALL_VALUE_LIMIT else abs(target) / 10

    def format_answer(self, localizer: Localizer) -> str:
        return localizer.format_setting(
            self.value if abs(self.value) < SMALL_VALUE_LIMIT else round(self.value, 3)
        )


@dataclass(frozen=True)
class ChoicePart:
    """A multiple-choice part. Its answer is the 0-based index of an option, as text."""

    options: tuple[str, ...]
    correct_index: int
    label: str = ""

    def format_answer(self, localizer: Localizer) -> str:
        letter = get_option_letter(localizer, self.correct_index)
        return f"({letter}) {self.options[self.correct_index]}"


QuestionPart = NumericPart | ChoicePart


@dataclass(frozen=True, eq=False)
class Question:
    text: str
    parts: tuple[QuestionPart, ...]
    solution: tuple[Block, ...]
    data_blocks: tuple[Block, ...] = ()
    """The tables and charts that are shown with `text`."""
    title: str = ""
    id: str = ""
    """The language-independent key under which attempts are stored."""


def get_option_letter(localizer: Localizer, option_index: int) -> str:
    return localizer.translate("classroom.letters").split()[option_index]


def format_correct_answers(localizer: Localizer, question: Question) -> LocalizedText:
    return format_answers(
        localizer, question, [part.format_answer(localizer) for part in question.parts]
    )


def format_answers(localizer: Localizer, question: Question, answers: list[str]) -> LocalizedText:
    """Join `answers`, one per part of `question`, with the part labels if there are several."""
    if len(answers) == 1:
        return LocalizedText(answers[0])
    return localizer.format_list(
        localizer.translate("classroom.equals", label=part.label, value=LocalizedText(answer))
        for part, answer in zip(question.parts, answers, strict=True)
    )
