import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgui.analysis.decision.cross_validation import cross_validate_threshold
from evalgui.analysis.evaluation import Evaluation
from evalgui.analysis.fitting.threshold_rules import format_threshold_rule, parse_threshold_rule
from evalgui.data.dataset import Dataset, Factor, Model
from evalgui.data.message import InputError, Message
from evalgui.data.settings import RuleKind, Settings, ThresholdRule
from evalgui.data.tasks import BINARY_TASK
from evalgui.metrics.count_metrics import F1
from evalgui.text.localizer import Localizer
from tests import datasets

TUNED_RULES = ["youden", "f1", "f2", "f0.5", "cost", "recall>=0.6", "recall>=1", "precision>=0.75"]
# A row is (truth, score in tenths, weight in tenths, count, fold).
ROW_STRATEGY = st.tuples(
    *(st.integers(*bounds) for bounds in [(0, 1), (0, 10), (0, 3), (1, 3), (0, 2)])
)


def create_dataset(rows, is_flipped=False, is_weighted=True):
    truth, score_tenths, weights, counts, folds = map(np.array, zip(*rows, strict=True))
    scores = (10 - score_tenths if is_flipped else score_tenths) / 10
    model = Model("m", scores=scores, has_probabilities=True, score_class=int(not is_flipped))
    weight_fields = {"weights": weights / 10, "counts": counts.astype(float)} if is_weighted else {}
    folds = Factor("fold", folds, ("a", "b", "c"))
    return Dataset(BINARY_TASK, truth, (model,), ("no", "yes"), folds=folds, **weight_fields)


def create_evaluation(dataset, rule, **overrides):
    return Evaluation(dataset, Settings(threshold=parse_threshold_rule(rule), **overrides))


def compute_exact_counts(rows, threshold):
    """Return TP, FN, FP and TN as fractions, at `threshold` in tenths."""
    return [
        sum(
            Fraction(weight * count, 10)
            for label, score, weight, count, _ in rows
            if label == truth and (score >= threshold) == is_flagged
        )
        for truth in (1, 0)
        for is_flagged in (True, False)
    ]


def find_threshold_by_brute_force(rows, rule_string, costs):
    """Return the highest optimal threshold in tenths, or None if the rule cannot be met.

    `costs` is (false positive cost, false negative cost). `math.inf` means that no row is flagged.
    """
    rule = parse_threshold_rule(rule_string)
    target = Fraction(str(rule.value))

    def compute_objective(threshold):
        tp, fn, fp, tn = compute_exact_counts(rows, threshold)
        if rule.kind is RuleKind.COST:
            return -(costs[0] * fp + costs[1] * fn)
        if not tp:
            return None
        if rule.kind is RuleKind.YOUDEN:
            return tp / (tp + fn) - fp / (fp + tn) if fp + tn else None
        if rule.kind is RuleKind.F_BETA:
            return (1 + target**2) * tp / ((1 + target**2) * tp + target**2 * fn + fp)
        if rule.kind is RuleKind.RECALL:
            return 0 if tp / (tp + fn) >= target else None
        return tp if tp / (tp + fp) >= target else None

    candidates = [
        (compute_objective(threshold), threshold)
        for threshold in {math.inf, *(row[1] for row in rows)}
    ]
    return max((pair for pair in candidates if pair[0] is not None), default=(0, None))[1]


def with_unit_weights(rows):
    return [(label, score, 10, 1, fold) for label, score, _, _, fold in rows]


@pytest.mark.parametrize("rule", TUNED_RULES)
@settings(max_examples=80)
@given(
    st.lists(ROW_STRATEGY, min_size=1, max_size=25),
    st.booleans(),
    st.booleans(),
    st.tuples(st.integers(0, 4), st.integers(0, 4)),
)
def test_rules_match_brute_force(rule, rows, is_flipped, is_weighted, costs):
    dataset = create_dataset(rows, is_flipped, is_weighted)
    resolved = create_evaluation(
        dataset, rule, cost_fp=costs[0], cost_fn=costs[1]
    ).resolve_threshold(0)
    rows = rows if is_weighted else with_unit_weights(rows)
    expected = find_threshold_by_brute_force(rows, rule, costs)
    if expected is None:
        assert resolved.fallback_reason and resolved.rule is None and not resolved.is_tuned
    elif expected == math.inf:
        assert all(row[1] / 10 < resolved.value < math.inf for row in rows if row[2])
    else:
        assert (resolved.value, resolved.is_tuned, resolved.fallback_reason) == (
            expected / 10,
            True,
            None,
        )


@given(st.lists(ROW_STRATEGY, min_size=1, max_size=25), st.integers(1, 40), st.booleans())
def test_top_rule_counts_cases_and_does_not_split_ties(rows, max_cases, is_flipped):
    resolved = create_evaluation(
        create_dataset(rows, is_flipped), f"top={max_cases}"
    ).resolve_threshold(0)
    feasible_scores = [
        candidate[1]
        for candidate in rows
        if sum(row[3] for row in rows if row[1] >= candidate[1]) <= max_cases
    ]
    assert not resolved.is_tuned
    assert (resolved.fallback_reason is None) == bool(feasible_scores)
    assert resolved.value == (min(feasible_scores) / 10 if feasible_scores else 0.5)


