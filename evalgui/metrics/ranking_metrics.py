"""Metrics of the ranking by score: areas under the ROC and precision-recall curves."""

import numpy as np

from evalgui.data.arrays import Floats
from evalgui.metrics.arithmetic import divide_or_nan, sum_products
from evalgui.metrics.definition import BINARY, CLASSIFICATION, RankMetric
from evalgui.metrics.ranking import Ranking
from evalgui.metrics.script_code import format_one_vs_rest_mean, format_sklearn_call


def _compute_roc_auc(ranking: Ranking) -> Floats:
    # A tied positive-negative pair counts as half discordant.
    discordant_pairs = (
        sum_products(ranking.positives_at, ranking.negatives_above)
        + sum_products(ranking.positives_at, ranking.false_positives)
    ) / 2
    pair_count = ranking.positive_total * ranking.negative_total
    return divide_or_nan(pair_count - discordant_pairs, pair_count)


def _compute_average_precision(ranking: Ranking) -> Floats:
    precision = ranking.true_positives + ranking.false_positives
    np.divide(ranking.true_positives, precision, out=precision, where=precision > 0)
    return divide_or_nan(sum_products(ranking.positives_at, precision), ranking.positive_total)


def _compute_partial_auc(ranking: Ranking, max_fpr: float) -> Floats:
    """Return the ROC area up to `max_fpr`, standardized (McClish): 0.5 is chance, 1 is perfect."""
    max_false_positives = (max_fpr * ranking.negative_total)[..., None]
    start = np.maximum(max_false_positives - ranking.negatives_above, 0)
    end = np.maximum(max_false_positives - ranking.false_positives, 0)
    tied_negatives = ranking.false_positives - ranking.negatives_above
    # Tied scores form a sloped segment, of which only the part before `max_fpr` counts.
    width = np.where(
        tied_negatives > 0, (start + end) / 2 * divide_or_nan(start - end, tied_negatives), start
    )
    area = divide_or_nan(
        sum_products(ranking.positives_at, width), ranking.positive_total * ranking.negative_total
    )
    chance_area = max_fpr**2 / 2
    return (1 + (area - chance_area) / (max_fpr - chance_area)) / 2


ROC_AUC = RankMetric(
    id="roc_auc",
    formula=_compute_roc_auc,
    applies_to=CLASSIFICATION,
    undefined_key="one_true_class",
    script_code=format_sklearn_call("roc_auc_score", "{ranking_scores}"),
    one_vs_rest_script_code=format_one_vs_rest_mean("roc_auc_score"),
)
AVERAGE_PRECISION = RankMetric(
    id="average_precision",
    formula=_compute_average_precision,
    applies_to=CLASSIFICATION,
    undefined_key="no_positives",
    script_code=format_sklearn_call("average_precision_score", "{ranking_scores}"),
    one_vs_rest_script_code=format_one_vs_rest_mean("average_precision_score"),
)
PARTIAL_AUC = RankMetric(
    id="partial_auc",
    formula=_compute_partial_auc,
    applies_to=BINARY,
    undefined_key="one_true_class",
    parameter_names=("max_fpr",),
    script_code=format_sklearn_call("roc_auc_score", "{ranking_scores}", "max_fpr={max_fpr!r}"),
)
