import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgui.data.message import InputError
from evalgui.learn.exercises.grading import Verdict, grade_answers, parse_numeric_answer
from evalgui.learn.exercises.question import NumericPart, Question
from evalgui.text.localizer import Localizer


def grade_numeric_answer(answer_text, correct_value, **part_fields):
    return grade_answers(
        Localizer(),
        Question("", (NumericPart("", correct_value, **part_fields),), ()),
        [answer_text],
    )[0]


@pytest.mark.parametrize(
    "answer_text",
    [
        "0.75",
        "٠٫٧٥",
        "75%",
        "3/4",
        ".75",
        "0,75",
        "0,750",
        "٧٥٪",
        "%75",
        "٣/٤",
        " 75 % ",
        "3 ÷ 4",
        "۰٫۷۵",
        "٠،٧٥",
        "\u200f0.75",
        "1.5/2",
    ],
)
def test_number_formats_parse_to_same_value(answer_text):
    assert parse_numeric_answer(answer_text) == 0.75


@pytest.mark.parametrize(
    ("answer_text", "error_key"),
    [
        ("1,250", "ambiguous_comma"),
        ("3/0", "divides_by_zero"),
        *(
            (text, "not_a_number")
            for text in ("nan", "inf", "1e400", "1/2/3", "0.7.5", "%5%", "7 5")
        ),
    ],
)
def test_invalid_number_raises_specific_error(answer_text, error_key):
    with pytest.raises(InputError, match=error_key):
        parse_numeric_answer(answer_text)


@given(st.text(alphabet="0123456789٠١.,٫/%- e²"))
def test_grading_never_raises_on_arbitrary_text(answer_text):
    assert (
        grade_numeric_answer(answer_text, 0.123456789, tolerance=0).verdict is not Verdict.CORRECT
    )


@pytest.mark.parametrize(
    ("answer_text", "correct_value", "expected"),
    [
        ("0.67", 2 / 3, Verdict.CORRECT),
        ("66.7%", 2 / 3, Verdict.CORRECT),
        ("0.12", 0.125, Verdict.CORRECT),
        ("0.13", 0.125, Verdict.CORRECT),
        ("0.7", 2 / 3, Verdict.INCORRECT),
        ("0", 0.004, Verdict.INCORRECT),
        ("0.004", 0, Verdict.INCORRECT),
        ("67", 2 / 3, Verdict.INVALID),
        ("", 0, Verdict.INVALID),
    ],
)
def test_two_decimals_are_accepted_unless_value_is_near_zero(answer_text, correct_value, expected):
    assert grade_numeric_answer(answer_text, correct_value).verdict is expected


def test_truncated_decimal_gets_very_close_feedback():
    assert grade_numeric_answer("0.66", 2 / 3).feedback.startswith("Very close")


def test_missing_percent_sign_feedback_does_not_leak_correctness():
    assert grade_numeric_answer("75", 0.75) == grade_numeric_answer("40", 0.75)


def test_negative_numbers_and_integer_counts_are_graded():
    assert grade_numeric_answer("−0.25", -0.25, kind="number").verdict is Verdict.CORRECT
    assert grade_numeric_answer("١٢", 12, kind="count").verdict is Verdict.CORRECT
    assert grade_numeric_answer("12.001", 12, kind="count").verdict is Verdict.INVALID
