from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalgui.data.dataset import Factor
from evalgui.data.settings import IntervalMode, IntervalSettings, Settings
from evalgui.export.records.comparison import serialize_comparisons, serialize_fold_metrics
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.localizer import Localizer
from evalgui.views.compare.conclusion import build_comparison_conclusion
from evalgui.views.compare.workspace import WORKSPACE
from evalgui.views.core.blocks import Note, Table
from evalgui.views.core.chart import Bars, Chart
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.shared.fold_cells import build_fold_summary_cell
from tests import datasets

VIEWS_BY_ID = {view.id: view for view in WORKSPACE.views}


def create_context(dataset, language="en", **settings):
    return ViewContext(State(dataset, Settings(**settings), localizer=Localizer(language)))


def find_first(item_type, items):
    return next(item for item in items if isinstance(item, item_type))


def with_folds(dataset, fold_count):
    labels = tuple(map(str, range(min(fold_count, dataset.row_count))))
    return replace(dataset, folds=Factor("fold", np.arange(dataset.row_count) % fold_count, labels))


def test_verdict_names_better_model_and_difference():
    dataset = datasets.create_regression(2000, model_count=2)
    dataset = replace(dataset, models=dataset.models[::-1])
    (pair,) = serialize_comparisons(
        create_context(dataset, metrics=("mae",)).evaluation, Localizer()
    )["comparisons"]
    difference, low, high = (f"{pair[key]:.3f}" for key in ("difference", "low", "high"))
    assert (pair["a"], pair["b"]) == ("model B", "model A")
    assert pair["low"] > 0
    english_text, arabic_text = (
        build_comparison_conclusion(create_context(dataset, language))[0].text
        for language in ("en", "ar")
    )
    assert english_text.startswith("model A is better than model B")
    assert english_text.endswith(f"by {difference} (95% interval {low} to {high}).")
    assert strip_bidi_controls(arabic_text).startswith("يتفوق النموذج model A على model B")
    assert f"من {low} إلى {high}" in strip_bidi_controls(arabic_text)


def test_verdict_does_not_claim_equality_when_not_significant():
    text = build_comparison_conclusion(
        create_context(datasets.create_binary(60, model_count=2, prevalence=0.5))
    )[0].text
    assert text.startswith("No clear difference")
    assert "not ruled out" in text


def test_leaderboard_shows_significance_against_best_model():
    dataset = datasets.create_regression(500, model_count=6)
    best_model = dataset.models[0]
    jitter = np.random.default_rng(1).normal(0, 0.2, 500)
    similar_model = replace(best_model, name="rival", predicted=best_model.predicted + jitter)
    dataset = replace(dataset, models=(dataset.models[5], best_model, similar_model))
    rows = find_first(Table, VIEWS_BY_ID["leaderboard"].build(create_context(dataset))).rows
    assert [row.cells[-1].text for row in rows] == [
        "leads",
        "no clear difference",
        "clearly behind",
    ]
    assert rows[2].cells[1].text == "model F"


def test_single_model_shows_hint_instead_of_comparison():
    context = create_context(datasets.create_binary())
    assert build_comparison_conclusion(context) == []
    assert serialize_comparisons(context.evaluation, context.localizer) == {"comparisons": []}
    assert find_first(Note, VIEWS_BY_ID["leaderboard"].build(context)).text.startswith(
        "To compare models"
    )


def test_undefined_folds_are_reported():
    dataset = datasets.create_binary(90)
    codes = np.where(dataset.truth == 1, np.arange(90) % 2, np.arange(90) % 3)
    context = create_context(replace(dataset, folds=Factor("fold", codes, ("a", "b", "c"))))
    fold_record = serialize_fold_metrics(context.evaluation, 0, context.localizer)["folds"][
        "roc_auc"
    ]
    assert fold_record["values"][2] is None
    assert fold_record["mean"] == pytest.approx(np.mean(fold_record["values"][:2]))
    blocks = VIEWS_BY_ID["fold_table"].build(context)
    assert find_first(Table, blocks).rows[-1].cells[1].text == "undefined"
    assert "Undefined in one fold" in find_first(Note, blocks).text


