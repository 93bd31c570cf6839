"""Generators of questions about the confusion matrix and its metrics."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from evalgui.learn.charts import build_metric_formula, build_static_matrix
from evalgui.learn.contexts import (
    compute_confusion_cells,
    compute_metric_value,
    create_simulation_context,
)
from evalgui.learn.exercises.building_blocks import (
    QuestionGenerator,
    build_case_table,
    create_class_cell,
    create_metric_question_part,
    create_wrong_metric_mistake,
    format_latex_fraction,
)
from evalgui.learn.exercises.question import CommonMistake, NumericPart, Question
from evalgui.learn.simulation import create_count_dataset, create_label_dataset
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Formula, Note
from evalgui.views.core.cells import format_metric_name
from evalgui.views.core.view import ViewContext

_CELL_NAMES = ("TP", "FN", "FP", "TN")
_MATRIX_HEIGHT_PX = 165


def _generate_matrix_context(localizer: Localizer, rng: RandomState) -> ViewContext:
    return create_simulation_context(
        create_count_dataset(localizer, *rng.randint((12, 3, 3, 30), (60, 30, 40, 120))), localizer
    )


def _create_cell_question_parts(context: ViewContext) -> list[NumericPart]:
    tp, fn, fp, tn = compute_confusion_cells(context)
    swap_feedback = context.localizer.translate("exercises.slip_swapped")
    mistakes = (), (CommonMistake(fp, swap_feedback),), (CommonMistake(fn, swap_feedback),), ()
    return [
        NumericPart(*arguments, "count")
        for arguments in zip(_CELL_NAMES, (tp, fn, fp, tn), mistakes, strict=True)
    ]


def generate_fill_matrix_question(localizer: Localizer, rng: RandomState) -> Question:
    cell_indexes = rng.permutation(np.append(np.arange(4), rng.randint(4, size=8)))
    truth, predicted = 1 - cell_indexes // 2, 1 - cell_indexes % 2
    context = create_simulation_context(
        create_label_dataset(localizer, truth, predicted), localizer
    )
    labeled_rows = (
        ("classroom.actual", [create_class_cell(localizer, code) for code in truth]),
        ("classroom.predicted", [create_class_cell(localizer, code) for code in predicted]),
    )
    solution_lines = (
        localizer.translate(
            "exercises.cell_cases",
            cell=name,
            cases=list(np.flatnonzero(cell_indexes == cell_index) + 1),
        )
        for cell_index, name in enumerate(_CELL_NAMES)
    )
    return Question(
        localizer.translate("exercises.fill_matrix_ask"),
        tuple(_create_cell_question_parts(context)),
        (Note("\n".join(solution_lines)),),
        (build_case_table(localizer, labeled_rows, "classroom.case"),),
    )


def generate_story_matrix_question(localizer: Localizer, rng: RandomState) -> Question:
    context = _generate_matrix_context(localizer, rng)
    tp, fn, fp, tn = compute_confusion_cells(context)
    total = tp + fn + fp + tn
    _, fn_part, fp_part, tn_part = _create_cell_question_parts(context)
    tn_part = replace(
        tn_part,
        mistakes=(CommonMistake(fp + tn, localizer.translate("exercises.slip_all_negatives")),),
    )
    return Question(
        localizer.translate(
            "exercises.story_matrix_ask", total=total, actual=tp + fn, flagged=tp + fp, tp=tp
        ),
        (fn_part, fp_part, tn_part),
        (
            Note(localizer.translate("exercises.story_matrix_how")),
            Formula(rf"FN = {tp + fn} - {tp} = {fn} \qquad FP = {tp + fp} - {tp} = {fp}"),
            Formula(f"TN = {total} - {tp} - {fn} - {fp} = {tn}"),
        ),
    )


def _create_matrix_question(
    context: ViewContext, metric_id: str, *mistakes: CommonMistake
) -> Question:
    localizer = context.localizer
    return Question(
        localizer.translate(f"exercises.{metric_id}_ask"),
        (create_metric_question_part(context, metric_id, *mistakes),),
        (
            Note(localizer.translate(f"exercises.{metric_id}_how")),
            build_metric_formula(context, metric_id),
        ),
        (replace(build_static_matrix(context), min_height=_MATRIX_HEIGHT_PX),),
    )


def _define_proportion_generator(metric_id: str, *confusable_ids: str) -> QuestionGenerator:
    def generate_question(localizer: Localizer, rng: RandomState) -> Question:
        context = _generate_matrix_context(localizer, rng)
        complement_mistake = CommonMistake(
            1 - compute_metric_value(context, metric_id),
            localizer.translate("exercises.slip_complement"),
        )
        metric_mistakes = (
            create_wrong_metric_mistake(context, other_id) for other_id in confusable_ids
        )
        return _create_matrix_question(context, metric_id, *metric_mistakes, complement_mistake)

    return generate_question


generate_precision_question = _define_proportion_generator("precision", "recall", "accuracy")
generate_recall_question = _define_proportion_generator("recall", "precision", "specificity")
generate_specificity_question = _define_proportion_generator("specificity", "npv", "recall")


def generate_f1_question(localizer: Localizer, rng: RandomState) -> Question:
    context = _generate_matrix_context(localizer, rng)
    arithmetic_mean = (
        compute_metric_value(context, "precision") + compute_metric_value(context, "recall")
    ) / 2
    return _create_matrix_question(
        context,
        "f1",
        CommonMistake(arithmetic_mean, localizer.translate("exercises.slip_plain_mean")),
        CommonMistake(
            compute_metric_value(context, "f1") / 2, localizer.translate("exercises.slip_no_two")
        ),
        create_wrong_metric_mistake(context, "accuracy"),
    )


def generate_balanced_accuracy_question(localizer: Localizer, rng: RandomState) -> Question:
    context = _generate_matrix_context(localizer, rng)
    metric_mistakes = (
        create_wrong_metric_mistake(context, other_id) for other_id in ("accuracy", "recall")
    )
    question = _create_matrix_question(context, "balanced_accuracy", *metric_mistakes)
    explanation, mean_formula = question.solution
    term_formulas = (
        build_metric_formula(context, "recall"),
        build_metric_formula(context, "specificity"),
    )
    return replace(question, solution=(explanation, *term_formulas, mean_formula))


def generate_always_negative_question(localizer: Localizer, rng: RandomState) -> Question:
    total = int(rng.choice((200, 400, 500, 800)))
    positive_count = total * rng.randint(2, 10) // 100
    context = create_simulation_context(
        create_count_dataset(localizer, 0, positive_count, 0, total - positive_count), localizer
    )
    complement_mistake = CommonMistake(
        positive_count / total, localizer.translate("exercises.slip_complement")
    )
    metric_ids = "accuracy", "recall", "balanced_accuracy"
    mistakes = (
        complement_mistake,
        create_wrong_metric_mistake(context, "specificity"),
        create_wrong_metric_mistake(context, "accuracy"),
    )
    return Question(
        localizer.translate("exercises.always_negative_ask", total=total, actual=positive_count),
        tuple(
            create_metric_question_part(context, *pair)
            for pair in zip(metric_ids, mistakes, strict=True)
        ),
        (
            Note(localizer.translate("exercises.always_negative_how")),
            *(build_metric_formula(context, metric_id) for metric_id in metric_ids),
        ),
    )


def generate_base_rate_question(localizer: Localizer, rng: RandomState) -> Question:
    total = 10_000
    prevalence_percent, recall_percent, specificity_percent = (
        int(rng.choice(percents)) for percents in ((1, 2, 4, 5), (70, 80, 90), (85, 90, 95))
    )
    positive_count = total * prevalence_percent // 100
    tp = positive_count * recall_percent // 100
    tn = (total - positive_count) * specificity_percent // 100
    fp = total - positive_count - tn
    context = create_simulation_context(
        create_count_dataset(localizer, tp, positive_count - tp, fp, tn), localizer
    )
    base_rate_mistake = CommonMistake(
        recall_percent / (recall_percent + 100 - specificity_percent),
        localizer.translate("exercises.slip_no_prevalence"),
    )
    rates = {
        "prevalence": prevalence_percent / 100,
        "recall": recall_percent / 100,
        "specificity": specificity_percent / 100,
    }
    return Question(
        localizer.translate("exercises.base_rate_ask", **rates),
        (
            create_metric_question_part(
                context,
                "precision",
                create_wrong_metric_mistake(context, "recall"),
                base_rate_mistake,
            ),
        ),
        (
            Note(
                localizer.translate(
                    "exercises.base_rate_how", total=total, actual=positive_count, tp=tp, fp=fp
                )
            ),
            build_metric_formula(context, "precision"),
        ),
    )


def generate_cost_question(localizer: Localizer, rng: RandomState) -> Question:
    context = _generate_matrix_context(localizer, rng)
    tp, fn, fp, tn = compute_confusion_cells(context)
    cost_fn, cost_fp = int(rng.choice((5, 10, 20))), rng.randint(1, 4)
    counts = context.outcomes.compute_counts(None)
    cost_metric = context.evaluation.get_metric("expected_cost")
    correct_cost, swapped_cost = (
        float(replace(cost_metric, arguments=costs).apply_formula(counts))
        for costs in ((cost_fp, cost_fn), (cost_fn, cost_fp))
    )
    total = tp + fn + fp + tn
    mistakes = (
        CommonMistake(swapped_cost, localizer.translate("exercises.slip_swapped")),
        CommonMistake(correct_cost * total, localizer.translate("exercises.slip_not_divided")),
    )
    solution_latex = format_latex_fraction(
        r"\text{Cost}", rf"{cost_fn} \times {fn} + {cost_fp} \times {fp}", total, correct_cost
    )
    return Question(
        localizer.translate("exercises.cost_ask", miss=cost_fn, alarm=cost_fp),
        (
            NumericPart(
                format_metric_name(localizer, cost_metric), correct_cost, mistakes, "number"
            ),
        ),
        (Note(localizer.translate("exercises.cost_how")), Formula(solution_latex)),
        (replace(build_static_matrix(context), min_height=_MATRIX_HEIGHT_PX),),
    )
