"""Quizzes: navigation, attempts, feedback and scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evalgui.learn.exercises.generation import generate_exercises
from evalgui.learn.exercises.grading import Verdict, compute_verdict, grade_answers
from evalgui.learn.exercises.question import Question, format_correct_answers
from evalgui.learn.exercises.question_file import load_review_questions, parse_questions
from evalgui.learn.progress import (
    Attempt,
    StudentProgress,
    create_attempt_action,
    create_progress_action,
    get_student_progress,
)
from evalgui.text.localizer import LocalizedText, Localizer
from evalgui.views.core.blocks import Block, Note
from evalgui.views.core.state import Action, State

QuestionStatus = Literal["open", "first_try", "later", "wrong", "shown"]


@dataclass(frozen=True)
class Quiz:
    question_provider: Callable[[Localizer, StudentProgress], Sequence[Question]]
    index_field: str
    """The name of the `StudentProgress` field that holds the index of the current question."""

    def list_questions(self, state: State) -> Sequence[Question]:
        return self.question_provider(state.localizer, get_student_progress(state))

    def get_current_index(self, state: State) -> int:
        stored_index: int = getattr(get_student_progress(state), self.index_field)
        return stored_index % len(self.list_questions(state))

    def get_current_question(self, state: State) -> Question:
        return self.list_questions(state)[self.get_current_index(state)]

    def create_select_action(self, question_index: int) -> Action:
        return create_progress_action(**{self.index_field: question_index})

    def create_move_action(self, offset: int) -> Action:
        return lambda state: self.create_select_action(self.get_current_index(state) + offset)(
            state
        )

    def list_statuses(self, state: State) -> list[QuestionStatus]:
        progress = get_student_progress(state)
        return [
            compute_question_status(state.localizer, question, progress.get_attempt(question))
            for question in self.list_questions(state)
        ]

    def format_score(self, state: State) -> str:
        statuses = self.list_statuses(state)
        points = statuses.count("first_try")
        return state.localizer.translate("classroom.points", points=points, total=len(statuses))


def _list_exercises(localizer: Localizer, progress: StudentProgress) -> tuple[Question, ...]:
    return *parse_questions(localizer, progress.custom_questions_text), *generate_exercises(
        localizer, progress.seed
    )


REVIEW_QUIZ = Quiz(
    lambda localizer, progress: load_review_questions(localizer), "review_question_index"
)
EXERCISE_QUIZ = Quiz(_list_exercises, "exercise_index")


def is_correct(localizer: Localizer, question: Question, answers: tuple[str, ...]) -> bool:
    return bool(answers) and compute_verdict(localizer, question, answers) is Verdict.CORRECT


def compute_question_status(
    localizer: Localizer, question: Question, attempt: Attempt
) -> QuestionStatus:
    if is_correct(localizer, question, attempt.first_answers):
        return "first_try"
    if attempt.has_seen_solution:
        return "shown"
    if not attempt.first_answers:
        return "open"
    return "later" if is_correct(localizer, question, attempt.submitted_answers) else "wrong"


def create_draft_action(question: Question, answers: tuple[str, ...]) -> Action:
    return create_attempt_action(question, lambda attempt: replace(attempt, draft_answers=answers))


def create_submit_action(
    localizer: Localizer, question: Question, answers: tuple[str, ...]
) -> Action:
    def submit_answers(attempt: Attempt) -> Attempt:
        is_valid = compute_verdict(localizer, question, answers) is not Verdict.INVALID
        is_first = is_valid and not attempt.first_answers and not attempt.has_seen_solution
        first_answers = answers if is_first else attempt.first_answers
        return replace(
            attempt, draft_answers=answers, submitted_answers=answers, first_answers=first_answers
        )

    return create_attempt_action(question, submit_answers)


def create_show_solution_action(question: Question) -> Action:
    return create_attempt_action(question, lambda attempt: replace(attempt, has_seen_solution=True))


def build_feedback(localizer: Localizer, question: Question, attempt: Attempt) -> list[Block]:
    """Return the verdict on the last submission, and the solution if it is correct or requested."""
    blocks: list[Block] = []
    if is_correct(localizer, question, attempt.submitted_answers):
        blocks.append(Note(localizer.translate("classroom.right"), "good"))
    elif attempt.submitted_answers:
        blocks.append(
            Note(_format_error_feedback(localizer, question, attempt.submitted_answers), "warning")
        )
    if attempt.has_seen_solution or is_correct(localizer, question, attempt.submitted_answers):
        answer_note = Note(
            localizer.translate(
                "classroom.answer_is", answer=format_correct_answers(localizer, question)
            )
        )
        blocks += [
            Note(localizer.translate("classroom.solution"), "heading"),
            *question.solution,
            answer_note,
        ]
    return blocks


def _format_error_feedback(
    localizer: Localizer, question: Question, answers: tuple[str, ...]
) -> str:
    """Return the feedback on the parts that have the worst verdict.

    An invalid submission does not count as a try, so it must not reveal which other parts are
    correct.
    """
    grades = grade_answers(localizer, question, answers)
    worst_verdict = min(grade.verdict for grade in grades)
    lines = [localizer.translate("classroom.wrong")] if worst_verdict is Verdict.INCORRECT else []
    for part, grade in zip(question.parts, grades, strict=True):
        if grade.verdict is worst_verdict and len(grades) > 1:
            feedback = LocalizedText(grade.feedback or localizer.translate("classroom.part_wrong"))
            lines.append(
                localizer.translate("classroom.labelled", label=part.label, value=feedback)
            )
        elif grade.verdict is worst_verdict and grade.feedback:
            lines.append(LocalizedText(grade.feedback))
    return "\n".join(lines)
