import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from evalgui.analysis.decision.metric_recommendation import (
    ChooserAnswers,
    CostlierError,
    LargeErrorCost,
    OutputUse,
    recommend_metric,
)
from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.fitting.threshold_rules import parse_threshold_rule
from evalgui.data.dataset import Dataset, Model
from evalgui.data.settings import Settings
from evalgui.data.tasks import BINARY_TASK, TaskId
from evalgui.export.records.decision import serialize_decision_analysis
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Note
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext
from evalgui.views.decide.common import format_threshold
from evalgui.views.decide.workspace import WORKSPACE
from tests.datasets import create_binary, create_multiclass, create_regression

WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 400)


def serialize_workspace(dataset, rule=None, **settings):
    settings = Settings(threshold=rule and parse_threshold_rule(rule), **settings)
    return serialize_decision_analysis(Evaluation(dataset, settings), 0, Localizer())


def matches_estimate(estimate, expected):
    """Return whether the serialized `estimate` equals `expected` and its interval contains it."""
    return (
        estimate["value"] == pytest.approx(expected)
        and estimate["low"] <= expected <= estimate["high"]
    )


@pytest.fixture(params=[None, WEIGHTS], ids=["plain", "weighted"])
def dataset(request):
    return create_binary(decimals=2, weights=request.param)


def test_threshold_table_matches_sklearn(dataset):
    rows = serialize_workspace(dataset)["cutoffs"]
    assert len(rows) == 11
    for row in rows:
        is_flagged = dataset.models[0].scores >= row["threshold"]
        assert row["rows_flagged"] == is_flagged.sum()
        for metric_id, oracle in ("recall", recall_score), ("precision", precision_score):
            expected = oracle(dataset.truth, is_flagged, sample_weight=dataset.weights)
            assert matches_estimate(row["metrics"][metric_id], expected)


def test_net_benefit_matches_definition(dataset):
    rows = serialize_workspace(dataset)["decision_curve"]
    assert [row["threshold"] for row in rows] == [0.05, 0.1, 0.2, 0.3, 0.5, 0.75]
    for row in rows:
        threshold = row["threshold"]
        benefits = np.where(dataset.truth == 1, 1, -threshold / (1 - threshold))
        is_treated = dataset.models[0].scores >= threshold
        assert matches_estimate(
            row["net_benefit"], np.average(benefits * is_treated, weights=dataset.weights)
        )
        assert row["treat_all"] == pytest.approx(np.average(benefits, weights=dataset.weights))


def test_gain_and_lift_match_definition():
    dataset = create_binary(1000)
    ranked_truth = dataset.truth[np.argsort(-dataset.models[0].scores)]
    rows = serialize_workspace(dataset)["gain"]
    for row, top_count in zip(rows, (10, 50, 100, 200, 300, 500), strict=True):
        assert row["flagged"] == top_count / 1000
        assert matches_estimate(row["gain"], ranked_truth[:top_count].sum() / ranked_truth.sum())
        assert matches_estimate(row["lift"], ranked_truth[:top_count].mean() / ranked_truth.mean())


def test_prevalence_adjustment_equals_class_reweighting(dataset):
    truth, weights = dataset.truth, np.ones(400) if dataset.weights is None else dataset.weights
    class_weights = np.array([0.98, 0.02]) / np.bincount(truth, weights)
    is_flagged = dataset.models[0].scores >= 0.5
    tn, fp, fn, tp = confusion_matrix(
        truth, is_flagged, sample_weight=weights * class_weights[truth]
    ).ravel()
    adjusted_metrics = serialize_workspace(dataset, prevalence=0.02, cost_fn=5.0)["at_prevalence"][
        "metrics"
    ]
    assert matches_estimate(adjusted_metrics["precision"], tp / (tp + fp))
    assert matches_estimate(adjusted_metrics["npv"], tn / (tn + fn))
    assert matches_estimate(adjusted_metrics["expected_cost"], fp + 5 * fn)


def test_unmet_rule_appears_in_json_and_report():
    dataset = create_binary(decimals=0)
    document = serialize_workspace(dataset, "precision>=0.99")
    rule = document["threshold_rule"]
    assert (rule["asked"], rule["in_force"], rule["met"]) == ("precision>=0.99", None, False)
    assert rule["reason"].startswith("No threshold gives a precision of 99%")
    assert "cross_validated" not in document
    context = ViewContext(
        State(dataset, Settings(threshold=parse_threshold_rule("precision>=0.99"))), is_report=True
    )
    (view,) = (view for view in WORKSPACE.views if view.id == "threshold")
    assert any(
        isinstance(block, Note) and "cannot be met" in block.text for block in view.build(context)
    )


