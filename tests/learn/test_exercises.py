"""Recomputes each exercise's answer from its displayed inputs, using exact fractions."""

import math
import re
from collections import Counter
from fractions import Fraction

import pytest
from statsmodels.stats.proportion import proportion_confint

from evalgui.charts.formula import render_formula_svg
from evalgui.learn.exercises.generation import QUESTION_GENERATORS, generate_exercise
from evalgui.learn.exercises.grading import Verdict, compute_verdict, grade_answers
from evalgui.learn.exercises.question import NumericPart
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Formula
from evalgui.views.core.chart import Points

EN, AR = Localizer(), Localizer("ar", arabic_digits=True)
SEEDS = range(1, 81)


def parse_numbers(question):
    matches = re.findall(r"\d+(?:\.\d+)?", question.text.replace(",", ""))
    return [Fraction(number) for number in matches]


def parse_table_rows(question):
    codes = {"+": "1", "−": "0"}
    return [
        [Fraction(codes.get(cell.text, cell.text)) for cell in row.cells[1:]]
        for row in question.data_blocks[0].rows
    ]


def create_matrix_oracle(formula):
    """Return an oracle that applies `formula(tp, fn, fp, tn)` to the displayed matrix."""
    return lambda question: [formula(*map(Fraction, question.data_blocks[0].values.ravel()))]


def solve_fill_matrix(question):
    pair_counts = Counter(zip(*parse_table_rows(question), strict=True))
    return [pair_counts[1, 1], pair_counts[1, 0], pair_counts[0, 1], pair_counts[0, 0]]


def solve_story_matrix(question):
    total, frauds, flagged, tp = parse_numbers(question)
    return [frauds - tp, flagged - tp, total - frauds - flagged + tp]


def solve_always_negative(question):
    total, positives = parse_numbers(question)
    return [1 - positives / total, 0, Fraction(1, 2)]


def solve_apply_threshold(question):
    truth, scores = parse_table_rows(question)
    flagged_labels = [
        label
        for label, score in zip(truth, scores, strict=True)
        if score >= parse_numbers(question)[0]
    ]
    return [sum(flagged_labels) / len(flagged_labels), sum(flagged_labels) / sum(truth)]


def solve_read_roc(question):
    (point,) = [
        layer
        for layer in question.data_blocks[0].layers
        if isinstance(layer, Points) and layer.size == "large"
    ]
    grid_position = point.x[0] * 5, point.y[0] * 5
    assert grid_position == pytest.approx(tuple(map(round, grid_position))), (
        "point is not on the 0.2 grid"
    )
    return [point.y[0], 1 - point.x[0]]


def solve_auc_pairs(question):
    cases = list(zip(*parse_table_rows(question), strict=True))
    is_concordant = [
        score_a > score_b
        for label_a, score_a in cases
        for label_b, score_b in cases
        if label_a > label_b
    ]
    return [Fraction(sum(is_concordant), len(is_concordant))]


def solve_average_precision(question):
    truth = [
        label
        for _, label in sorted(zip(*parse_table_rows(question)[::-1], strict=True), reverse=True)
    ]
    return [sum(sum(truth[:k]) / k for k, label in enumerate(truth, 1) if label) / sum(truth)]


def solve_base_rate(question):
    prevalence, recall, specificity = (number / 100 for number in parse_numbers(question))
    return [prevalence * recall / (prevalence * recall + (1 - prevalence) * (1 - specificity))]


def solve_errors(question):
    residuals = [p - t for t, p in zip(*parse_table_rows(question), strict=True)]
    return [sum(map(abs, residuals)) / 5, math.sqrt(sum(residual**2 for residual in residuals) / 5)]


def solve_r2(question):
    truth, predicted = parse_table_rows(question)
    residual_sum_of_squares = sum((p - t) ** 2 for t, p in zip(truth, predicted, strict=True))
    return [1 - residual_sum_of_squares / sum((t - sum(truth) / 5) ** 2 for t in truth)]


def solve_cost(question):
    fn_cost, fp_cost = parse_numbers(question)
    oracle = create_matrix_oracle(
        lambda tp, fn, fp, tn: (fn_cost * fn + fp_cost * fp) / (tp + fn + fp + tn)
    )
    return oracle(question)


def solve_pick_metric(question):
    metric_by_keyword = {
        "missed": "Recall",
        "serious loss": "Precision",
        "real customer": "Precision",
        "matters equally": "Balanced accuracy",
        "exactly twice": "MAE",
        "blackout": "RMSE",
    }
    (expected_metric,) = {
        metric for keyword, metric in metric_by_keyword.items() if keyword in question.text
    }
    return [question.parts[0].options.index(expected_metric)]


