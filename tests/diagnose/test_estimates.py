import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.residuals import compute_qq_plot_data, find_largest_errors
from evalgui.data.dataset import Model
from evalgui.data.message import InputError
from evalgui.data.settings import IntervalSettings, Settings
from evalgui.export.records.diagnostics import serialize_diagnostics
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Table
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.diagnose.slices import SLICES_VIEW
from evalgui.views.diagnose.workspace import WORKSPACE
from tests import datasets
from tests.diagnose.source_columns import with_columns

FAST_INTERVALS = IntervalSettings(replicates=100)
SITES = np.random.default_rng(9).choice(["north", "south", "west"], 400)
WEIGHTS = np.random.default_rng(9).uniform(0.2, 3, 400)


def create_json_record(dataset, **settings):
    """Return the diagnostics record of the first model after a round trip through strict JSON."""
    evaluation = Evaluation(dataset, Settings(**{"intervals": FAST_INTERVALS, **settings}))
    record = serialize_diagnostics(evaluation, 0, Localizer())
    return json.loads(json.dumps(record, allow_nan=False))


def get_reliability_curve(record):
    """Return the observed rates and the mean probabilities of the non-empty calibration bins."""
    bins = [bin_record for bin_record in record["calibration"]["bins"] if bin_record["cases"]]
    return [
        [bin_record["observed"]["value"] for bin_record in bins],
        [bin_record["mean_probability"] for bin_record in bins],
    ]


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_reliability_curve_matches_sklearn(strategy):
    dataset = datasets.create_binary()
    record = create_json_record(dataset, bins=8, equal_count_bins=strategy == "quantile")
    scores = dataset.models[0].scores
    expected = calibration_curve(dataset.truth, scores, n_bins=8, strategy=strategy)
    np.testing.assert_allclose(get_reliability_curve(record), expected)
    assert sum(bin_record["cases"] for bin_record in record["calibration"]["bins"]) == 400
    for bin_record in record["calibration"]["bins"]:
        observed, case_count = bin_record["observed"], bin_record["cases"]
        expected_limits = proportion_confint(
            round(observed["value"] * case_count), case_count, method="wilson"
        )
        assert (observed["low"], observed["high"]) == pytest.approx(expected_limits)


def test_multiclass_calibration_uses_top_label():
    dataset = datasets.create_multiclass()
    scores = dataset.models[0].scores
    expected = calibration_curve(scores.argmax(1) == dataset.truth, scores.max(1), n_bins=10)
    np.testing.assert_allclose(get_reliability_curve(create_json_record(dataset)), expected)


def test_calibrated_scores_lie_on_diagonal():
    observed, probabilities = get_reliability_curve(
        create_json_record(datasets.create_binary(200_000))
    )
    np.testing.assert_allclose(observed, probabilities, atol=0.015)


def test_weighted_bins_include_upper_edge_and_ignore_weight_scale():
    dataset = datasets.create_binary(decimals=1, weights=WEIGHTS)
    unscaled_bin, scaled_bin = (
        create_json_record(replace(dataset, weights=scale * WEIGHTS))["calibration"]["bins"][0]
        for scale in (1, 1000)
    )
    row_mask = dataset.models[0].scores <= 0.1
    assert unscaled_bin["cases"] == row_mask.sum()
    expected_rate = np.average(dataset.truth[row_mask], weights=WEIGHTS[row_mask])
    assert unscaled_bin["observed"]["value"] == pytest.approx(expected_rate)
    assert scaled_bin["observed"]["high"] == pytest.approx(unscaled_bin["observed"]["high"])


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_slice_and_complement_metrics_match_sklearn(weights):
    dataset = with_columns(datasets.create_binary(weights=weights), site=SITES)
    truth, scores = dataset.truth, dataset.models[0].scores
    oracles = {"roc_auc": (sk.roc_auc_score, scores), "f1": (sk.f1_score, scores >= 0.5)}
    slices = create_json_record(dataset, slices=("site",), metrics=(*oracles, "ece"))["slices"]
    assert [slice_record["value"] for slice_record in slices] == ["north", "south", "west"]
    for slice_record in slices:
        row_mask = np.equal(SITES, slice_record["value"])
        assert (
            slice_record["rows"]
            == row_mask.sum()
            == sum(bin_record["cases"] for bin_record in slice_record["calibration"]["bins"])
        )
        for metric_id, (oracle, predictions) in oracles.items():
            slice_value, complement_value = (
                oracle(
                    truth[mask],
                    predictions[mask],
                    sample_weight=None if weights is None else weights[mask],
                )
                for mask in (row_mask, ~row_mask)
            )
            assert slice_record["metrics"][metric_id]["value"] == pytest.approx(slice_value)
            assert slice_record["against_rest"][metric_id]["rest"]["value"] == pytest.approx(
                complement_value
            )
            assert slice_record["against_rest"][metric_id]["difference"]["value"] == pytest.approx(
                slice_value - complement_value
            )


