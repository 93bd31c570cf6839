"""The lesson's steps from `resources/learn`, their views, and the navigation between them."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from evalgui.data.resources import get_resource_path
from evalgui.learn.contexts import format_content_text
from evalgui.learn.demos import (
    confusion,
    curve_areas,
    metric_choice,
    outlier,
    sklearn_code,
    uncertainty,
)
from evalgui.learn.progress import create_progress_action, get_student_progress
from evalgui.text.catalog import LANGUAGES
from evalgui.text.glossary import load_glossary
from evalgui.views.core.blocks import Block, Button, Formula, Links, Note
from evalgui.views.core.state import LEARN_OPTION_PREFIX, Action, State, create_glossary_action
from evalgui.views.core.value_masking import reset_revealed_values
from evalgui.views.core.view import View, ViewContext

TextByLanguage = dict[str, str]
_REVEALED_STEP_KEY = LEARN_OPTION_PREFIX + "answered step"


@dataclass(frozen=True, eq=False)
class Step:
    id: str
    title: TextByLanguage
    task: TextByLanguage
    body: list[TextByLanguage]
    """Paragraphs by language, or a formula under the key "formula"."""
    answer: TextByLanguage | None = None
    """The answer to `task`, shown on request."""


@cache
def _load_lesson_toml() -> dict[str, Any]:
    return tomllib.loads(get_resource_path("learn", "lesson.toml").read_text("utf-8"))


@cache
def load_steps() -> tuple[Step, ...]:
    return tuple(Step(**table) for table in _load_lesson_toml()["step"])


def get_step_index(state: State) -> int:
    return get_student_progress(state).step_index % len(load_steps())


def is_last_step(state: State) -> bool:
    return get_step_index(state) == len(load_steps()) - 1


def count_completed_steps(state: State) -> int:
    """Count the completed steps, ignoring stored indexes that this lesson does not have."""
    return len(set(get_student_progress(state).completed_steps) & set(range(len(load_steps()))))


def compute_completed_fraction(state: State) -> float:
    return count_completed_steps(state) / len(load_steps())


def is_complete(state: State) -> bool:
    return compute_completed_fraction(state) == 1


def create_step_action(step_index: int) -> Action:
    """Return an action that opens `step_index`, clamped to the valid range, and resets masking."""
    set_step = create_progress_action(step_index=min(max(step_index, 0), len(load_steps()) - 1))
    return lambda state: reset_revealed_values(set_step(state))


def go_to_previous_step(state: State) -> State:
    return create_step_action(get_step_index(state) - 1)(state)


def go_to_next_step(state: State) -> State:
    """Complete the current step and open the next. Only `complete_lesson` completes the last."""
    if is_last_step(state):
        return state
    completed_steps = {*get_student_progress(state).completed_steps, get_step_index(state)}
    return create_step_action(get_step_index(state) + 1)(
        create_progress_action(completed_steps=tuple(sorted(completed_steps)))(state)
    )


def complete_lesson(state: State) -> State:
    return create_progress_action(completed_steps=tuple(range(len(load_steps()))))(state)


def _build_glossary_links(context: ViewContext) -> list[Block]:
    localizer = context.localizer
    languages = sorted(LANGUAGES, key=lambda language: language != localizer.language)

    def create_link(term: str) -> Button:
        names = (
            localizer.format_label(load_glossary()[term].articles[language].name)
            for language in languages
        )
        return Button(" · ".join(names), create_glossary_action(term))

    return [
        Note(localizer.translate("classroom.terms"), "heading"),
        Links(tuple(map(create_link, _load_lesson_toml()["terms"]))),
    ]


def _build_references(context: ViewContext) -> list[Block]:
    return [
        Note(context.localizer.translate("classroom.references"), "heading"),
        *(Note(text, "muted", language="en") for text in _load_lesson_toml()["references"]),
    ]


_DEMO_BUILDERS: dict[str, Callable[[ViewContext], list[Block]]] = {
    "matrix": confusion.build_matrix_demo,
    "precision_recall": confusion.build_precision_recall_demo,
    "imbalance": confusion.build_imbalance_demo,
    "auc": curve_areas.build_auc_demo,
    "rare": curve_areas.build_rare_class_demo,
    "regression": outlier.build_outlier_demo,
    "choosing": metric_choice.build_metric_choice_demo,
    "uncertainty": uncertainty.build_uncertainty_demo,
    "code": sklearn_code.build_code_demo,
    "review": _build_glossary_links,
}


def _build_step_answer(context: ViewContext, step: Step) -> list[Block]:
    localizer = context.localizer
    if step.answer is None:
        return []
    if context.state.get_option(_REVEALED_STEP_KEY, "") == step.id:
        return [Note(format_content_text(localizer, step.answer[localizer.language]), "good")]

    def reveal_answer(state: State) -> State:
        return state.with_option(_REVEALED_STEP_KEY, step.id)

    return [
        Note("", link_text=localizer.translate("classroom.show_answer"), on_click=reveal_answer)
    ]


def _build_step_text(context: ViewContext) -> list[Block]:
    localizer, step = context.localizer, load_steps()[get_step_index(context.state)]
    body: list[Block] = [
        Formula(paragraph["formula"])
        if "formula" in paragraph
        else Note(format_content_text(localizer, paragraph[localizer.language]))
        for paragraph in step.body
    ]
    return [
        *body,
        *_build_step_answer(context, step),
        *(_build_references(context) if is_last_step(context.state) else ()),
    ]


def _build_step_demo(context: ViewContext) -> list[Block]:
    return _DEMO_BUILDERS[load_steps()[get_step_index(context.state)].id](context)


LESSON_TEXT = View("lesson text", "classroom.lesson", _build_step_text, requires_dataset=False)
LESSON_DEMO = View("lesson live", "classroom.lesson", _build_step_demo, requires_dataset=False)
