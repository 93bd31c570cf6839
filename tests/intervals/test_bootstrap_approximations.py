"""Compares each bootstrap approximation for large datasets with direct resampling of rows."""

from dataclasses import replace

import numpy as np
import pytest

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.settings import IntervalSettings, Settings
from evalgui.stats.estimation import draw_replicates
from evalgui.stats.intervals import calibration
from tests import datasets

ROW_COUNT, REFERENCE_REPLICATES = 6000, 600
LEVELS = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
"""The quantile levels at which the bootstrap distributions are compared."""
RANKING_IDS = "roc_auc average_precision partial_auc"


def create_heavy_tailed_dataset(reorder=lambda errors: errors, **fields):
    dataset = datasets.create_regression(ROW_COUNT, **fields)
    errors = reorder(np.random.default_rng(3).standard_t(2.2, ROW_COUNT))
    return replace(dataset, models=(replace(dataset.models[0], predicted=dataset.truth + errors),))


def sample_distribution(distribution, *arguments):
    return getattr(np.random.default_rng(4), distribution)(*arguments, size=ROW_COUNT)


def sample_skewed_counts():
    return np.floor(sample_distribution("pareto", 0.8) + 1)


CASES = {
    "balanced": (
        lambda: datasets.create_binary(ROW_COUNT, prevalence=0.5),
        f"{RANKING_IDS} f1 log_loss ece calibration_slope",
    ),
    "rare positives": (
        lambda: datasets.create_binary(ROW_COUNT, prevalence=0.003),
        f"{RANKING_IDS} brier log_loss",
    ),
    "rare negatives": (lambda: datasets.create_binary(ROW_COUNT, prevalence=0.995), RANKING_IDS),
    "ties": (lambda: datasets.create_binary(ROW_COUNT, decimals=3), RANKING_IDS),
    "weights": (
        lambda: datasets.create_binary(ROW_COUNT, weights=sample_distribution("lognormal")),
        f"{RANKING_IDS} mcc brier",
    ),
    "many groups": (
        lambda: datasets.create_binary(ROW_COUNT, groups=np.arange(ROW_COUNT) // 3),
        "roc_auc accuracy log_loss",
    ),
    "heavy tails": (create_heavy_tailed_dataset, "mae rmse r2 bias median_ae"),
    "sorted errors": (lambda: create_heavy_tailed_dataset(np.sort), "mae bias median_ae"),
    "skewed counts": (
        lambda: create_heavy_tailed_dataset(counts=sample_skewed_counts()),
        "mae rmse bias",
    ),
    "many classes": (
        lambda: datasets.create_multiclass(3000, class_count=32),
        "roc_auc f1_macro mcc",
    ),
    "few rows": (
        lambda: datasets.create_binary(150),
        "calibration_slope calibration_intercept ece",
    ),
}


def iter_reference_resamples(outcomes):
    rng, row_count = np.random.default_rng(9), len(outcomes)
    for _ in range(REFERENCE_REPLICATES):
        if outcomes.counts is not None:
            case_count = outcomes.counts.sum()
            yield replace(
                outcomes, counts=rng.multinomial(case_count, outcomes.counts / case_count) + 0.0
            )
        elif outcomes.groups is not None:
            group_count = outcomes.groups.max() + 1
            draw_counts = np.bincount(
                rng.integers(group_count, size=group_count), minlength=group_count
            )
            yield outcomes.select_rows(
                np.repeat(np.arange(row_count), draw_counts[outcomes.groups])
            )
        else:
            yield outcomes.select_rows(rng.integers(row_count, size=row_count))


def assert_same_quantiles(approximated, reference, metric_id):
    """Assert that the quantiles of `approximated` at `LEVELS` agree with `reference`.

    The fraction of `reference` below each quantile is binomial; the tolerance is 3.5 standard
    errors.
    """
    quantiles = np.nanquantile(approximated, LEVELS)
    fractions_below = (reference[:, None] <= quantiles).mean(axis=0)
    standard_errors = np.sqrt(LEVELS * (1 - LEVELS) * (1 / len(reference) + 1 / len(approximated)))
    assert (np.abs(fractions_below - LEVELS) <= 3.5 * standard_errors).all(), (
        metric_id,
        fractions_below,
    )


@pytest.mark.parametrize(("create_dataset", "metric_ids"), CASES.values(), ids=CASES)
def test_approximation_matches_direct_resampling(create_dataset, metric_ids, monkeypatch):
    monkeypatch.setattr(calibration, "_MAX_UNBINNED_ROWS", 1000)
    evaluation = Evaluation(create_dataset(), Settings(metrics=tuple(metric_ids.split())))
    outcomes, threshold = evaluation.get_outcomes(0), evaluation.get_threshold(0)
    reference = np.array(
        [
            [metric.compute_value(resample, threshold) for metric in evaluation.metrics]
            for resample in iter_reference_resamples(outcomes)
        ]
    )
    for metric, expected in zip(evaluation.metrics, reference.T, strict=True):
        approximated = draw_replicates(
            metric, outcomes, threshold, IntervalSettings(replicates=2000)
        )
        assert_same_quantiles(approximated, expected, metric.id)
