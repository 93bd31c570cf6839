"""Generators of questions about regression errors, confidence intervals and metric choice."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from evalgui.data.results import Estimate
from evalgui.data.settings import IntervalMode
from evalgui.learn.contexts import compute_metric_value, create_simulation_context
from evalgui.learn.exercises.building_blocks import (
    build_case_table,
    create_metric_question_part,
    create_number_cell,
    create_wrong_metric_mistake,
    format_latex_fraction,
    format_latex_result,
)
from evalgui.learn.exercises.question import ChoicePart, CommonMistake, NumericPart, Question
from evalgui.learn.simulation import create_count_dataset, create_regression_dataset
from evalgui.metrics.registry import METRICS
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Cell, Column, Formula, Note, Row, Table
from evalgui.views.core.cells import (
    create_interval_cell,
    create_interval_column,
    create_value_cell,
    format_metric_name,
)
from evalgui.views.core.view import ViewContext

_CLASSIFICATION_OPTIONS = "accuracy", "precision", "recall", "balanced_accuracy"
_REGRESSION_OPTIONS = "mae", "rmse", "accuracy", "roc_auc"
_SCENARIOS = (
    ("screening", "recall", _CLASSIFICATION_OPTIONS),
    ("cracks", "recall", _CLASSIFICATION_OPTIONS),
    ("spam", "precision", _CLASSIFICATION_OPTIONS),
    ("accounts", "precision", _CLASSIFICATION_OPTIONS),
    ("dialects", "balanced_accuracy", _CLASSIFICATION_OPTIONS),
    ("prices", "mae", _REGRESSION_OPTIONS),
    ("power", "rmse", _REGRESSION_OPTIONS),
)
"""Each entry is (scenario id, id of the correct metric, ids of the offered metrics)."""


def _generate_regression_data(localizer: Localizer, rng: RandomState) -> tuple[ViewContext, Table]:
    deviations = rng.randint(-7, 8, size=4)
    # The deviations sum to 0, so the mean is an integer and the arithmetic is simple.
    truth = rng.randint(30, 50) + np.append(deviations, -deviations.sum())
    predicted = truth + rng.choice((-4, -3, -2, -1, 0, 1, 2, 3, 5), size=len(truth))
    labeled_rows = (
        ("classroom.actual_value", [create_number_cell(localizer, value) for value in truth]),
        (
            "classroom.predicted_value",
            [create_number_cell(localizer, value) for value in predicted],
        ),
    )
    dataset = create_regression_dataset(
        truth, [(localizer.translate("classroom.model"), predicted)]
    )
    return create_simulation_context(dataset, localizer), build_case_table(
        localizer, labeled_rows, "classroom.case"
    )


def _format_sum(terms: object) -> str:
    return " + ".join(f"{term:g}" for term in np.asarray(terms).tolist())


def _create_unbounded_metric_question_part(
    context: ViewContext, metric_id: str, *mistakes: CommonMistake
) -> NumericPart:
    return replace(create_metric_question_part(context, metric_id, *mistakes), kind="number")


def generate_errors_question(localizer: Localizer, rng: RandomState) -> Question:
    context, table = _generate_regression_data(localizer, rng)
    residuals = context.outcomes.residuals
    signed_error_mistake = CommonMistake(
        compute_metric_value(context, "bias"), localizer.translate("exercises.slip_signs")
    )
    missing_root_mistake = CommonMistake(
        compute_metric_value(context, "mse"), localizer.translate("exercises.slip_no_root")
    )
    rmse_latex = rf"\sqrt{{\frac{{{_format_sum(residuals**2)}}}{{{len(residuals)}}}}}"
    return Question(
        localizer.translate("exercises.errors_ask"),
        (
            _create_unbounded_metric_question_part(
                context, "mae", signed_error_mistake, create_wrong_metric_mistake(context, "rmse")
            ),
            _create_unbounded_metric_question_part(
                context, "rmse", missing_root_mistake, create_wrong_metric_mistake(context, "mae")
            ),
        ),
        (
            Note(localizer.translate("exercises.errors_how")),
            Formula(
                format_latex_fraction(
                    r"\text{MAE}",
                    _format_sum(abs(residuals)),
                    len(residuals),
                    compute_metric_value(context, "mae"),
                )
            ),
            Formula(
                rf"\text{{RMSE}} = {rmse_latex} "
                + format_latex_result(compute_metric_value(context, "rmse"))
            ),
        ),
        (table,),
    )


def generate_r2_question(localizer: Localizer, rng: RandomState) -> Question:
    context, table = _generate_regression_data(localizer, rng)
    truth, value = context.outcomes.truth, compute_metric_value(context, "r2")
    numerator = _format_sum(context.outcomes.residuals**2)
    denominator = _format_sum((truth - truth.mean()) ** 2)
    return Question(
        localizer.translate("exercises.r2_ask"),
        (
            _create_unbounded_metric_question_part(
                context,
                "r2",
                CommonMistake(1 - value, localizer.translate("exercises.slip_unexplained")),
            ),
        ),
        (
            Note(localizer.translate("exercises.r2_how", mean=float(truth.mean()))),
            Formula(
                rf"R^2 = 1 - \frac{{{numerator}}}{{{denominator}}} {format_latex_result(value)}"
            ),
        ),
        (table,),
    )


def generate_pick_metric_question(localizer: Localizer, rng: RandomState) -> Question:
    scenario_id, correct_id, metric_ids = _SCENARIOS[rng.randint(len(_SCENARIOS))]
    options = [metric_ids[index] for index in rng.permutation(len(metric_ids))]
    return Question(
        localizer.translate(
            "exercises.pick_metric_ask", story=localizer.translate(f"exercises.story_{scenario_id}")
        ),
        (
            ChoicePart(
                tuple(format_metric_name(localizer, metric_id) for metric_id in options),
                options.index(correct_id),
            ),
        ),
        (Note(localizer.translate(f"exercises.why_{correct_id}")),),
    )


def _estimate_accuracy(localizer: Localizer, sample_size: int, accuracy_percent: int) -> Estimate:
    correct_count = sample_size * accuracy_percent // 100
    context = create_simulation_context(
        create_count_dataset(localizer, correct_count, sample_size - correct_count, 0, 0),
        localizer,
        interval_mode=IntervalMode.AUTO,
    )
    return context.evaluation.estimate_metric(0, METRICS["accuracy"])


def _compare_intervals(first: Estimate, second: Estimate) -> int | None:
    """Return the index (0 or 1) of the higher estimate if the intervals are clearly disjoint.

    Return 2 if each interval contains the other estimate's value, and None otherwise.
    """
    a, b = first.interval, second.interval
    assert a and b and first.value is not None and second.value is not None
    if a.low > b.high + 0.005 or b.low > a.high + 0.005:
        return int(b.low > a.high)
    return 2 if a.low < second.value < a.high and b.low < first.value < b.high else None


def generate_judge_intervals_question(localizer: Localizer, rng: RandomState) -> Question:
    correct_index, outcome_index = rng.randint(3), None
    # Slightly overlapping intervals have no clear answer, so those samples are rejected.
    while outcome_index != correct_index:
        sample_size = int(rng.choice((100, 200, 2000)))
        percents = rng.choice(np.arange(76, 90), 2, replace=False)
        estimates = [
            _estimate_accuracy(localizer, sample_size, int(percent)) for percent in percents
        ]
        outcome_index = _compare_intervals(*estimates)
    model_names = localizer.translate("classroom.model_a"), localizer.translate("classroom.model_b")
    columns = (
        Column("", "text"),
        Column(format_metric_name(localizer, "accuracy")),
        create_interval_column(localizer, 0.95),
    )
    rows = tuple(
        Row(
            (
                Cell(name),
                create_value_cell(localizer, estimate),
                Cell(interval_cell.text, interval_cell.value),
            )
        )
        for name, estimate in zip(model_names, estimates, strict=True)
        for interval_cell in [create_interval_cell(localizer, estimate)]
    )
    options = (
        *(localizer.translate("exercises.is_better", model=name) for name in model_names),
        localizer.translate("exercises.unclear"),
    )
    return Question(
        localizer.translate("exercises.judge_intervals_ask", size=sample_size),
        (ChoicePart(options, correct_index),),
        (
            Note(
                localizer.translate(
                    "exercises.why_overlap" if correct_index == 2 else "exercises.why_apart"
                )
            ),
        ),
        (Table(columns, rows),),
    )
