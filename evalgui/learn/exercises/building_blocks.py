"""Cells, tables, question parts and formulas that the question generators share."""

from collections.abc import Callable, Sequence

from numpy.random import RandomState

from evalgui.learn.contexts import compute_metric_value
from evalgui.learn.exercises.question import CommonMistake, NumericPart, Question
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Cell, Column, Row, Table
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.view import ViewContext

QuestionGenerator = Callable[[Localizer, RandomState], Question]


def create_number_cell(localizer: Localizer, value: float) -> Cell:
    return Cell(localizer.format_setting(value), float(value))


def create_class_cell(localizer: Localizer, class_code: int) -> Cell:
    sign = localizer.format_expression("+" if class_code else "−")
    return Cell(
        sign, float(class_code), tone="positive" if class_code else "negative", is_bold=True
    )


def build_case_table(
    localizer: Localizer, labeled_rows: Sequence[tuple[str, Sequence[Cell]]], header_key: str
) -> Table:
    """Return a table with one column per case. `labeled_rows` holds (catalog key, cells) pairs."""
    case_columns = (
        Column(localizer.format_count(case_index + 1))
        for case_index in range(len(labeled_rows[0][1]))
    )
    rows = tuple(
        Row((Cell(localizer.translate(label_key)), *row_cells))
        for label_key, row_cells in labeled_rows
    )
    return Table((Column(localizer.translate(header_key), "text"), *case_columns), rows)


def build_score_table(context: ViewContext) -> Table:
    localizer, dataset = context.localizer, context.evaluation.dataset
    labeled_rows = (
        ("classroom.actual", [create_class_cell(localizer, code) for code in dataset.truth]),
        (
            "classroom.score",
            [create_number_cell(localizer, score) for score in context.outcomes.scores],
        ),
    )
    return build_case_table(localizer, labeled_rows, "classroom.case")


def create_metric_question_part(
    context: ViewContext, metric_id: str, *mistakes: CommonMistake
) -> NumericPart:
    return NumericPart(
        format_metric_name(context.localizer, metric_id),
        compute_metric_value(context, metric_id),
        mistakes,
    )


def create_wrong_metric_mistake(context: ViewContext, metric_id: str) -> CommonMistake:
    """Return the mistake of computing `metric_id` instead of the requested metric."""
    feedback = context.localizer.translate(
        "exercises.slip_other_metric", metric=format_metric_name(context.localizer, metric_id)
    )
    return CommonMistake(compute_metric_value(context, metric_id), feedback)


def format_latex_result(value: float) -> str:
    """Return `value` rounded to 3 decimals, after an equals sign or, if inexact, an approx sign."""
    rounded = round(value, 3) + 0.0
    relation = "=" if abs(rounded - value) < 1e-12 else r"\approx"
    return f"{relation} {rounded:g}"


def format_latex_fraction(name: str, numerator: object, denominator: object, value: float) -> str:
    return rf"{name} = \frac{{{numerator}}}{{{denominator}}} {format_latex_result(value)}"
