from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from evalgui.analysis.partitions.slice_loss_test import SliceLossTest
from evalgui.analysis.partitions.slice_losses import create_loss_functions
from evalgui.data.dataset import Dataset, Model
from evalgui.data.tasks import BINARY_TASK, MULTICLASS_TASK
from evalgui.metrics.outcomes import Outcomes
from tests import datasets
from tests.diagnose.null_datasets import (
    FACTORY_BY_SCENARIO,
    count_false_positives,
    run_weak_slice_search,
    with_noise_columns,
)
from tests.diagnose.source_columns import with_columns


@pytest.mark.parametrize("scenario", FACTORY_BY_SCENARIO)
def test_false_positive_rate_does_not_exceed_five_percent(scenario):
    assert count_false_positives(scenario, run_count=100, row_count=800) <= 5


def with_injected_weak_slice(dataset, rng, slice_fraction=0.1, **dataset_changes):
    """Add noise columns and a `site` column; the predictions at site "X" are shuffled."""
    row_mask = rng.random(dataset.row_count) < slice_fraction
    row_mask = row_mask if dataset.groups is None else row_mask[dataset.groups]
    model = dataset.models[0]
    field_name = "predicted" if model.scores is None else "scores"
    predictions = getattr(model, field_name).copy()
    predictions[row_mask] = rng.permutation(predictions[row_mask])
    dataset = replace(
        dataset, models=(replace(model, **{field_name: predictions}),), **dataset_changes
    )
    noise_columns = with_noise_columns(dataset, rng, columns_per_type=10).columns
    site = np.where(row_mask, "X", rng.choice(list("ABC"), dataset.row_count))
    return with_columns(
        dataset,
        **{name: noise_columns.get_values(name) for name in noise_columns.column_names},
        site=site,
    )


@pytest.mark.parametrize(
    "scenario",
    ["binary", "multi-class", "normal errors", "Cauchy errors", "weights", "grouped errors"],
)
def test_injected_weak_slice_ranks_first(scenario):
    rng = np.random.default_rng(2)
    top_slice = run_weak_slice_search(
        with_injected_weak_slice(
            FACTORY_BY_SCENARIO[scenario](rng, 20_000 if "weig" in scenario else 8000), rng
        )
    ).weak_slices[0]
    assert (top_slice.comparison.data_slice.column, top_slice.comparison.data_slice.value) == (
        "site",
        "X",
    )


def test_weak_scores_are_detected_without_positive_predictions():
    rng = np.random.default_rng(3)
    dataset = datasets.create_binary(20_000, seed=rng, prevalence=0.03)
    low_score_model = replace(dataset.models[0], scores=dataset.models[0].scores / 3)
    top_slice = run_weak_slice_search(
        with_injected_weak_slice(replace(dataset, models=(low_score_model,)), rng)
    ).weak_slices[0]
    assert (top_slice.comparison.data_slice.value, top_slice.metric.id) == ("X", "roc_auc")
    assert (
        top_slice.comparison.estimate.value
        < 0.65
        < 0.85
        < top_slice.comparison.complement_estimate.value
    )


def test_role_columns_are_not_searched():
    rng = np.random.default_rng(4)
    result = run_weak_slice_search(
        with_injected_weak_slice(datasets.create_binary(4000), rng, role_columns=("site",))
    )
    assert (result.column_count, result.weak_slices) == (30, ())


def test_weak_slice_is_detected_among_hundreds_of_values():
    dataset = datasets.create_regression(30_000)
    store_codes = np.append(np.arange(29_970) % 400, np.full(30, 400))
    dataset.models[0].predicted[store_codes == 400] += 20
    result = run_weak_slice_search(
        with_columns(dataset, store=[f"s{code}" for code in store_codes])
    )
    assert [weak_slice.comparison.data_slice.value for weak_slice in result.weak_slices] == ["s400"]
    assert (result.slice_count, result.test_count) == (401, 802)


def test_counts_increase_sample_size_and_weights_do_not():
    truth, predicted, site = np.indices((2, 2, 2)).reshape(3, -1)
    counts = np.where(truth == predicted, 200, np.where(site, 60, 20))

    def create_dataset(repeats=1, **dataset_fields):
        model = Model("m", predicted=predicted.repeat(repeats))
        dataset = Dataset(
            BINARY_TASK, truth.repeat(repeats), (model,), ("no", "yes"), **dataset_fields
        )
        return with_columns(dataset, site=site.repeat(repeats))

    (slice_from_counts,) = run_weak_slice_search(create_dataset(counts=1.0 * counts)).weak_slices
    (slice_from_rows,) = run_weak_slice_search(create_dataset(counts)).weak_slices
    assert slice_from_counts.p_adjusted == pytest.approx(slice_from_rows.p_adjusted)
    assert slice_from_counts.comparison.case_count == slice_from_rows.comparison.row_count == 520
    assert (
        run_weak_slice_search(create_dataset(2, weights=1.0 * counts.repeat(2))).weak_slices == ()
    )


def test_single_outlier_group_is_not_a_weak_slice():
    dataset = datasets.create_regression(2000, groups=np.arange(2000) // 100)
    dataset.models[0].predicted[:100] += 30
    dataset = with_columns(dataset, device=np.where(np.arange(2000) < 100, "old", "new"))
    assert run_weak_slice_search(dataset).weak_slices == ()
    assert run_weak_slice_search(replace(dataset, groups=None)).weak_slices


def test_perfect_model_runs_no_slice_tests():
    dataset = datasets.create_regression(100)
    dataset = replace(dataset, models=(Model("m", predicted=dataset.truth),))
    assert run_weak_slice_search(with_columns(dataset, x=np.arange(100))).test_count == 0


@pytest.mark.parametrize("counts", [(8, 20, 60, 2000), (4, 15, 10, 5000), (150, 400, 900, 4000)])
def test_tail_z_score_conservatively_approximates_fisher_exact_test(counts):
    slice_error_count, slice_size, complement_error_count, complement_size = counts
    errors = np.append(
        np.arange(slice_size) < slice_error_count,
        np.arange(complement_size) < complement_error_count,
    )
    outcomes = Outcomes(MULTICLASS_TASK, np.zeros(len(errors), int), 3, errors.astype(int))
    loss_test = SliceLossTest(outcomes, *create_loss_functions(outcomes, None))
    z_score = loss_test.compute_z_scores(np.arange(len(errors)) >= slice_size, 2)[0, 0]
    exact_p_value = stats.hypergeom.sf(
        slice_error_count - 1,
        slice_size + complement_size,
        slice_error_count + complement_error_count,
        slice_size,
    )
    assert -0.3 < z_score - stats.norm.isf(exact_p_value) < 0.01
