"""Parses the numbers that a user types, in options, rules, input fields and answers."""

import math
import re
from decimal import Decimal

from evalgui.text.bidi import strip_bidi_controls

_SIGN_TRANSLATION = str.maketrans("٫،−٪", ".,-%", "٬")
# With an Arabic keyboard, the percent sign often comes first.
_NUMBER_PATTERN = re.compile(r"(%?)\s*([-+]?)\s*([0-9.,][0-9., ]*?)(e[-+]?[0-9]{1,3})?\s*(%?)")
_COMMA_GROUPED_PATTERN = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
_GROUPED_INTEGER_PATTERN = re.compile(r"[1-9][0-9]{0,2}([., ][0-9]{3})+")
_DECIMAL_PATTERN = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")


class AmbiguousNumberError(ValueError):
    """The comma of a number such as "1,000" can be a thousands or a decimal separator."""


def to_ascii_number(text: str) -> str:
    """Return `text` with ASCII digits and signs, and with each comma as a point."""
    return _to_ascii(text).replace(",", ".")


def parse_typed_number(text: str, *, is_integer: bool = False, allow_percent: bool = True) -> float:
    """Return the finite number or percentage in `text`, in the digits of any script.

    A comma is a decimal separator unless it groups thousands unambiguously ("1,000.5"). With
    `is_integer`, a comma, point or space before each three digits groups thousands. Raise
    `AmbiguousNumberError` for "1,000" otherwise, and `ValueError` for any invalid text, which
    includes a percentage unless `allow_percent` is True.
    """
    match = _NUMBER_PATTERN.fullmatch(_to_ascii(text).lower())
    if not match or (match[1] and match[5]):
        raise ValueError(f"text is not a number: {text!r}")
    leading_percent, sign, digits, exponent, trailing_percent = match.groups("")
    is_percentage = bool(leading_percent or trailing_percent)
    if is_percentage and not allow_percent:
        raise ValueError(f"text must not be a percentage: {text!r}")
    number = Decimal(sign + _normalize_separators(digits, is_integer) + exponent)
    value = float(number / 100 if is_percentage else number)
    if not math.isfinite(value) or (is_integer and not value.is_integer()):
        raise ValueError(f"text is not a finite {'integer' if is_integer else 'number'}: {text!r}")
    return value


def _to_ascii(text: str) -> str:
    text = strip_bidi_controls(text).translate(_SIGN_TRANSLATION).strip()
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _normalize_separators(digits: str, is_integer: bool) -> str:
    """Return `digits` without thousands separators and with a point as decimal separator."""
    if is_integer and _GROUPED_INTEGER_PATTERN.fullmatch(digits):
        return re.sub("[., ]", "", digits)
    if _COMMA_GROUPED_PATTERN.fullmatch(digits):
        if digits.count(",") == 1 and "." not in digits:
            raise AmbiguousNumberError(f"the comma is ambiguous: {digits!r}")
        return digits.replace(",", "")
    normalized = digits.replace(",", ".")
    if not _DECIMAL_PATTERN.fullmatch(normalized):
        raise ValueError(f"the separators are invalid: {digits!r}")
    return normalized
