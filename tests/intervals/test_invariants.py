from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from evalgui.analysis.evaluation import Evaluation
from evalgui.data.settings import IntervalMode, IntervalSettings, Settings
from evalgui.metrics.definition import REGRESSION, RowMetric
from evalgui.stats.intervals.bands import compute_pr_band, compute_roc_band
from evalgui.text.catalog import has_text
from tests import datasets

DATASET_FACTORIES = {
    "binary": datasets.create_binary,
    "multiclass": lambda *args, **fields: datasets.create_multiclass(
        *args, class_ranks=(0, 1, 2, 3), **fields
    ),
    "regression": datasets.create_regression,
}
MODES = IntervalMode.AUTO, IntervalMode.CLASSIC, IntervalMode.BOOTSTRAP
parametrize_task = pytest.mark.parametrize(
    "create_dataset", DATASET_FACTORIES.values(), ids=DATASET_FACTORIES
)
parametrize_mode = pytest.mark.parametrize("mode", MODES)


def create_evaluation(dataset, mode=IntervalMode.AUTO, metric_ids=None, **intervals):
    intervals = IntervalSettings(mode, **{"replicates": 200, **intervals})
    return Evaluation(dataset, Settings(intervals=intervals, metrics=metric_ids))


def compute_defined_estimates(evaluation):
    """Return the defined estimates by (metric, class code); the code is None for overall ones."""
    estimates = {
        (metric, None): evaluation.estimate_metric(0, metric) for metric in evaluation.metrics
    }
    for metric in evaluation.list_per_class_metrics(0):
        estimates |= {
            (metric, class_code): estimate
            for class_code, estimate in enumerate(evaluation.estimate_per_class(0, metric))
        }
    return {key: estimate for key, estimate in estimates.items() if estimate.value is not None}


def compute_limits(evaluation):
    return {
        (metric.id, class_code): (estimate.interval.low, estimate.interval.high)
        for (metric, class_code), estimate in compute_defined_estimates(evaluation).items()
    }


def assert_same_limits(actual, expected, **tolerance):
    assert actual.keys() == expected.keys()
    for key in expected:
        assert actual[key] == pytest.approx(expected[key], **tolerance), key


