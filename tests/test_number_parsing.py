"""Every place where a user types a number reads it in the same way."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgui.analysis.fitting.threshold_rules import parse_threshold_rule
from evalgui.data.message import InputError
from evalgui.learn.exercises.grading import parse_numeric_answer
from evalgui.options.definitions import parse_settings
from evalgui.text.number_parsing import AmbiguousNumberError, parse_typed_number

PARSERS = {
    "option": lambda text: parse_settings({"cost_fn": text}).cost_fn,
    "threshold": lambda text: parse_threshold_rule(text).value,
    "answer": parse_numeric_answer,
}
parametrize_parsers = pytest.mark.parametrize("parse", PARSERS.values(), ids=PARSERS)


@parametrize_parsers
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, 0.125) for text in ("0.125", "0,125", "٠٫١٢٥", "۰،۱۲۵", ".125", "12.5%", "٪١٢٫٥")),
        *((text, 1000) for text in ("1000", "١٬٠٠٠", "1,000.0", "1e3", "\u2066١٠٠٠\u2069")),
        ("1,234,567", 1234567),
        ("1234,567", 1234.567),
        ("1.000", 1),
    ],
)
def test_number_has_same_value_everywhere(parse, text, expected):
    assert parse(text) == expected


@parametrize_parsers
@pytest.mark.parametrize(
    "text", ["1,000", "١,٠٠٠", "١،٠٠٠", "۱,۰۰۰", "+12,500", "\u20661,000\u2069", "1,000%"]
)
def test_ambiguous_comma_is_rejected_everywhere(parse, text):
    with pytest.raises(InputError, match="ambiguous"):
        parse(text)


@parametrize_parsers
@pytest.mark.parametrize(
    "text", ["", "%", ",", "nan", "inf", "1e999", "1,2,3", "1.2,5", "%5%", "5x"]
)
def test_invalid_number_is_rejected_everywhere(parse, text):
    with pytest.raises(InputError):
        parse(text)


@pytest.mark.parametrize("text", ["2000", "2,000", "2.000", "٢،٠٠٠", "2 000", "٢٬٠٠٠"])
def test_separator_in_integer_groups_thousands(text):
    assert parse_settings({"replicates": text}).intervals.replicates == 2000
    assert parse_threshold_rule(f"top={text}").value == 2000


@pytest.mark.parametrize("text", ["recall>=1,000", "f1,500"])
def test_ambiguous_comma_in_rule_is_rejected(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_threshold_rule(text)


@pytest.mark.parametrize("text", ["top=10%", "f200%", "top=2.5"])
def test_percentage_or_fraction_is_rejected_where_it_has_no_meaning(text):
    with pytest.raises(InputError):
        parse_threshold_rule(text)


@pytest.mark.parametrize("text", ["1/4%", "%1/4", "١ ÷ ٤ ٪"])
def test_percent_sign_applies_to_whole_fraction(text):
    assert parse_numeric_answer(text) == 0.0025


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_float_repr_round_trips(number):
    assert parse_typed_number(repr(number)) == number


@given(st.integers(1000, 10**12))
def test_grouped_digits_are_never_misread(number):
    try:
        assert parse_typed_number(f"{number:,}") == number
    except AmbiguousNumberError:
        assert number < 10**6
