"""The registry of question generators, and seeded generation of exercise sets."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from evalgui.learn.exercises import confusion_questions, interpretation_questions, ranking_questions
from evalgui.learn.exercises.building_blocks import QuestionGenerator
from evalgui.learn.exercises.question import SMALL_VALUE_LIMIT, NumericPart, Question
from evalgui.learn.simulation import create_rng
from evalgui.text.localizer import Localizer

QUESTION_GENERATORS: dict[str, QuestionGenerator] = {
    "fill_matrix": confusion_questions.generate_fill_matrix_question,
    "story_matrix": confusion_questions.generate_story_matrix_question,
    "precision": confusion_questions.generate_precision_question,
    "recall": confusion_questions.generate_recall_question,
    "specificity": confusion_questions.generate_specificity_question,
    "f1": confusion_questions.generate_f1_question,
    "balanced_accuracy": confusion_questions.generate_balanced_accuracy_question,
    "always_negative": confusion_questions.generate_always_negative_question,
    "apply_threshold": ranking_questions.generate_apply_threshold_question,
    "read_roc": ranking_questions.generate_read_roc_question,
    "auc_pairs": ranking_questions.generate_auc_pairs_question,
    "average_precision": ranking_questions.generate_average_precision_question,
    "base_rate": confusion_questions.generate_base_rate_question,
    "errors": interpretation_questions.generate_errors_question,
    "r2": interpretation_questions.generate_r2_question,
    "cost": confusion_questions.generate_cost_question,
    "pick_metric": interpretation_questions.generate_pick_metric_question,
    "judge_intervals": interpretation_questions.generate_judge_intervals_question,
}
"""The generator of each exercise kind, in display order."""
SCREEN_VERSION = 0
"""Printed versions start at 1, so the window never shows a worksheet's solutions."""
_MIN_ANSWER_DISTANCE = 0.0151


def _has_distinct_answers(part: NumericPart) -> bool:
    """Return whether the correct value and all mistakes of `part` differ at two decimals.

    A nonzero correct value below `SMALL_VALUE_LIMIT` fails, as does any pair with a NaN.
    """
    if 0 < abs(part.value) < SMALL_VALUE_LIMIT:
        return False
    values = part.value, *(mistake.value for mistake in part.mistakes)
    return all(
        abs(first - second) > _MIN_ANSWER_DISTANCE for first, second in combinations(values, 2)
    )


@lru_cache(maxsize=128)
def generate_exercise(
    localizer: Localizer, kind: str, seed: int, version: int = SCREEN_VERSION
) -> Question:
    """Return a question whose numbers depend on `kind`, `seed` and `version`, not the language."""
    rng = create_rng(zlib.crc32(kind.encode()), seed, version)
    while True:
        question = QUESTION_GENERATORS[kind](localizer, rng)
        if all(
            _has_distinct_answers(part) for part in question.parts if isinstance(part, NumericPart)
        ):
            return replace(
                question, id=f"{seed}:{kind}", title=format_exercise_title(localizer, kind)
            )


def format_exercise_title(localizer: Localizer, kind: str) -> str:
    return localizer.translate(f"exercises.{kind}_title")


def generate_exercises(
    localizer: Localizer,
    seed: int,
    kinds: Iterable[str] = QUESTION_GENERATORS,
    version: int = SCREEN_VERSION,
) -> tuple[Question, ...]:
    return tuple(generate_exercise(localizer, kind, seed, version) for kind in kinds)