@pytest.mark.parametrize("metric_id", ["accuracy", "roc_auc", "brier"])
def test_bootstrap_histogram_counts_all_replicates_and_marks_interval(metric_id):
    intervals = IntervalSettings(IntervalMode.BOOTSTRAP, replicates=1500)
    context = create_context(datasets.create_binary(), primary=metric_id, intervals=intervals)
    layers = find_first(Chart, VIEWS_BY_ID["bootstrap"].build(context)).layers
    interval = context.evaluation.estimate_metric(0, context.evaluation.primary_metric).interval
    assert find_first(Bars, layers).heights.sum() == 1500
    assert (layers[2].position, layers[3].position) == (interval.low, interval.high)


def test_non_blocking_pass_defers_paired_tests():
    state = State(datasets.create_binary(model_count=3))
    uncached_context = ViewContext(state, blocking=False)
    rows = find_first(Table, VIEWS_BY_ID["leaderboard"].build(uncached_context)).rows
    assert uncached_context.is_incomplete
    assert [row.cells[-1].text for row in rows[1:]] == ["…", "…"]
    VIEWS_BY_ID["leaderboard"].build(ViewContext(state))
    cached_context = ViewContext(state, blocking=False)
    VIEWS_BY_ID["leaderboard"].build(cached_context)
    assert not cached_context.is_incomplete


@given(
    create_dataset=st.sampled_from(
        [datasets.create_binary, datasets.create_multiclass, datasets.create_regression]
    ),
    row_count=st.sampled_from([1, 2, 4, 12, 150]),
    model_count=st.sampled_from([1, 2, 8]),
    fold_count=st.sampled_from([0, 1, 3, 40]),
    design_field=st.sampled_from(["weights", "counts", "groups", None]),
    mode=st.sampled_from(list(IntervalMode)),
    language=st.sampled_from(["en", "ar"]),
    seed=st.integers(0, 99),
)
def test_every_view_builds_blocks_for_any_dataset(
    create_dataset, row_count, model_count, fold_count, design_field, mode, language, seed
):
    design_values = (np.arange(row_count) + 1) % 3
    dataset_fields = {"groups": np.arange(row_count) // 3} if design_field == "groups" else {}
    dataset_fields |= (
        {design_field: design_values + 0.0} if design_field in ("weights", "counts") else {}
    )
    dataset = create_dataset(row_count, model_count=model_count, seed=seed, **dataset_fields)
    dataset = with_folds(dataset, fold_count) if fold_count else dataset
    context = create_context(dataset, language, intervals=IntervalSettings(mode, replicates=100))
    metrics = context.evaluation.metrics
    context = ViewContext(context.state.with_settings(primary=metrics[seed % len(metrics)].id))
    assert all(view.build(context) for view in WORKSPACE.views if view.is_available(dataset))
    for pair in serialize_comparisons(context.evaluation, context.localizer)["comparisons"]:
        if pair["p_value"] is not None:
            assert 0 < pair["p_value"] <= pair["p_adjusted"] <= 1, pair
        if pair["low"] is not None:
            assert pair["low"] <= pair["difference"] <= pair["high"], pair


def test_fold_cell_has_mean_and_standard_deviation():
    context = create_context(
        with_folds(datasets.create_regression(100, model_count=2), 5), primary="mae"
    )
    dataset = context.evaluation.dataset
    fold_maes = np.abs(dataset.models[0].predicted - dataset.truth).reshape(-1, 5).mean(axis=0)
    cell = build_fold_summary_cell(context, 0, context.evaluation.primary_metric)
    assert (cell.value, cell.standard_deviation) == pytest.approx(
        (fold_maes.mean(), fold_maes.std(ddof=1))
    )


@pytest.mark.parametrize(("fold_count", "has_warning"), [(3, True), (10, False)])
def test_insignificant_difference_is_muted_and_warns_of_few_folds(fold_count, has_warning):
    blocks = VIEWS_BY_ID["leaderboard"].build(
        create_context(with_folds(datasets.create_regression(30, model_count=2), fold_count))
    )
    status_cell = find_first(Table, blocks).rows[1].cells[-1]
    assert (status_cell.text, status_cell.tone) == ("no clear difference", "muted")
    assert (
        any("so few folds" in block.text for block in blocks if isinstance(block, Note))
        == has_warning
    )


def test_verdict_warns_of_classic_test_with_small_class():
    dataset = datasets.create_binary(100, model_count=2, prevalence=0.1)
    classic_settings = IntervalSettings(IntervalMode.CLASSIC)
    assert (
        "too readily"
        in build_comparison_conclusion(create_context(dataset, intervals=classic_settings))[1].text
    )
