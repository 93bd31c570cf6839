from pathlib import Path

import pytest

from evalgui.data.message import InputError
from evalgui.data.resources import get_resource_path
from evalgui.learn.exercises.grading import Verdict, compute_verdict, grade_answers
from evalgui.learn.exercises.question_file import (
    load_review_questions,
    parse_questions,
    read_question_file,
)
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer

EN, AR = Localizer(), Localizer("ar")
ARABIC_EXAMPLE_TEXT = get_resource_path("learn", "example.ar.txt").read_text("utf-8")


def list_correct_answers(questions):
    return [
        getattr(q.parts[0], "value", getattr(q.parts[0], "correct_index", None)) for q in questions
    ]


def get_error_message(tmp_path, content):
    """Assert that reading `content` raises a translated `InputError`; return its English text."""
    path = tmp_path / "questions.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as exc_info:
        read_question_file(path)
    assert AR.translate(exc_info.value.message) != EN.translate(exc_info.value.message)
    return EN.translate(exc_info.value.message)


@pytest.mark.parametrize("localizer", [EN, AR])
def test_example_file_is_parsed_and_graded(localizer):
    questions = parse_questions(
        localizer,
        read_question_file(get_resource_path("learn", f"example.{localizer.language}.txt")),
    )
    assert list_correct_answers(questions) == [0.75, 1, 7.07]
    assert grade_answers(localizer, questions[0], ["25%"])[0].feedback
    assert compute_verdict(localizer, questions[2], ["7"]) is Verdict.CORRECT
    assert compute_verdict(localizer, questions[2], ["7.2"]) is Verdict.INCORRECT


@pytest.mark.parametrize("guide_name", ["teacher.md", "teacher.ar.md"])
def test_example_in_teacher_guide_is_parsed(guide_name):
    text = (Path(__file__).parents[2] / "docs" / guide_name).read_text("utf-8")
    assert list_correct_answers(parse_questions(EN, text.split("```")[1].removeprefix("text"))) == [
        0.75,
        1,
    ]


def test_review_answers_match_in_both_languages():
    assert (
        list_correct_answers(load_review_questions(EN))
        == list_correct_answers(load_review_questions(AR))
        == [0.99, 0, 1, 2, 1, 2]
    )


def test_parser_accepts_bom_crlf_and_keyword_variants(tmp_path):
    path = tmp_path / "q.txt"
    lines = (
        "\ufeffQuestion 1 : Given",
        "  TP: 3",
        "and one FP?",
        "",
        "\u200fالاجابة：٧٥٪ ",
        "الحلّ: a: b",
    )
    path.write_bytes("\r\n".join(lines).encode())
    (question,) = parse_questions(EN, read_question_file(path))
    assert question.text == "Given\nTP: 3\nand one FP?"
    assert list_correct_answers([question]) == [0.75]
    assert question.solution[0].text == "a: b"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((ARABIC_EXAMPLE_TEXT, name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1256")),
        ("سؤال: كم؟\nجواب: 1", "cp1256"),
        ("question: ما الاستدعاء؟\nanswer: 1", "cp1256"),
        ("question: Is the café’s R² “good”?\nanswer: 1", "cp1252"),
        ("question: Why?\nanswer: 1", "utf-16"),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_windows_encodings_are_detected(tmp_path, text, encoding):
    path = tmp_path / "q.txt"
    path.write_bytes(("\ufeff" * encoding.endswith("be") + text).encode(encoding))
    assert read_question_file(path) == text


def test_braces_and_markup_are_literal_text():
    (question,) = parse_questions(AR, "question: <b>{n}</b> $x$\nanswer: 1")
    assert strip_bidi_controls(question.text) == "<b>{n}</b> $x$"


def test_editing_question_changes_its_id():
    ids = {parse_questions(EN, f"question: x\nanswer: {value}")[0].id for value in (1, 2)}
    assert len(ids) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Homework\nquestion: x\nanswer: 1", "Line 1: The file must begin"),
        ("question: x\nanwser: 1", "Line 2: Start the line with"),
        ("question: x\nanswer: 1\nWhat next?", "Line 3: Start the line with"),
        ("# a\n\nquestion: x\nsolution: y", "Line 3: This question has no answer"),
        ("question: x\nchoice: a\nchoice: b", "Line 1: This question has no answer"),
        ("question: x\ncorrect: a", "Line 1: A question takes from two"),
        ("question: x\ncorrect: a\ncorrect: b", "Line 3: A question takes only one"),
        ("question: x\nchoice: a\nchoice: b\nanswer: b", "Line 4: This question has choices"),
        ("question: x\nanswer: recall", "Line 2: Write a number"),
        ("question: x\nanswer: 1,000", "Line 2: That comma"),
        ("question: x\nanswer: 1\nmistake: 2", "Line 3: Write the wrong number"),
        ("question:\nanswer: 1", "Line 1: Nothing follows"),
        ("# only a comment", "The file holds no question"),
        ("question: x\nanswer: 1\n" * 101, "A file can hold up to 100"),
        ("#" * 200_001, "A questions file can hold up to 200 kB"),
        (b"PK\3\4\x14\0\6\0\x08\0\0\0!\0\xdf\xa4word/document.xml", "questions.txt is not plain"),
        (b"", "The file holds no question"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_file_error_names_line_and_cause(tmp_path, text, expected):
    assert get_error_message(tmp_path, text).startswith(expected)


def test_missing_file_raises_input_error(tmp_path):
    with pytest.raises(InputError, match="file_unreadable"):
        read_question_file(tmp_path / "gone.txt")