@pytest.mark.parametrize("rule", TUNED_RULES)
@settings(max_examples=25)
@given(st.lists(ROW_STRATEGY, min_size=10, max_size=30), st.booleans())
def test_each_fold_uses_threshold_fitted_on_other_folds(rule, rows, is_flipped):
    rows = [*rows, *((y, 3 + 6 * y + fold // 2, 1, 1, fold) for y in (0, 1) for fold in (0, 1, 2))]
    evaluation = create_evaluation(create_dataset(rows, is_flipped), rule, cost_fn=3.0)
    if evaluation.resolve_threshold(0).fallback_reason:
        assert find_threshold_by_brute_force(rows, rule, (1, 3)) is None
        return
    thresholds = [
        find_threshold_by_brute_force([row for row in rows if row[4] != fold], rule, (1, 3))
        for fold in range(3)
    ]
    fold_counts = [
        compute_exact_counts(
            [row for row in rows if row[4] == fold], math.inf if threshold is None else threshold
        )
        for fold, threshold in enumerate(thresholds)
    ]
    result = cross_validate_threshold(evaluation, 0)
    assert (result.fold_source, result.failed_fold_count) == ("file", thresholds.count(None))
    assert result.held_out_outcomes.compute_confusion_matrix(None).weights == pytest.approx(
        np.array(fold_counts, float).sum(0)
    )


def test_cross_validation_removes_tuning_bias():
    in_sample_values, held_out_values = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        model = Model("noise", scores=rng.random(80), has_probabilities=True)
        dataset = Dataset(BINARY_TASK, rng.integers(2, size=80), (model,), ("no", "yes"))
        evaluation = create_evaluation(dataset, "youden")
        metric = evaluation.get_metric("balanced_accuracy")
        in_sample_values.append(
            metric.compute_value(evaluation.get_outcomes(0), evaluation.get_threshold(0))
        )
        held_out_values.append(
            metric.compute_value(cross_validate_threshold(evaluation, 0).held_out_outcomes, None)
        )
    assert np.mean(in_sample_values) > 0.55
    assert np.mean(held_out_values) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("folds", [None, Factor("fold", np.arange(400) % 2, ("a", "b"))])
def test_rows_of_one_group_share_a_fold(folds):
    dataset = datasets.create_binary(400, groups=np.arange(400) // 200, folds=folds)
    result = cross_validate_threshold(create_evaluation(dataset, "f1"), 0)
    group_thresholds = []
    for row_indexes in np.split(np.arange(400), 2):
        model = replace(dataset.models[0], scores=dataset.models[0].scores[row_indexes])
        group_dataset = Dataset(BINARY_TASK, dataset.truth[row_indexes], (model,), dataset.classes)
        group_thresholds.append(create_evaluation(group_dataset, "f1").get_threshold(0))
    assert result.fold_source == "groups"
    assert sorted(result.thresholds) == sorted(group_thresholds)


def test_row_counts_are_split_across_folds():
    rows = [(1, 9, 10, 800, 0), (1, 1, 10, 200, 0), (0, 9, 10, 100, 0), (0, 1, 10, 9000, 0)]
    result = cross_validate_threshold(
        create_evaluation(replace(create_dataset(rows), folds=None), "f1"), 0
    )
    assert result.held_out_outcomes.compute_confusion_matrix(None).weights.tolist() == [
        800,
        200,
        100,
        9000,
    ]


def test_cross_validation_ignores_row_order():
    dataset = datasets.create_binary(300)
    model = replace(dataset.models[0], scores=dataset.models[0].scores[::-1])
    reversed_dataset = replace(dataset, truth=dataset.truth[::-1], models=(model,))
    expected, actual = (
        cross_validate_threshold(create_evaluation(variant, "f1"), 0).held_out_outcomes
        for variant in (dataset, reversed_dataset)
    )
    assert F1.compute_value(expected, None) == F1.compute_value(actual, None)


def test_one_positive_cannot_be_cross_validated():
    rows = [(1, 9, 1, 1, 0), *((0, score, 1, 1, score % 3) for score in range(8))]
    result = cross_validate_threshold(create_evaluation(create_dataset(rows), "f1"), 0)
    assert result == Message("rules.too_few_to_validate")


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("0.35", "fixed", 0.35),
        ("−1,5", "fixed", -1.5),
        ("1e-5", "fixed", 0.00001),
        ("٣٥٪", "fixed", 0.35),
        (" Youden ", "youden", 0),
        ("cost", "cost", 0),
        ("F2", "f_beta", 2),
        ("f٠٫٥", "f_beta", 0.5),
        ("recall >= 90%", "recall", 0.9),
        ("recall>=99.9%", "recall", 0.999),
        ("\u200fprecision≥٠٫٩٥", "precision", 0.95),
        ("top=۱۰۰", "top", 100),
        ("top:1,000", "top", 1000),
    ],
)
def test_parse_rule_accepts_input_variants(text, kind, value):
    assert parse_threshold_rule(text) == ThresholdRule(RuleKind(kind), value)


@pytest.mark.parametrize(
    "text",
    ["", "best", "nan", "inf", "1e999", "recall", "recall>=90", "precision>=0", "f0", "top=0",
     "top=1.5", "top=5%", "0.5.1", "f1=0.5"],
)  # fmt: skip
def test_invalid_rule_error_quotes_input(text):
    with pytest.raises(InputError) as error_info:
        parse_threshold_rule(text)
    assert f"“{text}”" in Localizer().translate(error_info.value.message)


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(0.01, 1), st.integers(1, 10**9))
def test_rule_round_trips_through_text(threshold, proportion, row_count):
    values = {"fixed": threshold, "youden": 0, "cost": 0, "top": row_count}
    for kind in RuleKind:
        rule = ThresholdRule(kind, values.get(kind, proportion))
        assert parse_threshold_rule(format_threshold_rule(rule)) == rule
