"""Generators of questions about thresholds, the ROC curve, AUC and average precision."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from evalgui.data.dataset import Dataset
from evalgui.learn.charts import build_metric_formula, build_partial_roc_chart
from evalgui.learn.contexts import (
    compute_confusion_cells,
    compute_metric_value,
    create_simulation_context,
)
from evalgui.learn.exercises.building_blocks import (
    build_score_table,
    create_metric_question_part,
    create_wrong_metric_mistake,
    format_latex_fraction,
)
from evalgui.learn.exercises.question import CommonMistake, Question
from evalgui.learn.simulation import create_score_dataset
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Formula, Note


def _generate_ranked_dataset(
    localizer: Localizer, rng: RandomState, positive_count: int, negative_count: int
) -> Dataset:
    """Return cases with distinct scores in descending order and a ROC AUC in (0.55, 0.95)."""
    truth = np.repeat([1, 0], (positive_count, negative_count))
    scores = np.sort(rng.choice(np.arange(1, 20), len(truth), replace=False))[::-1] / 20
    while True:
        order = np.argsort(-truth - 1.2 * rng.standard_normal(len(truth)))
        dataset = create_score_dataset(localizer, truth[order], scores)
        if (
            0.55
            < compute_metric_value(create_simulation_context(dataset, localizer), "roc_auc")
            < 0.95
        ):
            return dataset


def generate_apply_threshold_question(localizer: Localizer, rng: RandomState) -> Question:
    positive_count = rng.randint(3, 8)
    dataset = _generate_ranked_dataset(localizer, rng, positive_count, 11 - positive_count)
    scores = create_simulation_context(dataset, localizer).outcomes.scores
    # Use the score of a positive case, so that the answer depends on the rule for ties.
    threshold = float(scores[np.flatnonzero(dataset.truth)[rng.randint(1, positive_count)]])
    context = create_simulation_context(dataset, localizer, threshold)
    strict_context = create_simulation_context(dataset, localizer, threshold + 0.01)
    tie_feedback = localizer.translate("exercises.slip_tie")
    tp, fn, fp, _ = compute_confusion_cells(context)
    return Question(
        localizer.translate("exercises.apply_threshold_ask", threshold=threshold),
        tuple(
            create_metric_question_part(
                context,
                metric_id,
                create_wrong_metric_mistake(context, other_id),
                CommonMistake(compute_metric_value(strict_context, metric_id), tie_feedback),
            )
            for metric_id, other_id in (("precision", "recall"), ("recall", "precision"))
        ),
        (
            Note(localizer.translate("exercises.apply_threshold_how")),
            Formula(rf"TP = {tp} \qquad FP = {fp} \qquad FN = {fn}"),
            build_metric_formula(context, "precision"),
            build_metric_formula(context, "recall"),
        ),
        (build_score_table(context),),
    )


def generate_auc_pairs_question(localizer: Localizer, rng: RandomState) -> Question:
    positive_count, negative_count = rng.randint(3, 5), rng.randint(4, 6)
    context = create_simulation_context(
        _generate_ranked_dataset(localizer, rng, positive_count, negative_count), localizer
    )
    auc = compute_metric_value(context, "roc_auc")
    win_counts = (negative_count - context.outcomes.rankings[0].false_positives[::-1]).astype(int)
    wins_latex = " + ".join(map(str, win_counts))
    return Question(
        localizer.translate("exercises.auc_pairs_ask"),
        (
            create_metric_question_part(
                context,
                "roc_auc",
                CommonMistake(1 - auc, localizer.translate("exercises.slip_lost_pairs")),
            ),
        ),
        (
            Note(localizer.translate("exercises.auc_pairs_how")),
            Formula(
                format_latex_fraction(
                    r"\text{AUC}", wins_latex, rf"{positive_count} \times {negative_count}", auc
                )
            ),
        ),
        (build_score_table(context),),
    )


def generate_average_precision_question(localizer: Localizer, rng: RandomState) -> Question:
    context = create_simulation_context(_generate_ranked_dataset(localizer, rng, 3, 5), localizer)
    ranks = np.flatnonzero(context.outcomes.is_positive) + 1
    terms = " + ".join(f"{true_positives}/{rank}" for true_positives, rank in enumerate(ranks, 1))
    value = compute_metric_value(context, "average_precision")
    denominator_mistake = CommonMistake(
        value * len(ranks) / len(context.outcomes), localizer.translate("exercises.slip_all_cases")
    )
    return Question(
        localizer.translate("exercises.average_precision_ask"),
        (
            create_metric_question_part(
                context,
                "average_precision",
                create_wrong_metric_mistake(context, "roc_auc"),
                denominator_mistake,
            ),
        ),
        (
            Note(localizer.translate("exercises.average_precision_how")),
            Formula(format_latex_fraction(r"\text{AP}", terms, len(ranks), value)),
        ),
        (build_score_table(context),),
    )


def generate_read_roc_question(localizer: Localizer, rng: RandomState) -> Question:
    dataset = _generate_ranked_dataset(localizer, rng, 5, 5)
    marked_case_count = rng.randint(3, 8)
    context = create_simulation_context(
        dataset,
        localizer,
        float(create_simulation_context(dataset, localizer).outcomes.scores[marked_case_count - 1]),
    )
    recall = compute_metric_value(context, "recall")
    specificity = compute_metric_value(context, "specificity")
    chart = build_partial_roc_chart(context, dataset.row_count, marked_case_count)
    return Question(
        localizer.translate("exercises.read_roc_ask"),
        (
            create_metric_question_part(
                context,
                "recall",
                CommonMistake(1 - specificity, localizer.translate("exercises.slip_axes")),
            ),
            create_metric_question_part(
                context,
                "specificity",
                CommonMistake(1 - specificity, localizer.translate("exercises.slip_fpr")),
            ),
        ),
        (
            Note(localizer.translate("exercises.read_roc_how")),
            Formula(rf"\text{{Recall}} = {recall:g}"),
            Formula(rf"\text{{Specificity}} = 1 - {1 - specificity:g} = {specificity:g}"),
        ),
        # Tall enough for a tick at each multiple of 0.2, where the answers lie.
        (replace(chart, min_height=290),),
    )
