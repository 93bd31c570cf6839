"""Formulas of the threshold-free metrics, with the sums over the rows substituted."""

from collections.abc import Callable

import numpy as np

from evalgui.metrics.arithmetic import sum_products
from evalgui.metrics.definition import MeanMetric, Metric, RankMetric, get_first_mean
from evalgui.metrics.outcomes import Outcomes
from evalgui.views.shared.formula_substitution.counts import create_macro_mean
from evalgui.views.shared.formula_substitution.expression import Expression, to_literal

_ONE, _TWO = to_literal(1), to_literal(2)


def _sum_weights(outcomes: Outcomes) -> float:
    return float(len(outcomes) if outcomes.total_weights is None else outcomes.total_weights.sum())


def _substitute_roc_auc(metric: Metric, outcomes: Outcomes) -> Expression:
    ranking = outcomes.rankings[0]
    concordant_pairs = to_literal(
        sum_products(ranking.positives_at, ranking.negative_total - ranking.false_positives)
    )
    tied_pairs = to_literal(
        sum_products(ranking.positives_at, ranking.false_positives - ranking.negatives_above)
    )
    pair_count = to_literal(ranking.positive_total) * to_literal(ranking.negative_total)
    return (concordant_pairs + tied_pairs.divide_inline(_TWO)) / pair_count


def _substitute_average_precision(metric: Metric, outcomes: Outcomes) -> Expression:
    positive_total = outcomes.class_totals[0]
    return to_literal(metric.compute_value(outcomes, None) * positive_total) / to_literal(
        positive_total
    )


def _substitute_partial_auc(metric: Metric, outcomes: Outcomes) -> Expression:
    (max_fpr,) = metric.arguments
    chance_area = max_fpr**2 / 2
    area = chance_area + (2 * metric.compute_value(outcomes, None) - 1) * (max_fpr - chance_area)
    gain = (to_literal(round(area, 15)) - to_literal(chance_area)) / (
        to_literal(max_fpr) - to_literal(chance_area)
    )
    return _ONE / _TWO * (_ONE + gain)


def _substitute_mean(metric: Metric, outcomes: Outcomes) -> Expression:
    total_weight = _sum_weights(outcomes)
    return to_literal(metric.compute_value(outcomes, None) * total_weight) / to_literal(
        total_weight
    )


def _substitute_rmse(metric: Metric, outcomes: Outcomes) -> Expression:
    total_weight = _sum_weights(outcomes)
    return (
        to_literal(metric.compute_value(outcomes, None) ** 2 * total_weight)
        / to_literal(total_weight)
    ).to_square_root()


def _substitute_r2(metric: Metric, outcomes: Outcomes) -> Expression:
    assert isinstance(metric, MeanMetric)
    squared_error, _, squared_deviation = metric.compute_means(outcomes)
    total_weight = _sum_weights(outcomes)
    return _ONE - to_literal(squared_error * total_weight) / to_literal(
        squared_deviation * total_weight
    )


def _substitute_median(metric: Metric, outcomes: Outcomes) -> Expression:
    median, errors = metric.compute_value(outcomes, None), np.abs(outcomes.residuals)
    errors = errors if outcomes.total_weights is None else errors[outcomes.total_weights > 0]
    lower_median = errors.max(where=errors <= median, initial=0)
    return (
        to_literal(lower_median) + to_literal(errors.min(where=errors >= median, initial=np.inf))
    ) / _TWO


_ROW_FORMULAS: dict[str, Callable[[Metric, Outcomes], Expression]] = {
    "ece": _substitute_mean,
    "roc_auc": _substitute_roc_auc,
    "average_precision": _substitute_average_precision,
    "partial_auc": _substitute_partial_auc,
    "rmse": _substitute_rmse,
    "r2": _substitute_r2,
    "median_ae": _substitute_median,
}


def create_row_expression(metric: Metric, outcomes: Outcomes) -> Expression | None:
    """Return the substituted formula, or None if `metric` has no specific or generic one."""
    if isinstance(metric, RankMetric) and outcomes.task.uses_one_vs_rest:
        return create_macro_mean(metric.compute_per_class(outcomes))
    if metric.id in _ROW_FORMULAS:
        return _ROW_FORMULAS[metric.id](metric, outcomes)
    is_plain_mean = isinstance(metric, MeanMetric) and metric.formula is get_first_mean
    return _substitute_mean(metric, outcomes) if is_plain_mean else None
