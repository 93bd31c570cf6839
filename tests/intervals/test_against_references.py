"""Compares interval methods with SciPy, statsmodels and direct computation."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from sklearn.metrics import average_precision_score
from statsmodels.stats.proportion import proportion_confint

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.dataset import Dataset, Model
from evalgui.data.settings import IntervalMode, IntervalSettings, Settings
from evalgui.data.tasks import BINARY_TASK, REGRESSION_TASK
from evalgui.metrics.ranking_metrics import AVERAGE_PRECISION
from evalgui.stats.distributions import (
    compute_sign_test_p_value,
    compute_t_critical,
    compute_t_p_value,
)
from evalgui.stats.effective_size import compute_effective_counts
from evalgui.stats.jackknife import compute_jackknife
from tests import datasets


def estimate_metric(dataset, metric_id, mode=IntervalMode.AUTO, **interval_options):
    evaluation = Evaluation(dataset, Settings(intervals=IntervalSettings(mode, **interval_options)))
    return evaluation.estimate_metric(0, evaluation.get_metric(metric_id))


def compute_limits(*arguments, **interval_options):
    interval = estimate_metric(*arguments, **interval_options).interval
    return interval.low, interval.high


def create_confusion_dataset(*counts):
    """Return a binary dataset whose `counts` are TP, FN, FP and TN."""
    model = Model("m", predicted=np.array([1, 0, 1, 0]))
    truth = np.array([1, 1, 0, 0])
    return Dataset(BINARY_TASK, truth, (model,), ("no", "yes"), counts=np.array(counts, float))


def create_score_dataset(truth, scores):
    model = Model("m", scores=np.array(scores, float), has_probabilities=True)
    return Dataset(BINARY_TASK, np.array(truth), (model,), ("no", "yes"))


def create_regression_dataset(errors):
    model = Model("m", predicted=np.array(errors, float))
    return Dataset(REGRESSION_TASK, np.zeros(len(errors)), (model,))


@pytest.mark.parametrize("degrees_of_freedom", [1, 2, 4.5, 30, 5000, 3e6])
def test_t_distribution_matches_scipy(degrees_of_freedom):
    for t in (0, 0.3, 2, 9):
        assert compute_t_p_value(t, degrees_of_freedom) == pytest.approx(
            2 * stats.t.sf(t, degrees_of_freedom), rel=1e-7
        )
    for level in (0.5, 0.95, 0.999):
        assert compute_t_critical(level, degrees_of_freedom) == pytest.approx(
            stats.t.ppf((1 + level) / 2, degrees_of_freedom)
        )


@pytest.mark.parametrize(
    "win_counts",
    [(0, 0), (0, 6), (3, 4), (11, 7), (200, 20), (10**6, 10**6 + 3000), (10**9, 10**9 + 10**5)],
)
def test_sign_test_matches_binomial_distribution(win_counts):
    expected = min(1, 2 * stats.binom.cdf(min(win_counts), sum(win_counts), 0.5))
    assert compute_sign_test_p_value(*win_counts) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("counts", [(26, 15, 14, 58), (0, 5, 0, 95), (3e9, 1e9, 7, 2e9)])
@pytest.mark.parametrize("mode", [IntervalMode.AUTO, IntervalMode.CLASSIC])
def test_wilson_interval_matches_statsmodels(counts, mode):
    expected = proportion_confint(counts[0], counts[0] + counts[1], 0.1, "wilson")
    assert compute_limits(
        create_confusion_dataset(*counts), "recall", mode, level=0.9
    ) == pytest.approx(expected)


@pytest.mark.parametrize("counts", [(6, 4, 4, 6), (260, 150, 140, 580)])
def test_dirichlet_f1_interval_matches_transformed_beta(counts):
    jaccard = stats.beta(counts[0] + 0.5, counts[1] + counts[2] + 1).ppf([0.025, 0.975])
    expected = 2 * jaccard / (1 + jaccard)
    actual = compute_limits(create_confusion_dataset(*counts), "f1", replicates=40_000)
    assert actual == pytest.approx(expected, abs=0.02 * np.ptp(expected))


@pytest.mark.parametrize("decimals", [None, 1])
def test_classic_auc_interval_is_delong(decimals):
    dataset = datasets.create_binary(900, decimals=decimals)
    scores, truth = dataset.models[0].scores, dataset.truth == 1
    wins = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    expected = stats.norm.interval(0.95, wins.mean(), np.sqrt(variance))
    assert compute_limits(dataset, "roc_auc", IntervalMode.CLASSIC) == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize(("m", "n"), [(10, 10), (3, 47), (400, 900)])
def test_perfect_auc_uses_newcombe_interval(m, n):
    def compute_score_equation(t):
        variance = t * (1 - t) * (1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t)))
        return (1 - t) ** 2 - stats.norm.ppf(0.975) ** 2 * variance / (m * n)

    dataset = create_score_dataset([0] * n + [1] * m, np.linspace(0.1, 0.9, m + n))
    assert compute_limits(dataset, "roc_auc") == pytest.approx(
        (optimize.brentq(compute_score_equation, 0.1, 1 - 1e-9), 1)
    )


def test_jackknife_matches_leave_one_out():
    dataset = datasets.create_binary(120, decimals=2)
    truth, scores = dataset.truth, dataset.models[0].scores
    leave_one_out = np.array(
        [average_precision_score(np.delete(truth, i), np.delete(scores, i)) for i in range(120)]
    )
    actual = compute_jackknife(
        AVERAGE_PRECISION, Evaluation(dataset, Settings()).get_outcomes(0), 0.95
    )
    assert actual.variance_of_mean == pytest.approx(119 * leave_one_out.var(), rel=0.03)
    bias = 119 * (leave_one_out.mean() - average_precision_score(truth, scores))
    assert actual.biases[0] == pytest.approx(bias, rel=0.03)


@pytest.mark.parametrize("row_count", [500, 250_000])
def test_calibration_fit_uses_max_of_model_and_sandwich_errors(row_count):
    dataset = datasets.create_binary(row_count)
    scores, is_relabeled = dataset.models[0].scores, np.arange(row_count) % 10 == 0
    truth = np.where(is_relabeled, 0, dataset.truth)
    model = sm.GLM(truth, sm.add_constant(stats.logistic.ppf(scores)), sm.families.Binomial())
    fit = model.fit()
    score_terms = (
        model.score_obs(fit.params) / (1 - fit.get_hat_matrix_diag(observed=False))[:, None]
    )
    sandwich_errors = np.sqrt(np.square(score_terms @ fit.cov_params()).sum(axis=0))
    expected = stats.norm.interval(0.95, fit.params, np.maximum(fit.bse, sandwich_errors))
    actual = [
        compute_limits(create_score_dataset(truth, scores), f"calibration_{coefficient}")
        for coefficient in ("intercept", "slope")
    ]
    assert (sandwich_errors > 1.02 * fit.bse).any()
    assert np.array(actual) == pytest.approx(np.transpose(expected), abs=1e-4)


@pytest.mark.parametrize("row_count", [6, 25, 50, 200, 2001])
def test_median_limits_match_scipy_order_statistics(row_count):
    values = np.random.default_rng(row_count).exponential(size=row_count)
    expected = stats.quantile_test(values).confidence_interval()
    assert compute_limits(create_regression_dataset(values), "median_ae") == tuple(expected)


def test_mae_interval_matches_reference_bootstrap_t():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=80)
    resamples = rng.choice(values, (40_000, 80))
    pivots = (resamples.mean(axis=1) - values.mean()) / resamples.std(axis=1)
    expected = values.mean() - np.quantile(pivots, [0.975, 0.025]) * values.std()
    actual = compute_limits(create_regression_dataset(values), "mae", replicates=40_000)
    assert actual == pytest.approx(expected, abs=0.02 * np.ptp(expected))


def test_brier_interval_of_hard_predictions_is_wilson():
    for error_count in (0, 3):
        dataset = create_score_dataset(
            [1] * 10 + [0] * 10, [0] * error_count + [1] * (10 - error_count) + [0] * 10
        )
        expected = proportion_confint(error_count, 20, method="wilson")
        assert compute_limits(dataset, "brier") == pytest.approx(expected)


def test_equal_errors_give_reason_instead_of_interval():
    assert (
        estimate_metric(create_regression_dataset([2, -2] * 10), "mae").no_interval_reason.key
        == "methods.equal_errors"
    )
    assert (
        estimate_metric(create_regression_dataset([2, -2] * 10), "median_ae").no_interval_reason.key
        == "methods.tied_median"
    )


def test_rmse_caveat_appears_only_for_heavy_tails():
    rng = np.random.default_rng(0)
    assert (
        estimate_metric(create_regression_dataset(rng.normal(size=500)), "rmse").interval.caveat
        is None
    )
    heavy_tailed_dataset = create_regression_dataset(rng.standard_t(3, size=500))
    assert (
        estimate_metric(heavy_tailed_dataset, "rmse").interval.caveat.key == "methods.heavy_tails"
    )


def test_effective_counts_match_kish_and_design_effect():
    rng = np.random.default_rng(0)
    weights, is_success = rng.lognormal(0, 0.5, 20_000), rng.random(20_000) < 0.4
    outcomes = Evaluation(datasets.create_binary(20_000, weights=weights), Settings()).get_outcomes(
        0
    )
    kish_size = weights.sum() ** 2 / (weights**2).sum()
    assert compute_effective_counts(outcomes, is_success, 0.95)[1] == pytest.approx(
        [kish_size], rel=0.01
    )
    groups = np.arange(20_000) // 10
    outcomes = Evaluation(datasets.create_binary(20_000, groups=groups), Settings()).get_outcomes(0)
    assert compute_effective_counts(outcomes, is_success[groups], 0.95)[1] == pytest.approx([2000])
    assert compute_effective_counts(outcomes, is_success, 0.95)[1] == pytest.approx(
        [20_000], rel=0.1
    )
