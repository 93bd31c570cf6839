"""Printable documents: a worksheet with its answer keys, and a student's score sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import starmap

from evalgui.learn.exercises.generation import QUESTION_GENERATORS, generate_exercises
from evalgui.learn.exercises.question import (
    ChoicePart,
    Question,
    format_answers,
    format_correct_answers,
    get_option_letter,
)
from evalgui.learn.exercises.question_file import parse_questions
from evalgui.learn.lesson import count_completed_steps, load_steps
from evalgui.learn.progress import get_student_progress
from evalgui.learn.quiz import EXERCISE_QUIZ, REVIEW_QUIZ, Quiz
from evalgui.report.document import AnswerSpace, Document, DocumentBlock, KeyValueList, Section
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import LocalizedText, Localizer
from evalgui.views.core.blocks import Block, Cell, Column, Note, Row, Table
from evalgui.views.core.chart import Matrix
from evalgui.views.core.state import State

MAX_VERSIONS = 8
_MAX_TABLE_ROW_CHARACTERS = 32
_MAX_QUESTIONS_WITH_ANSWER_SPACE = 10
"""Up to this count, the questions and their answer spaces fit on one sheet."""
_MAX_KEEP_TOGETHER_CHARACTERS = 600
_ANSWER_PLACEHOLDER = LocalizedText("." * 12)


@dataclass(frozen=True)
class WorksheetOptions:
    seed: int
    version_count: int = 2
    kinds: tuple[str, ...] = tuple(QUESTION_GENERATORS)
    custom_questions_text: str = ""

    def list_questions(self, localizer: Localizer, version: int) -> tuple[Question, ...]:
        generated = generate_exercises(localizer, self.seed, self.kinds, version)
        return *generated, *parse_questions(localizer, self.custom_questions_text)


def _format_question_heading(localizer: Localizer, index: int, version: int) -> str:
    """Include `version`, so that a separated page can be matched to its answer key."""
    return localizer.translate("classroom.question_number", number=index + 1, version=version)


def _convert_matrix_to_table(localizer: Localizer, matrix: Matrix) -> Table:
    """Return `matrix` as a table, which is half as tall and has no shading to spoil photocopies."""

    def build_row(index: int, name: str) -> Row:
        count_cells = (
            Cell(localizer.format_expression(tag, " = ", localizer.format_count(count)))
            for tag, count in zip(matrix.tags[index], matrix.values[index], strict=True)
        )
        return Row((Cell(localizer.translate("classroom.actual_label", label=name)), *count_cells))

    class_columns = (
        Column(localizer.translate("classroom.predicted_label", label=name))
        for name in matrix.class_names
    )
    return Table(
        (Column("", "text"), *class_columns),
        tuple(starmap(build_row, enumerate(matrix.class_names))),
    )


def _slice_case_table(table: Table, column_slice: slice) -> Table:
    """Return the label column and the columns in `column_slice`, in the default text color."""
    rows = tuple(
        Row((row.cells[0], *(replace(cell, tone="text") for cell in row.cells[column_slice])))
        for row in table.rows
    )
    return Table((table.columns[0], *table.columns[column_slice]), rows)


def _fit_to_page_column(localizer: Localizer, data_block: Block) -> list[Block]:
    """Return `data_block` in printable form. A table that is too wide is split in two."""
    if isinstance(data_block, Matrix):
        return [_convert_matrix_to_table(localizer, data_block)]
    if not isinstance(data_block, Table):
        return [data_block]
    character_count = sum(
        len(strip_bidi_controls(cell.text)) for cell in data_block.rows[-1].cells[1:]
    )
    if character_count <= _MAX_TABLE_ROW_CHARACTERS:
        return [_slice_case_table(data_block, slice(1, None))]
    split_index = len(data_block.columns) // 2 + 1
    return [
        _slice_case_table(data_block, slice(1, split_index)),
        _slice_case_table(data_block, slice(split_index, None)),
    ]


def _build_question_content(
    localizer: Localizer, question: Question, *answer_spaces: AnswerSpace
) -> tuple[DocumentBlock, ...]:
    first_part = question.parts[0]
    data_blocks = [
        block
        for data_block in question.data_blocks
        for block in _fit_to_page_column(localizer, data_block)
    ]
    if isinstance(first_part, ChoicePart):
        options = (
            f"({get_option_letter(localizer, index)}) {text}"
            for index, text in enumerate(first_part.options)
        )
        return Note(question.text), *data_blocks, Note("\n".join(options))
    answer_fields = (
        localizer.translate("classroom.labelled", label=part.label, value=_ANSWER_PLACEHOLDER)
        for part in question.parts
    )
    # A line may break between two answers, but not between a label and its placeholder.
    line = "\u2003".join(answer_field.replace(" ", "\u00a0") for answer_field in answer_fields)
    return Note(question.text), *data_blocks, *answer_spaces, Note(line)


def _build_question_section(
    title: str, parts: tuple[DocumentBlock, ...], *, small: bool = False
) -> Section:
    """Return a section that is kept together unless it is so long that it could be clipped."""
    text = "".join(part.text for part in parts if isinstance(part, Note))
    is_short = len(text) + 20 * text.count("\n") <= _MAX_KEEP_TOGETHER_CHARACTERS
    return Section(title, parts, keep_together=is_short, is_small=small, is_narrow=True)


def _build_version_sections(
    localizer: Localizer, questions: Sequence[Question], version: int
) -> list[Section]:
    header_notes = (
        Note(
            localizer.translate(
                "classroom.name_and_date", gap=LocalizedText(2 * _ANSWER_PLACEHOLDER)
            )
        ),
        Note(localizer.translate("classroom.rounding"), "muted"),
    )
    answer_spaces = [AnswerSpace(3)] if len(questions) <= _MAX_QUESTIONS_WITH_ANSWER_SPACE else []
    return [
        Section(
            localizer.translate("classroom.version", version=version),
            header_notes,
            starts_new_page=version > 1,
        ),
        *(
            _build_question_section(
                _format_question_heading(localizer, index, version),
                _build_question_content(localizer, question, *answer_spaces),
            )
            for index, question in enumerate(questions)
        ),
    ]


def _build_answer_key(
    localizer: Localizer, questions: Sequence[Question], version: int, seed: int
) -> list[Section]:
    """Return a summary of the answers, followed by the solutions."""
    answers = (
        (localizer.format_count(number), format_correct_answers(localizer, question))
        for number, question in enumerate(questions, 1)
    )
    # Only the answer key shows the seed, with which anyone could regenerate the key.
    seed_note = Note(localizer.translate("classroom.key_seed", seed=seed), "muted")
    return [
        Section(
            localizer.translate("classroom.key", version=version),
            (seed_note,),
            starts_new_page=True,
        ),
        Section("", (KeyValueList(tuple(answers)),), is_small=True, is_narrow=True),
        *(
            _build_question_section(
                _format_question_heading(localizer, index, version), question.solution, small=True
            )
            for index, question in enumerate(questions)
            if question.solution
        ),
    ]


def build_worksheet(localizer: Localizer, options: WorksheetOptions) -> Document:
    """Return all versions, then all answer keys. Each starts a page, for separate handouts."""
    questions_by_version = {
        version: options.list_questions(localizer, version)
        for version in range(1, options.version_count + 1)
    }
    sections = [
        *(
            section
            for version, questions in questions_by_version.items()
            for section in _build_version_sections(localizer, questions, version)
        ),
        *(
            section
            for version, questions in questions_by_version.items()
            for section in _build_answer_key(localizer, questions, version, options.seed)
        ),
    ]
    return Document(localizer.translate("classroom.worksheet_title"), localizer, tuple(sections))


def _build_results_table(state: State, quiz: Quiz) -> Table:
    """Return the student's answers without the correct ones: classmates have the same questions."""
    localizer, progress = state.localizer, get_student_progress(state)

    def format_first_answers(question: Question) -> str:
        answers = progress.get_attempt(question).first_answers
        answer_texts = [
            get_option_letter(localizer, int(answer))
            if isinstance(part, ChoicePart)
            else localizer.format_expression(answer)
            for part, answer in zip(question.parts, answers, strict=False)
        ]
        return format_answers(localizer, question, answer_texts) if answer_texts else ""

    rows = tuple(
        Row(
            (
                Cell(localizer.format_count(index + 1)),
                Cell(question.title),
                Cell(format_first_answers(question)),
                Cell(
                    localizer.translate(f"classroom.standing_{status}"),
                    is_bold=status == "first_try",
                ),
            )
        )
        for index, (question, status) in enumerate(
            zip(quiz.list_questions(state), quiz.list_statuses(state), strict=True)
        )
    )
    header_keys = "classroom.question", "classroom.first_try", "classroom.result"
    return Table(
        (
            Column("#", "text"),
            *(Column(localizer.translate(header_key), "text") for header_key in header_keys),
        ),
        rows,
    )


