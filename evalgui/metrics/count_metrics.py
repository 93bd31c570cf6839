"""Metrics of the confusion matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.metrics.arithmetic import compute_nan_mean, divide_or_nan, sum_products
from evalgui.metrics.confusion import ConfusionCounts, compute_chance_distances
from evalgui.metrics.definition import (
    BINARY,
    CLASSIFICATION,
    MULTICLASS,
    CountMetric,
    RequiredInput,
)
from evalgui.metrics.script_code import format_sklearn_call

FractionFormula = Callable[[ConfusionCounts], tuple[Floats, Floats]]


def _define_proportion(metric_id: str, fraction: FractionFormula, **attributes: Any) -> CountMetric:
    return CountMetric(
        id=metric_id,
        formula=lambda counts: divide_or_nan(*fraction(counts)),
        fraction=fraction,
        **attributes,
    )


def get_accuracy_fraction(counts: ConfusionCounts) -> tuple[Floats, Floats]:
    return counts.true_positives.sum(axis=-1), counts.total


def compute_f_beta(counts: ConfusionCounts, beta: float = 1.0) -> Floats:
    scaled_true_positives = (1 + beta**2) * counts.tp
    return divide_or_nan(
        scaled_true_positives, scaled_true_positives + beta**2 * counts.fn + counts.fp
    )


def _count_discordant_pairs(first_totals: Floats, second_totals: Floats) -> Floats:
    """Return the number of case pairs with different classes, one case from each margin.

    The result is exactly 0 if all cases have the same class.
    """
    return sum_products(first_totals, second_totals.sum(axis=-1, keepdims=True) - second_totals)


def _compute_agreement_over_chance(counts: ConfusionCounts) -> Floats:
    chance_errors = _count_discordant_pairs(counts.actual_totals, counts.predicted_totals)
    return np.asarray(chance_errors - counts.total * counts.false_negatives.sum(axis=-1))


def _compute_mcc(counts: ConfusionCounts) -> Floats:
    actual, predicted = counts.actual_totals, counts.predicted_totals
    denominator = np.sqrt(
        _count_discordant_pairs(actual, actual) * _count_discordant_pairs(predicted, predicted)
    )
    return divide_or_nan(_compute_agreement_over_chance(counts), denominator)


def _compute_kappa(counts: ConfusionCounts) -> Floats:
    return divide_or_nan(
        _compute_agreement_over_chance(counts),
        _count_discordant_pairs(counts.actual_totals, counts.predicted_totals),
    )


def _define_weighted_kappa(weighting: str, power: int) -> CountMetric:
    def compute_kappa(counts: ConfusionCounts) -> Floats:
        assert counts.class_ranks is not None and counts.rank_distances is not None
        chance_distances = compute_chance_distances(
            counts.actual_totals, counts.predicted_totals, counts.class_ranks
        )
        return 1 - divide_or_nan(counts.rank_distances, chance_distances)[..., power - 1]

    return CountMetric(
        id=f"kappa_{weighting}",
        formula=compute_kappa,
        script_code=format_sklearn_call(
            "cohen_kappa_score", options=f"labels={{ordered_codes}}, weights={weighting!r}"
        ),
        applies_to=MULTICLASS,
        required_input=RequiredInput.ORDERED_CLASSES,
        value_range=(-1, 1),
        undefined_key="one_answer",
    )


def compute_mean_recall(counts: ConfusionCounts) -> Floats:
    return compute_nan_mean(RECALL.apply_formula(counts.to_one_vs_rest()))


ACCURACY = _define_proportion(
    "accuracy",
    get_accuracy_fraction,
    applies_to=CLASSIFICATION,
    cells=("tp", "tn"),
    script_code=format_sklearn_call("accuracy_score"),
)
BALANCED_ACCURACY = CountMetric(
    id="balanced_accuracy",
    formula=compute_mean_recall,
    applies_to=CLASSIFICATION,
    is_macro_average=True,
    script_code=format_sklearn_call("balanced_accuracy_score"),
)
PRECISION = _define_proportion(
    "precision",
    lambda counts: (counts.tp, counts.tp + counts.fp),
    applies_to=BINARY,
    undefined_key="none_predicted_positive",
    cells=("tp", "fp"),
    script_code=format_sklearn_call("precision_score"),
)
RECALL = _define_proportion(
    "recall",
    lambda counts: (counts.tp, counts.tp + counts.fn),
    applies_to=BINARY,
    undefined_key="no_positives",
    cells=("tp", "fn"),
    script_code=format_sklearn_call("recall_score"),
)
SPECIFICITY = _define_proportion(
    "specificity",
    lambda counts: (counts.tn, counts.tn + counts.fp),
    applies_to=BINARY,
    undefined_key="no_negatives",
    cells=("tn", "fp"),
    script_code=format_sklearn_call("recall_score", options="pos_label=False"),
)
NPV = _define_proportion(
    "npv",
    lambda counts: (counts.tn, counts.tn + counts.fn),
    applies_to=BINARY,
    undefined_key="none_predicted_negative",
    cells=("tn", "fn"),
    script_code=format_sklearn_call("precision_score", options="pos_label=False"),
)
F1 = CountMetric(
    id="f1",
    formula=compute_f_beta,
    applies_to=BINARY,
    undefined_key="no_positives_at_all",
    cells=("tp", "fn", "fp"),
    script_code=format_sklearn_call("f1_score"),
)
MCC = CountMetric(
    id="mcc",
    formula=_compute_mcc,
    applies_to=CLASSIFICATION,
    value_range=(-1, 1),
    undefined_key="constant_side",
    script_code=format_sklearn_call("matthews_corrcoef"),
)
KAPPA = CountMetric(
    id="kappa",
    formula=_compute_kappa,
    applies_to=CLASSIFICATION,
    value_range=(-1, 1),
    undefined_key="one_answer",
    script_code=format_sklearn_call("cohen_kappa_score"),
)
WEIGHTED_KAPPAS = (
    _define_weighted_kappa("linear", 1),
    _define_weighted_kappa("quadratic", 2),
)
