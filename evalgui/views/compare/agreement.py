"""The view that counts the cases on which two models agree and disagree."""

from evalgui.analysis.comparison.agreement import compute_agreement_table, count_error_wins
from evalgui.analysis.comparison.model_ranking import rank_models
from evalgui.data.arrays import Floats
from evalgui.views.compare.common import has_multiple_models
from evalgui.views.core.blocks import Block, Cell, Choice, Column, Controls, Note, Row, Table
from evalgui.views.core.cells import build_pending_note, create_count_cell
from evalgui.views.core.state import create_option_setter
from evalgui.views.core.view import View, ViewContext


def _get_model_pair(context: ViewContext) -> tuple[int, int]:
    """Return the indexes of the two selected models, by default the two best-ranked ones."""
    order = rank_models(context.evaluation, context.evaluation.primary_metric).model_order
    first_index = context.state.get_option("agreement first", order[0])
    second_index = context.state.get_option("agreement second", first_index)
    return first_index, next(
        model_index for model_index in (second_index, *order) if model_index != first_index
    )


def _build_pair_controls(context: ViewContext, first_index: int, second_index: int) -> Controls:
    localizer = context.localizer
    model_options = [
        (model_index, context.format_model_name(model_index))
        for model_index in context.evaluation.model_indexes
    ]
    second_options = tuple(option for option in model_options if option[0] != first_index)
    return Controls(
        (
            Choice(
                localizer.translate("compare.model"),
                tuple(model_options),
                first_index,
                create_option_setter("agreement first"),
            ),
            Choice(
                localizer.translate("compare.against"),
                second_options,
                second_index,
                create_option_setter("agreement second"),
            ),
        )
    )


def _build_correctness_blocks(
    context: ViewContext, name_a: str, name_b: str, joint_counts: Floats
) -> list[Block]:
    """Build the 2x2 table of correct and incorrect predictions, and its summary.

    `joint_counts` has model A in its rows and model B in its columns, with correct first.
    """
    localizer, label_keys = context.localizer, ("compare.is_right", "compare.is_wrong")
    columns = (
        Column("", "text"),
        *(Column(localizer.translate(key, model=name_b)) for key in label_keys),
    )

    def build_cell(row_index: int, column_index: int) -> Cell:
        count = float(joint_counts[row_index, column_index])
        return Cell(
            localizer.format_count(count),
            count,
            localizer.format_percent(count / joint_counts.sum()),
            is_bold=row_index != column_index,
        )

    rows = (
        Row(
            (
                Cell(localizer.translate(key, model=name_a)),
                build_cell(row_index, 0),
                build_cell(row_index, 1),
            )
        )
        for row_index, key in enumerate(label_keys)
    )
    only_a_correct, only_b_correct = float(joint_counts[0, 1]), float(joint_counts[1, 0])
    summary = localizer.translate(
        "compare.disagree",
        share=(only_a_correct + only_b_correct) / joint_counts.sum(),
        a=name_a,
        b=name_b,
        only_a=localizer.format_count(only_a_correct),
        only_b=localizer.format_count(only_b_correct),
    )
    return [Table(columns, tuple(rows)), Note(summary, "muted")]


def _build_error_win_blocks(
    context: ViewContext, name_a: str, name_b: str, win_counts: Floats
) -> list[Block]:
    """Build the regression table from `win_counts`: A has the smaller error, ties, B has."""
    localizer = context.localizer
    labels = (
        localizer.translate("compare.closer", model=name_a),
        localizer.translate("compare.as_close"),
        localizer.translate("compare.closer", model=name_b),
    )
    proportions = (win_counts / win_counts.sum()).tolist()
    rows = (
        Row(
            (
                Cell(label),
                create_count_cell(localizer, count),
                Cell(localizer.format_percent(proportion), proportion),
            )
        )
        for label, count, proportion in zip(labels, win_counts.tolist(), proportions, strict=True)
    )
    columns = (
        Column("", "text"),
        Column(localizer.translate("evaluate.cases")),
        Column(localizer.translate("evaluate.share")),
    )
    return [Table(columns, tuple(rows))]


def _build_agreement_view(context: ViewContext) -> list[Block]:
    evaluation, pair = context.evaluation, _get_model_pair(context)
    inputs_a, inputs_b = (
        (evaluation.get_outcomes(model_index), evaluation.get_threshold(model_index))
        for model_index in pair
    )
    is_regression = evaluation.task.has_residuals
    counts = evaluation.compute_or_defer(
        evaluation.dataset.cache,
        ("agreement", pair, inputs_a[1], inputs_b[1], evaluation.class_codes[:1]),
        lambda: (
            count_error_wins(inputs_a[0], inputs_b[0])
            if is_regression
            else compute_agreement_table(inputs_a, inputs_b)
        ),
    )
    blocks: list[Block] = (
        [_build_pair_controls(context, *pair)] if len(evaluation.model_indexes) > 2 else []
    )
    if counts is None:
        return [*blocks, build_pending_note(context)]
    build_blocks = _build_error_win_blocks if is_regression else _build_correctness_blocks
    return blocks + build_blocks(
        context, context.format_model_name(pair[0]), context.format_model_name(pair[1]), counts
    )


AGREEMENT_VIEW = View(
    "agreement", "compare.agreement", _build_agreement_view, has_multiple_models, is_per_model=False
)
