import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics as sk

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.settings import IntervalMode, IntervalSettings, Settings
from evalgui.metrics import ranking
from tests import datasets

NO_INTERVAL_SETTINGS = Settings(intervals=IntervalSettings(IntervalMode.NONE), cost_fp=2, cost_fn=7)
parametrize_weighting = pytest.mark.parametrize(
    ("seed", "is_weighted"), [(0, False), (1, True), (2, True)]
)


def generate_weights(seed, is_weighted, row_count=400):
    rng = np.random.default_rng(seed + 100)
    return rng.exponential(size=row_count) * (rng.random(row_count) > 0.1) if is_weighted else None


def compute_metric_values(dataset):
    estimates = Evaluation(dataset, NO_INTERVAL_SETTINGS).estimate_all_metrics(0)
    return {
        metric_id: estimate.value
        for metric_id, estimate in estimates.items()
        if estimate.is_available
    }


def compute_reference_label_metrics(truth, labels, weights):
    def call_sklearn(function, **options):
        return function(truth, labels, sample_weight=weights, **options)

    expected = {
        "accuracy": call_sklearn(sk.accuracy_score),
        "balanced_accuracy": call_sklearn(sk.balanced_accuracy_score),
        "mcc": call_sklearn(sk.matthews_corrcoef),
        "kappa": call_sklearn(sk.cohen_kappa_score),
    }
    for name in ("precision", "recall", "f1"):
        for average in ("macro", "weighted", "micro"):
            expected[f"{name}_{average}"] = call_sklearn(
                getattr(sk, f"{name}_score"), average=average
            )
    return expected


def compute_reference_calibration_metrics(probabilities, events, weights):
    weights = np.ones(len(probabilities)) if weights is None else weights
    bin_indexes = np.searchsorted(np.arange(1, 10) / 10, probabilities)
    bin_residuals = np.bincount(bin_indexes, weights * (probabilities - events))
    clipped = probabilities.clip(1e-6, 1 - 1e-6)
    design_matrix = sm.add_constant(np.log(clipped / (1 - clipped)))
    fit = sm.GLM(events * 1.0, design_matrix, sm.families.Binomial(), freq_weights=weights).fit()
    return {
        "ece": np.abs(bin_residuals).sum() / weights.sum(),
        "calibration_intercept": fit.params[0],
        "calibration_slope": fit.params[1],
    }


@parametrize_weighting
@pytest.mark.parametrize("decimals", [1, 3, 12])
@pytest.mark.parametrize("block_size", [1, 7])
def test_areas_match_sklearn_across_block_boundaries(
    seed, is_weighted, decimals, block_size, monkeypatch
):
    monkeypatch.setattr(ranking, "_BLOCK_SIZE", block_size)
    weights = generate_weights(seed, is_weighted)
    dataset = datasets.create_binary(seed=seed, decimals=decimals, weights=weights)
    actual = compute_metric_values(dataset)
    truth_and_scores = (dataset.truth, dataset.models[0].scores)
    for metric_id in ("roc_auc", "average_precision"):
        expected = getattr(sk, f"{metric_id}_score")(*truth_and_scores, sample_weight=weights)
        assert actual[metric_id] == pytest.approx(expected, rel=1e-12)


@parametrize_weighting
def test_binary_metrics_with_ties_match_sklearn(seed, is_weighted):
    weights = generate_weights(seed, is_weighted)
    dataset = datasets.create_binary(seed=seed, decimals=2, weights=weights)
    scores = dataset.models[0].scores.clip(0.01, 0.99)
    dataset = replace(dataset, models=(replace(dataset.models[0], scores=scores),))
    truth, labels = dataset.truth, (scores >= 0.5).astype(int)

    def call_sklearn(function, predictions, **options):
        return function(truth, predictions, sample_weight=weights, **options)

    (_, fp), (fn, _) = matrix = call_sklearn(sk.confusion_matrix, labels)
    ratios = call_sklearn(sk.class_likelihood_ratios, labels)
    expected = {
        **compute_reference_label_metrics(truth, labels, weights),
        **compute_reference_calibration_metrics(scores, truth, weights),
        "precision": call_sklearn(sk.precision_score, labels),
        "recall": call_sklearn(sk.recall_score, labels),
        "specificity": call_sklearn(sk.recall_score, labels, pos_label=0),
        "npv": call_sklearn(sk.precision_score, labels, pos_label=0),
        "f1": call_sklearn(sk.f1_score, labels),
        "roc_auc": call_sklearn(sk.roc_auc_score, scores),
        "partial_auc": call_sklearn(sk.roc_auc_score, scores, max_fpr=0.1),
        "average_precision": call_sklearn(sk.average_precision_score, scores),
        "log_loss": call_sklearn(sk.log_loss, scores),
        "brier": call_sklearn(sk.brier_score_loss, scores),
        "lr_positive": ratios[0],
        "lr_negative": ratios[1],
        "expected_cost": (2 * fp + 7 * fn) / matrix.sum(),
    }
    assert compute_metric_values(dataset) == pytest.approx(expected, rel=1e-7)