def solve_judge_intervals(question):
    sample_size, limits = int(parse_numbers(question)[0]), []
    for row in question.data_blocks[0].rows:
        limits.append(
            proportion_confint(
                round(row.cells[1].value * sample_size), sample_size, method="wilson"
            )
        )
        assert row.cells[2].value == pytest.approx(limits[-1], abs=1e-3)
    (a_low, a_high), (b_low, b_high) = limits
    return [0 if a_low > b_high else 1 if b_low > a_high else 2]


ORACLES = {
    "precision": create_matrix_oracle(lambda tp, fn, fp, tn: tp / (tp + fp)),
    "recall": create_matrix_oracle(lambda tp, fn, fp, tn: tp / (tp + fn)),
    "specificity": create_matrix_oracle(lambda tp, fn, fp, tn: tn / (tn + fp)),
    "f1": create_matrix_oracle(lambda tp, fn, fp, tn: 2 / ((tp + fp) / tp + (tp + fn) / tp)),
    "balanced_accuracy": create_matrix_oracle(
        lambda tp, fn, fp, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2
    ),
    **{
        oracle.__name__.removeprefix("solve_"): oracle
        for oracle in (
            *(
                solve_fill_matrix,
                solve_story_matrix,
                solve_always_negative,
                solve_apply_threshold,
                solve_read_roc,
                solve_auc_pairs,
            ),
            *(
                solve_average_precision,
                solve_base_rate,
                solve_errors,
                solve_r2,
                solve_cost,
                solve_pick_metric,
                solve_judge_intervals,
            ),
        )
    },
}
"""Keyed by exercise kind. A function named `solve_<kind>` is the oracle of that kind."""


def list_correct_answers(question):
    return [
        part.value if isinstance(part, NumericPart) else part.correct_index
        for part in question.parts
    ]


@pytest.mark.parametrize("kind", QUESTION_GENERATORS)
def test_answers_match_independent_oracle(kind):
    distinct_answers = set()
    for seed in SEEDS:
        question = generate_exercise(EN, kind, seed)
        expected = [float(value) for value in ORACLES[kind](question)]
        assert list_correct_answers(question) == pytest.approx(expected, abs=1e-12), seed
        answer_texts = [f"{round(value, 2):g}" for value in expected]
        assert compute_verdict(EN, question, answer_texts) is Verdict.CORRECT, seed
        distinct_answers.add(tuple(expected))
    assert len(distinct_answers) >= (8 if isinstance(question.parts[0], NumericPart) else 3)


@pytest.mark.parametrize("kind", QUESTION_GENERATORS)
def test_common_mistakes_are_graded_wrong_with_specific_feedback(kind):
    for seed in SEEDS[:20]:
        question = generate_exercise(EN, kind, seed)
        for part_index, part in enumerate(question.parts):
            for mistake in getattr(part, "mistakes", ()):
                answer_texts = [f"{value:g}" for value in list_correct_answers(question)]
                answer_texts[part_index] = f"{mistake.value:.3f}"
                result = grade_answers(EN, question, answer_texts)[part_index]
                assert (result.verdict, result.feedback) == (Verdict.INCORRECT, mistake.feedback), (
                    seed
                )
        assert question.solution


def test_precision_entered_for_recall_is_recognized():
    question = generate_exercise(EN, "recall", 7)
    (tp, _), (fp, _) = question.data_blocks[0].values
    (result,) = grade_answers(EN, question, [f"{tp:g}/{tp + fp:g}"])
    assert result.feedback == "That is the value of another metric: Precision."


@pytest.mark.parametrize("kind", QUESTION_GENERATORS)
def test_language_changes_text_but_not_answers(kind):
    english_question = generate_exercise(EN, kind, 5)
    arabic_question = generate_exercise(AR, kind, 5)
    assert (english_question.id, list_correct_answers(english_question)) == (
        arabic_question.id,
        list_correct_answers(arabic_question),
    )
    assert re.search("[ء-ي]", arabic_question.text) and not re.search(
        "[0-9]{2}", arabic_question.text
    )


@pytest.mark.parametrize(
    "kind", sorted(set(QUESTION_GENERATORS) - {"fill_matrix", "pick_metric", "judge_intervals"})
)
def test_solution_formulas_render_and_contain_answer(kind):
    question = generate_exercise(EN, kind, 3)
    formulas = [block.latex for block in question.solution if isinstance(block, Formula)]
    assert all(b"<path" in render_formula_svg(latex, "#000000") for latex in formulas)
    results = [
        float(match)
        for match in re.findall(r"(?:=|approx) (-?[\d.]+)(?=$| \\qquad)", "\n".join(formulas), re.M)
    ]
    for value in list_correct_answers(question):
        assert any(abs(value - result) < 6e-4 for result in results)
