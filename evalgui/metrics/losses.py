"""Classification metrics that average a per-row loss of the scores."""

import math

import numpy as np

from evalgui.data.arrays import Array, Floats
from evalgui.data.results import Baseline
from evalgui.metrics.arithmetic import divide_or_nan, sum_products
from evalgui.metrics.definition import CLASSIFICATION, MULTICLASS, MeanMetric, RequiredInput
from evalgui.metrics.outcomes import Outcomes
from evalgui.metrics.script_code import format_sklearn_call


def _get_true_class_scores(outcomes: Outcomes) -> Floats:
    raw_scores = outcomes.raw_scores
    assert raw_scores is not None
    if outcomes.task.uses_one_vs_rest:
        return np.asarray(raw_scores[np.arange(len(raw_scores)), outcomes.truth])
    # |1 − p| for rows of the class that the score does not refer to, else |0 − p|.
    probabilities = np.subtract(outcomes.is_positive == outcomes.is_flipped, raw_scores)
    return np.asarray(np.abs(probabilities, out=probabilities))


def _compute_log_losses(outcomes: Outcomes) -> tuple[Floats]:
    losses = _get_true_class_scores(outcomes)
    with np.errstate(divide="ignore"):
        np.log(losses, out=losses)
    return (np.negative(losses, out=losses),)


def _compute_squared_errors(outcomes: Outcomes) -> tuple[Floats]:
    true_class_scores = _get_true_class_scores(outcomes)
    if outcomes.task.uses_one_vs_rest:
        return (
            np.maximum(
                sum_products(outcomes.scores, outcomes.scores) - 2 * true_class_scores + 1, 0
            ),
        )
    true_class_scores -= 1
    return (np.square(true_class_scores, out=true_class_scores),)


def _compute_class_shares(outcomes: Outcomes) -> Floats:
    class_totals = outcomes.class_totals
    return divide_or_nan(class_totals[class_totals > 0], class_totals.sum())


def _compute_entropy_baseline(outcomes: Outcomes) -> Baseline:
    class_shares = _compute_class_shares(outcomes)
    return Baseline(abs(float(sum_products(class_shares, np.log(class_shares)))), "chance")


def _compute_gini_baseline(outcomes: Outcomes) -> Baseline:
    class_shares = _compute_class_shares(outcomes)
    impurity = 1 - float(sum_products(class_shares, class_shares))
    return Baseline(impurity / 2 if outcomes.task.has_positive_class else impurity, "chance")


def _compute_true_class_ranks(outcomes: Outcomes) -> Array:
    """Return the 0-based rank of the true class in each row. Ties go to the lower class code."""
    true_class_scores = _get_true_class_scores(outcomes)
    ranks = np.zeros(len(outcomes), dtype=np.int32)
    for code in range(outcomes.class_count):
        column = outcomes.scores[:, code]
        ranks += (column > true_class_scores) | (
            (column == true_class_scores) & (code < outcomes.truth)
        )
    return ranks


def _define_top_k_accuracy(k: int) -> MeanMetric:
    def compute_hits(outcomes: Outcomes) -> tuple[Floats]:
        ranks = outcomes.cache.get_or_compute(
            "true class ranks", lambda: _compute_true_class_ranks(outcomes)
        )
        return ((ranks < k).astype(np.float64),)

    return MeanMetric(
        id=f"top_{k}_accuracy",
        compute_terms=compute_hits,
        applies_to=MULTICLASS,
        required_input=RequiredInput.SCORES,
        min_class_count=k + 1,
        script_code=f"np.average((np.argsort(-y_score, kind='stable')[:, :{k}]"
        " == y_true[:, None]).any(1), weights=weight)",
        baseline_formula=lambda outcomes: Baseline(
            float(np.sort(_compute_class_shares(outcomes))[-k:].sum()), "majority"
        ),
    )


TOP_K = _define_top_k_accuracy(2), _define_top_k_accuracy(3), _define_top_k_accuracy(5)


LOG_LOSS = MeanMetric(
    id="log_loss",
    compute_terms=_compute_log_losses,
    applies_to=CLASSIFICATION,
    required_input=RequiredInput.PROBABILITIES,
    value_range=(0, math.inf),
    ideal_value=0,
    undefined_key="infinite_loss",
    baseline_formula=_compute_entropy_baseline,
    # scikit-learn's log loss clips small probabilities, and this one does not.
    script_code="np.average(-np.log({true_class_probability}), weights=weight)",
    one_vs_rest_script_code=(
        "np.average(-np.log(y_score[np.arange(len(y_true)), y_true]), weights=weight)"
    ),
)
# A multi-class Brier score is summed over classes and reaches 2; a binary one reaches 1.
BRIER = MeanMetric(
    id="brier",
    compute_terms=_compute_squared_errors,
    applies_to=CLASSIFICATION,
    required_input=RequiredInput.PROBABILITIES,
    value_range=(0, 2),
    ideal_value=0,
    baseline_formula=_compute_gini_baseline,
    max_binary_value=1,
    script_code=format_sklearn_call("brier_score_loss", "y_score", "pos_label=True"),
    one_vs_rest_script_code=(
        "np.average(((y_score - np.eye(len(classes))[y_true]) ** 2).sum(1), weights=weight)"
    ),
)