def test_proportion_difference_interval_matches_newcombe():
    dataset = with_columns(datasets.create_multiclass(), site=SITES)
    is_correct, is_north = dataset.models[0].scores.argmax(1) == dataset.truth, SITES == "north"
    slice_record = create_json_record(dataset, slices=("site",), metrics=("accuracy",))["slices"][0]
    difference = slice_record["against_rest"]["accuracy"]["difference"]
    counts = (
        is_correct[is_north].sum(),
        is_north.sum(),
        is_correct[~is_north].sum(),
        (~is_north).sum(),
    )
    expected = confint_proportions_2indep(*counts, method="newcomb")
    assert (difference["low"], difference["high"]) == pytest.approx(expected)


def test_single_class_slice_has_undefined_auc_with_reason():
    dataset = datasets.create_binary()
    record = create_json_record(
        with_columns(dataset, y=dataset.truth), slices=("y",), metrics=("roc_auc",)
    )
    expected = {"value": None, "reason": "The truth holds only one class."}
    assert [slice_record["metrics"]["roc_auc"] for slice_record in record["slices"]] == [
        expected
    ] * 2


def test_unknown_slice_column_raises_in_record_and_shows_note_in_view():
    dataset = with_columns(datasets.create_binary(), site=SITES)
    with pytest.raises(InputError, match="unknown_column"):
        create_json_record(dataset, slices=("city",))
    controls, note = SLICES_VIEW.build(ViewContext(State(dataset, Settings(slices=("city",)))))
    assert "city" in note.text
    assert ("site", "site") in controls.items[0].options


@pytest.mark.parametrize("create_dataset", [datasets.create_binary, datasets.create_regression])
def test_record_is_empty_when_only_other_metrics_are_requested(create_dataset):
    dataset = create_dataset()
    assert create_json_record(dataset, metrics=("roc_auc" if dataset.classes else "mae",)) == {}


def test_qq_plot_pairs_sorted_residuals_with_normal_quantiles():
    outcomes = ViewContext(State(datasets.create_regression(150))).outcomes
    distribution = compute_qq_plot_data(outcomes)
    np.testing.assert_array_equal(distribution.residual_quantiles, np.sort(outcomes.residuals))
    np.testing.assert_allclose(
        distribution.normal_quantiles, stats.norm.ppf((np.arange(150) + 0.5) / 150)
    )


def test_downsampled_qq_plot_keeps_extremes_and_expands_counts():
    counts = np.random.default_rng(0).integers(1, 9, 3000)
    outcomes = ViewContext(State(datasets.create_regression(3000, counts=1.0 * counts))).outcomes
    expanded_outcomes = replace(outcomes.select_rows(np.arange(3000).repeat(counts)), counts=None)
    observed = compute_qq_plot_data(outcomes).residual_quantiles
    np.testing.assert_array_equal(
        observed, compute_qq_plot_data(expanded_outcomes).residual_quantiles
    )
    assert [*observed[[0, -1]]] == [outcomes.residuals.min(), outcomes.residuals.max()]
    assert len(observed) <= 400


def test_largest_errors_have_expected_rows_and_squared_error_share():
    outcomes = ViewContext(State(datasets.create_regression(weights=WEIGHTS))).outcomes
    row_indexes = np.argsort(-np.abs(outcomes.residuals))[:10]
    squared_errors = WEIGHTS * outcomes.residuals**2
    assert find_largest_errors(outcomes).row_indexes.tolist() == row_indexes.tolist()
    assert find_largest_errors(outcomes).squared_error_fraction == pytest.approx(
        squared_errors[row_indexes].sum() / squared_errors.sum()
    )


