"""Arithmetic expressions that render as LaTeX and evaluate with their rounded operands."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import SupportsFloat

from evalgui.text.localizer import Localizer

_SUM_PRECEDENCE, _PRODUCT_PRECEDENCE, _ATOM_PRECEDENCE = range(3)
_MAX_DIGITS = 15


@dataclass(frozen=True)
class Expression:
    render: Callable[[int], tuple[str, float]]
    """Returns the LaTeX and the value, with literals rounded to the given significant digits."""
    precedence: int = _ATOM_PRECEDENCE

    @property
    def value(self) -> float:
        return self.render(_MAX_DIGITS)[1]

    def __add__(self, other: "Expression") -> "Expression":
        return _apply_operator("{} + {}", operator.add, _SUM_PRECEDENCE, self, other)

    def __sub__(self, other: "Expression") -> "Expression":
        return _apply_operator(
            "{} - {}",
            operator.sub,
            _SUM_PRECEDENCE,
            self,
            other.with_min_precedence(_PRODUCT_PRECEDENCE),
        )

    def __mul__(self, other: "Expression") -> "Expression":
        factors = (
            self.with_min_precedence(_PRODUCT_PRECEDENCE),
            other.with_min_precedence(_PRODUCT_PRECEDENCE),
        )
        return _apply_operator(r"{} \cdot {}", operator.mul, _PRODUCT_PRECEDENCE, *factors)

    def __truediv__(self, other: "Expression") -> "Expression":
        return _apply_operator(r"\frac{{{}}}{{{}}}", _divide_or_nan, _ATOM_PRECEDENCE, self, other)

    def divide_inline(self, other: "Expression") -> "Expression":
        """Return `self / other` rendered with a slash, for use inside a fraction."""
        return _apply_operator(
            "{} / {}",
            _divide_or_nan,
            _PRODUCT_PRECEDENCE,
            self.with_min_precedence(_ATOM_PRECEDENCE),
            other.with_min_precedence(_ATOM_PRECEDENCE),
        )

    def to_square(self) -> "Expression":
        return _apply_operator(
            "{}^2",
            lambda value: value * value,
            _ATOM_PRECEDENCE,
            self.with_min_precedence(_ATOM_PRECEDENCE),
        )

    def to_square_root(self) -> "Expression":
        return _apply_operator(
            r"\sqrt{{{}}}", lambda value: math.sqrt(max(value, 0)), _ATOM_PRECEDENCE, self
        )

    def with_min_precedence(self, precedence: int) -> "Expression":
        """Return this expression, in parentheses if its precedence is below `precedence`."""
        if self.precedence >= precedence:
            return self
        return _apply_operator(r"\left({}\right)", float, _ATOM_PRECEDENCE, self)


def _divide_or_nan(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def _apply_operator(
    template: str, compute: Callable[..., float], precedence: int, *operands: Expression
) -> Expression:
    def render(digits: int) -> tuple[str, float]:
        texts, values = zip(*(operand.render(digits) for operand in operands), strict=True)
        return template.format(*texts), compute(*values)

    return Expression(render, precedence)


def _to_latex_number(number_text: str) -> str:
    mantissa, _, exponent = number_text.replace(",", "").replace("−", "-").partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def to_literal(number: SupportsFloat) -> Expression:
    """Return a numeric literal. Below 1e12, integer digits are not rounded, so counts are exact."""
    value = float(number) + 0.0
    integer_digits = len(f"{abs(value):.0f}") if abs(value) < 1e12 else 0

    def render(digits: int) -> tuple[str, float]:
        text = f"{value:.{max(digits, integer_digits)}g}"
        return _to_latex_number(text), float(text)

    return Expression(
        render,
        _SUM_PRECEDENCE
        if value < 0 or "e" in f"{value:.{integer_digits or 3}g}"
        else _ATOM_PRECEDENCE,
    )


def sum_expressions(expressions: Iterable[Expression]) -> Expression:
    return reduce(operator.add, expressions)


def format_result(value: float, decimals: int) -> str:
    """Return `value` as LaTeX, rounded as in the tables."""
    latex = _to_latex_number(Localizer(decimals=decimals).format_number(value))
    # Braces prevent LaTeX from spacing the minus sign as a binary operator.
    return f"{{{latex}}}" if value < 0 else latex


def render_matching_result(expression: Expression, value: float, decimals: int) -> str:
    """Return `expression` as LaTeX, with the fewest digits (at least 3) that reproduce `value`.

    Evaluating the rendered literals and rounding to `decimals` gives the displayed result.
    """
    expected = format_result(value, decimals)
    for digits in range(3, _MAX_DIGITS):
        latex, result = expression.render(digits)
        if math.isfinite(result) and format_result(result, decimals) == expected:
            return latex
    return expression.render(_MAX_DIGITS)[0]