def create_design_columns(row_count, roles, seed=1):
    rng = np.random.default_rng(seed)
    columns = {
        "weights": rng.lognormal(size=row_count) * (np.arange(row_count) % 7 < 6),
        "counts": rng.integers(1, 4, row_count).astype(float),
        "groups": np.unique(rng.integers(row_count // 3 + 1, size=row_count), return_inverse=True)[
            1
        ],
    }
    return {role: columns[role] for role in roles}


@given(
    task=st.sampled_from(list(DATASET_FACTORIES)),
    mode=st.sampled_from(MODES),
    row_count=st.sampled_from([1, 2, 3, 5, 12, 60, 1500]),
    roles=st.sets(st.sampled_from(["weights", "counts", "groups"])),
    seed=st.integers(0, 99),
)
def test_every_estimate_has_valid_interval_or_reason(task, mode, row_count, roles, seed):
    dataset = DATASET_FACTORIES[task](
        row_count, seed=seed, **create_design_columns(row_count, sorted(roles), seed)
    )
    for (metric, _), estimate in compute_defined_estimates(
        create_evaluation(dataset, mode)
    ).items():
        interval = estimate.interval
        if interval is None:
            assert row_count < 60, metric.id
            assert has_text(estimate.no_interval_reason.key)
            continue
        assert has_text(f"methods.{interval.method}")
        assert metric.value_range[0] <= interval.low <= interval.high <= metric.value_range[1], (
            metric.id
        )
        if mode is IntervalMode.AUTO:
            assert interval.low <= estimate.value <= interval.high, metric.id
            assert interval.low < interval.high, metric.id


@parametrize_task
@parametrize_mode
@pytest.mark.parametrize("roles", [["weights"], ["weights", "groups"]])
@pytest.mark.parametrize("factor", [1000, 1e-60])
def test_intervals_are_invariant_to_weight_scale(create_dataset, mode, roles, factor):
    dataset = create_dataset(700, **create_design_columns(700, roles))
    scaled = replace(dataset, weights=dataset.weights * factor)
    assert_same_limits(
        compute_limits(create_evaluation(scaled, mode)),
        compute_limits(create_evaluation(dataset, mode)),
        rel=1e-6,
    )


@parametrize_task
@parametrize_mode
def test_counts_are_equivalent_to_repeated_rows(create_dataset, mode):
    counted = create_dataset(150, **create_design_columns(150, ["counts"]))
    row_indexes = np.repeat(np.arange(150), counted.counts.astype(int))
    (model,) = counted.models
    columns = {name: getattr(model, name) for name in ("scores", "predicted")}
    model = replace(
        model,
        **{name: column[row_indexes] for name, column in columns.items() if column is not None},
    )
    repeated = replace(counted, truth=counted.truth[row_indexes], models=(model,), counts=None)
    assert_same_limits(
        compute_limits(create_evaluation(counted, mode)),
        compute_limits(create_evaluation(repeated, mode)),
        rel=1e-6,
    )


@parametrize_task
@parametrize_mode
def test_interval_width_scales_with_inverse_square_root_of_count(create_dataset, mode):
    wide, narrow = (
        compute_limits(
            create_evaluation(
                create_dataset(300, counts=np.full(300, count)), mode, replicates=1000
            )
        )
        for count in (1e4, 1e8)
    )
    for key, (low, high) in wide.items():
        if key[0] != "median_ae":
            assert narrow[key][1] - narrow[key][0] == pytest.approx((high - low) / 100, rel=0.2), (
                key
            )


@parametrize_task
def test_duplicates_within_group_do_not_narrow_intervals(create_dataset):
    dataset = create_dataset(400)
    duplicated = replace(dataset, counts=np.full(400, 25.0), groups=np.arange(400))
    expected = compute_limits(create_evaluation(dataset, replicates=1000))
    for key, (low, high) in compute_limits(create_evaluation(duplicated, replicates=1000)).items():
        assert high - low == pytest.approx(expected[key][1] - expected[key][0], rel=0.3), key


@parametrize_task
@parametrize_mode
def test_seeded_interval_is_independent_of_metric_selection(create_dataset, mode):
    all_limits = compute_limits(create_evaluation(create_dataset(1500), mode, seed=5))
    metric_ids = tuple(
        dict.fromkeys(metric_id for metric_id, class_code in all_limits if class_code is None)
    )[::-2]
    subset_limits = compute_limits(
        create_evaluation(create_dataset(1500), mode, metric_ids, seed=5)
    )
    assert subset_limits == {key: all_limits[key] for key in subset_limits}
    assert compute_limits(create_evaluation(create_dataset(1500), mode, seed=6)) != all_limits


@parametrize_task
def test_higher_confidence_level_gives_wider_intervals(create_dataset):
    narrow, wide = (
        compute_limits(create_evaluation(create_dataset(300), level=level)) for level in (0.8, 0.99)
    )
    assert all(wide[key][0] <= low and high <= wide[key][1] for key, (low, high) in narrow.items())
    assert narrow != wide


def test_single_group_gives_reason_instead_of_interval():
    estimates = compute_defined_estimates(
        create_evaluation(datasets.create_binary(50, groups=np.zeros(50, dtype=int)))
    )
    assert {estimate.no_interval_reason.key for estimate in estimates.values()} == {
        "methods.one_group"
    }


def test_custom_row_metric_gets_bootstrap_interval():
    evaluation = create_evaluation(datasets.create_regression(200), IntervalMode.BOOTSTRAP)
    custom_metric = RowMetric(
        id="own_mae",
        formula=lambda outcomes: np.average(
            np.abs(outcomes.residuals), weights=outcomes.total_weights
        ),
        applies_to=REGRESSION,
        value_range=(0, np.inf),
    )
    actual, expected = (
        evaluation.estimate_metric(0, metric).interval
        for metric in (custom_metric, evaluation.get_metric("mae"))
    )
    assert (actual.low, actual.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("compute_band", [compute_roc_band, compute_pr_band])
@pytest.mark.parametrize("roles", [[], ["weights", "groups"]])
def test_bands_narrow_with_row_count_and_require_both_classes(compute_band, roles):
    widths = []
    for row_count in (200, 20_000):
        outcomes = create_evaluation(
            datasets.create_binary(row_count, **create_design_columns(row_count, roles))
        ).get_outcomes(0)
        x, low, high = compute_band(outcomes, IntervalSettings(replicates=200))
        assert (low >= 0).all() and (low < high).all() and (high <= 1).all()
        widths.append(np.trapezoid(high - low, x))
    assert 6 < widths[0] / widths[1] < 14
    assert compute_band(outcomes.select_rows(outcomes.is_positive), IntervalSettings()) is None


@pytest.mark.parametrize("prevalence", [0.5, 0.05])
def test_bands_have_pointwise_coverage_of_true_curves(prevalence):
    """The test data is binormal with separation 1.8, so the true curves are known."""
    coverage_flags = []
    for seed in range(40):
        outcomes = create_evaluation(
            datasets.create_binary(200, seed=seed, prevalence=prevalence)
        ).get_outcomes(0)
        settings = IntervalSettings(replicates=200, seed=seed)
        x, *roc = compute_roc_band(outcomes, settings)
        _, *pr = compute_pr_band(outcomes, settings)
        x, inner = x[10:-10], slice(10, -10)
        recall, fpr = norm.cdf(norm.ppf(x) + 1.8), norm.cdf(norm.ppf(x) - 1.8)
        precision = x * prevalence / (x * prevalence + fpr * (1 - prevalence))
        pairs = (roc, recall), (pr, precision)
        coverage_flags.append([(low[inner] <= y) & (y <= high[inner]) for (low, high), y in pairs])
    assert (np.mean(coverage_flags, axis=(0, 2)) > 0.92).all()