def test_error_by_range_covers_every_row():
    dataset = datasets.create_regression()
    truth, predicted = dataset.truth, dataset.models[0].predicted
    ranges = create_json_record(dataset)["error_by_range"]
    assert sum(range_record["rows"] for range_record in ranges) == 400
    for range_record in ranges:
        row_mask = (truth >= (range_record["from"] or -np.inf)) & (
            truth < (range_record["below"] or np.inf)
        )
        expected = sk.mean_absolute_error(truth[row_mask], predicted[row_mask])
        assert range_record["metrics"]["mae"]["value"] == pytest.approx(expected)


def iter_edge_case_datasets():
    for create_dataset in (
        datasets.create_binary,
        datasets.create_multiclass,
        datasets.create_regression,
    ):
        yield create_dataset(1)
        yield create_dataset(60, weights=np.arange(60.0) % 2, groups=np.arange(60) // 20)
    regression_dataset = datasets.create_regression(60)
    yield replace(regression_dataset, models=(Model("exact", predicted=regression_dataset.truth),))
    yield replace(datasets.create_binary(60), truth=np.zeros(60, dtype=np.int8))
    yield replace(
        datasets.create_binary(60), models=(Model("labels", predicted=np.arange(60) % 2),)
    )


@pytest.mark.parametrize("language", ["en", "ar"])
@pytest.mark.parametrize("dataset", list(iter_edge_case_datasets()))
def test_edge_cases_produce_rectangular_tables_and_strict_json(dataset, language):
    row_indexes = np.arange(dataset.row_count)
    dataset = with_columns(
        dataset, odd=row_indexes % 2, same=0 * row_indexes, empty=np.nan * row_indexes
    )
    settings = Settings(slices=("odd", "same", "empty"), find_slices=True, intervals=FAST_INTERVALS)
    state = State(dataset, settings, localizer=Localizer(language))
    for context in (
        ViewContext(state, blocking=False),
        ViewContext(state),
        ViewContext(state, is_report=True),
    ):
        available_views = [view for view in WORKSPACE.views if view.is_available(dataset)]
        for block in (block for view in available_views for block in view.build(context)):
            if isinstance(block, Table):
                assert {len(row.cells) for row in block.rows} == {len(block.columns)}
    record = create_json_record(dataset, slices=settings.slices, find_slices=True)
    assert sum(slice_record["rows"] for slice_record in record["slices"]) == 3 * dataset.row_count


def test_non_blocking_pass_shows_slice_values_and_defers_intervals():
    state = State(with_columns(datasets.create_binary(), site=SITES), Settings(primary="recall"))
    SLICES_VIEW.build(ViewContext(state))
    non_blocking_context = ViewContext(state.with_threshold(0.2), blocking=False)
    partial_table = SLICES_VIEW.build(non_blocking_context)[1]
    complete_table = SLICES_VIEW.build(ViewContext(non_blocking_context.state))[1]
    assert non_blocking_context.is_incomplete
    assert [row.cells[2] for row in partial_table.rows] == [
        row.cells[2] for row in complete_table.rows
    ]
    assert partial_table.rows[0].cells[4].text == "…" != complete_table.rows[0].cells[4].text


def test_residual_quantile_intervals_have_binomial_coverage():
    dataset = datasets.create_regression(100)
    residuals = np.sort(dataset.models[0].predicted - dataset.truth)
    quantiles = create_json_record(dataset)["residuals"]["quantiles"]
    for probability in 0.25, 0.5, 0.75:
        estimate = quantiles[str(probability)]
        assert estimate["value"] == np.quantile(residuals, probability, method="inverted_cdf")
        low_rank, high_rank = np.searchsorted(residuals, [estimate["low"], estimate["high"]])
        assert 0.95 <= np.diff(stats.binom.cdf([low_rank, high_rank], 100, probability))[0] < 0.98
    assert "low" not in quantiles["0.05"]