def test_explicit_metric_list_omits_optional_sections():
    assert serialize_workspace(create_binary(), metrics=("roc_auc",)) == {}
    document = serialize_workspace(create_binary(), "f2", metrics=("recall",))
    assert set(document) == {"threshold_rule", "cross_validated"}
    assert list(document["cross_validated"]["metrics"]) == ["f_beta", "recall"]


def test_formatted_threshold_flags_same_rows():
    dataset = create_binary(2000)
    context, scores = ViewContext(State(dataset)), dataset.models[0].scores
    for score in scores[:200]:
        parsed_threshold = float(format_threshold(context, score))
        assert (scores >= parsed_threshold).sum() == (scores >= score).sum()


def assert_every_view_builds(dataset, settings, language):
    for is_report in (False, True):
        context = ViewContext(
            State(dataset, settings, localizer=Localizer(language)), is_report=is_report
        )
        for view in WORKSPACE.views:
            if view.is_available(dataset):
                assert view.build(context) or is_report
    record = serialize_decision_analysis(context.evaluation, 0, context.localizer)
    assert "nan" not in json.dumps(record, allow_nan=False)


@given(
    st.lists(
        st.tuples(st.integers(0, 1), st.sampled_from([0, 1e-9, 0.5, 0.7, 1]), st.integers(0, 2)),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([None, "2", "youden", "f2", "cost", "recall>=1", "precision>=1", "top=1"]),
    st.sampled_from(["probabilities", "scores", "labels", "both"]),
    st.booleans(),
    st.sampled_from(["en", "ar"]),
)
def test_views_build_for_tiny_and_degenerate_datasets(
    rows, rule, output_kind, is_weighted, language
):
    truth, scores, weights = map(np.array, zip(*rows, strict=True))
    model = Model("m", scores=scores + 0.0, has_probabilities=output_kind != "scores")
    if output_kind in ("labels", "both"):
        model = replace(model, predicted=(scores > 0.5).astype(int))
    if output_kind == "labels":
        model = replace(model, scores=None, has_probabilities=False)
    weights = weights + 0.0 if is_weighted and weights.any() else None
    dataset = Dataset(BINARY_TASK, truth, (model,), ("no", "yes"), weights=weights)
    settings = Settings(
        threshold=rule and parse_threshold_rule(rule), prevalence=0.1, primary="recall"
    )
    assert_every_view_builds(dataset, settings, language)


@pytest.mark.parametrize("create_dataset", [create_multiclass, create_regression])
def test_views_build_for_non_binary_tasks(create_dataset):
    assert_every_view_builds(create_dataset(), Settings(primary="recall"), "ar")


@pytest.mark.parametrize(
    ("answers", "expected_id"),
    [
        (ChooserAnswers(worse=CostlierError.FALSE_NEGATIVE), "recall"),
        (ChooserAnswers(worse=CostlierError.FALSE_POSITIVE), "precision"),
        (ChooserAnswers(worse=CostlierError.NEITHER, rare=True), "f1"),
        (ChooserAnswers(worse=CostlierError.NEITHER, rare=False), "accuracy"),
        (ChooserAnswers(use=OutputUse.RANKING, rare=True), "average_precision"),
        (ChooserAnswers(use=OutputUse.RANKING, rare=False), "roc_auc"),
        (ChooserAnswers(use=OutputUse.PROBABILITY), "brier"),
        (ChooserAnswers(TaskId.MULTICLASS, rare=True), "f1_macro"),
        (ChooserAnswers(TaskId.MULTICLASS, ordered=True), "kappa_quadratic"),
        (ChooserAnswers(TaskId.REGRESSION, large_errors=LargeErrorCost.LINEAR), "mae"),
        (ChooserAnswers(TaskId.REGRESSION, large_errors=LargeErrorCost.QUADRATIC), "rmse"),
        (ChooserAnswers(TaskId.REGRESSION, large_errors=LargeErrorCost.RELATIVE), "mape"),
        (ChooserAnswers(TaskId.REGRESSION, large_errors=LargeErrorCost.IGNORED), "median_ae"),
    ],
)
def test_recommendation_has_expected_metric_and_translated_reason(answers, expected_id):
    recommendation = recommend_metric(answers)
    assert recommendation.metric_id == expected_id
    assert Localizer("ar").translate(recommendation.reason) != Localizer().translate(
        recommendation.reason
    )


def test_incomplete_answers_give_no_recommendation():
    assert (
        recommend_metric(ChooserAnswers())
        is recommend_metric(ChooserAnswers(worse=CostlierError.NEITHER))
        is None
    )