def build_score_sheet(state: State, today: date) -> Document:
    localizer, progress = state.localizer, get_student_progress(state)
    completed_steps_text = localizer.translate(
        "classroom.points", points=count_completed_steps(state), total=len(load_steps())
    )
    facts = (
        (localizer.translate("classroom.student"), localizer.format_label(progress.student_name)),
        (localizer.translate("classroom.date"), localizer.format_digits(today.isoformat())),
        (localizer.translate("classroom.seed"), localizer.format_digits(str(progress.seed))),
        (localizer.translate("classroom.steps_done"), completed_steps_text),
        (localizer.translate("classroom.review"), REVIEW_QUIZ.format_score(state)),
        (localizer.translate("classroom.exercises"), EXERCISE_QUIZ.format_score(state)),
    )
    summary = KeyValueList(facts), Note(localizer.translate("classroom.scoring"), "muted")
    sections = (
        Section(localizer.translate("classroom.your_score"), summary),
        Section(
            localizer.translate("classroom.exercises"),
            (_build_results_table(state, EXERCISE_QUIZ),),
        ),
        Section(
            localizer.translate("classroom.review"),
            (_build_results_table(state, REVIEW_QUIZ),),
            keep_together=True,
        ),
    )
    return Document(localizer.translate("classroom.score_sheet_title"), localizer, sections)