@parametrize_weighting
def test_multiclass_metrics_match_sklearn(seed, is_weighted):
    weights = generate_weights(seed, is_weighted)
    dataset = datasets.create_multiclass(
        seed=seed, class_count=6, weights=weights, class_ranks=range(6)
    )
    truth, scores = dataset.truth, dataset.models[0].scores
    labels = scores.argmax(1)
    compute_kappa = partial(sk.cohen_kappa_score, truth, labels, sample_weight=weights)

    def call_sklearn(function, **options):
        return function(truth, scores, sample_weight=weights, **options)

    expected = {
        **compute_reference_label_metrics(truth, labels, weights),
        **compute_reference_calibration_metrics(scores.max(1), labels == truth, weights),
        **{f"top_{k}_accuracy": call_sklearn(sk.top_k_accuracy_score, k=k) for k in (2, 3, 5)},
        "kappa_linear": compute_kappa(weights="linear"),
        "kappa_quadratic": compute_kappa(weights="quadratic"),
        "roc_auc": call_sklearn(sk.roc_auc_score, multi_class="ovr"),
        "average_precision": call_sklearn(sk.average_precision_score),
        "log_loss": call_sklearn(sk.log_loss),
        "brier": call_sklearn(sk.brier_score_loss),
    }
    assert compute_metric_values(dataset) == pytest.approx(expected, rel=1e-7)


@parametrize_weighting
def test_per_class_metrics_match_sklearn(seed, is_weighted):
    weights = generate_weights(seed, is_weighted)
    dataset = datasets.create_multiclass(seed=seed, weights=weights)
    evaluation = Evaluation(dataset, NO_INTERVAL_SETTINGS)
    labels = dataset.models[0].scores.argmax(1)
    expected = sk.precision_recall_fscore_support(dataset.truth, labels, sample_weight=weights)
    for metric_id, expected_values in zip(("precision", "recall", "f1"), expected, strict=False):
        estimates = evaluation.estimate_per_class(0, evaluation.get_metric(metric_id))
        assert [estimate.value for estimate in estimates] == pytest.approx(expected_values)


@parametrize_weighting
def test_regression_metrics_match_sklearn(seed, is_weighted):
    weights = generate_weights(seed, is_weighted)
    dataset = datasets.create_regression(seed=seed, weights=weights)
    truth, predicted = dataset.truth, dataset.models[0].predicted

    def call_sklearn(function):
        return function(truth, predicted, sample_weight=weights)

    expected = {
        "mae": call_sklearn(sk.mean_absolute_error),
        "mse": call_sklearn(sk.mean_squared_error),
        "rmse": math.sqrt(call_sklearn(sk.mean_squared_error)),
        "r2": call_sklearn(sk.r2_score),
        "median_ae": call_sklearn(sk.median_absolute_error),
        "mape": call_sklearn(sk.mean_absolute_percentage_error),
        "bias": np.average(predicted - truth, weights=weights),
    }
    assert compute_metric_values(dataset) == pytest.approx(expected, rel=1e-9)


def test_calibration_of_large_dataset_matches_statsmodels():
    dataset = datasets.create_binary(200_000)
    expected = compute_reference_calibration_metrics(dataset.models[0].scores, dataset.truth, None)
    actual = compute_metric_values(dataset)
    assert {metric_id: actual[metric_id] for metric_id in expected} == pytest.approx(
        expected, abs=1e-8
    )
