"""Checks the claims of each lesson step and sandbox experiment against its view blocks."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from evalgui.charts.formula import render_formula_svg
from evalgui.learn import lesson
from evalgui.learn.charts import compute_icon_counts
from evalgui.learn.sandbox import SANDBOX_CONTROLS, SANDBOX_PLOTS
from evalgui.learn.simulation import (
    EXAMPLE_SCORES,
    EXAMPLE_TRUTH,
    simulate_binary_dataset,
    simulate_model_pair,
)
from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import (
    Button,
    Choice,
    Controls,
    Formula,
    Note,
    NumberField,
    SideBySide,
    Table,
)
from evalgui.views.core.chart import Chart, Matrix
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext

STEP_IDS = [step.id for step in lesson.load_steps()]


class LessonDriver:
    """Operates the views of lesson step `step_id` without Qt, or the sandbox if it is None."""

    def __init__(self, step_id=None, **state_fields):
        self.views = [lesson.LESSON_DEMO] if step_id else [SANDBOX_CONTROLS, SANDBOX_PLOTS]
        self.state = lesson.create_step_action(STEP_IDS.index(step_id) if step_id else 0)(
            State(**state_fields)
        )

    def find_all(self, item_type):
        blocks = [block for view in self.views for block in view.build(ViewContext(self.state))]
        nested = [
            block.items if isinstance(block, SideBySide | Controls) else [block] for block in blocks
        ]
        return [item for items in nested for item in items if isinstance(item, item_type)]

    def use_control(self, label, value=None):
        """Set the control with `label` to `value`, or click it if it is a button. Return `self`."""
        (control,) = [
            candidate
            for candidate in self.find_all(NumberField | Choice | Button)
            if candidate.label == label
        ]
        is_button = isinstance(control, Button)
        self.state = (
            control.on_click(self.state) if is_button else control.on_change(self.state, value)
        )
        return self

    def get_table_values(self, table_index=-1):
        """Return the values of each row's remaining cells, keyed by the text of its first cell."""
        rows = self.find_all(Table)[table_index].rows
        return {row.cells[0].text: [cell.value for cell in row.cells[1:]] for row in rows}

    def get_first_row_values(self):
        """Return the cell values of the first row of the last table."""
        return [cell.value for cell in self.find_all(Table)[-1].rows[0].cells]


@pytest.mark.parametrize("step", lesson.load_steps(), ids=STEP_IDS)
def test_each_step_has_both_languages_and_renderable_formula(step):
    paragraphs = [section for section in step.body if "formula" not in section]
    assert all(set(texts) == {"en", "ar"} for texts in (step.title, step.task, *paragraphs))
    blocks = lesson.LESSON_TEXT.build(
        ViewContext(LessonDriver(step.id, localizer=Localizer("ar")).state)
    )
    formulas = [block.latex for block in blocks if isinstance(block, Formula)]
    assert formulas and all(b"<path" in render_formula_svg(latex, "#000000") for latex in formulas)


@pytest.mark.parametrize("step_id", [*STEP_IDS[:-1], None])
def test_slider_extremes_produce_different_values_without_nan(step_id):
    def collect_values(driver):
        tables = [
            [cell.text for row in table.rows for cell in row.cells]
            for table in driver.find_all(Table)
        ]
        return tables, [matrix.values.tolist() for matrix in driver.find_all(Matrix)]

    sliders = [field for field in LessonDriver(step_id).find_all(NumberField) if field.has_slider]
    assert sliders
    for slider in sliders:
        values_at_min, values_at_max = (
            collect_values(LessonDriver(step_id).use_control(slider.label, limit))
            for limit in slider.value_range
        )
        assert values_at_min != values_at_max
        assert "nan" not in str((values_at_min, values_at_max))


@pytest.mark.parametrize("step", lesson.load_steps()[:-1], ids=STEP_IDS[:-1])
def test_task_answer_is_hidden_until_requested(step):
    def get_last_note(state):
        return lesson.LESSON_TEXT.build(ViewContext(state))[-1]

    state = LessonDriver(step.id).state
    assert get_last_note(state).text == "" and set(step.answer) == {"en", "ar"}
    revealed_state = get_last_note(state).on_click(state)
    assert get_last_note(revealed_state).text == step.answer["en"]
    assert get_last_note(lesson.go_to_next_step(revealed_state)).kind != "good"


def test_task_answers_match_displayed_values():
    values = LessonDriver("precision_recall").use_control("Threshold", 0.38).get_table_values()
    answer_numbers = re.findall(r"0\.\d+", lesson.load_steps()[1].answer["en"])
    assert answer_numbers == [
        "0.38",
        *(f"{values[name][0]:.2f}" for name in ("Recall", "Precision")),
    ]
    driver = LessonDriver("uncertainty")
    assert min(driver.use_control("New sample").get_first_row_values()[2] for _ in range(8)) < 0


def test_icon_color_matches_matrix_cell():
    icon_chart = LessonDriver("matrix").find_all(Chart)[1]
    tone_by_label = {layer.label: layer.tone for layer in icon_chart.layers}
    assert tone_by_label["TP"] == tone_by_label["TN"] != tone_by_label["FN"] == tone_by_label["FP"]


def test_always_negative_has_higher_accuracy_at_one_percent_prevalence():
    values = LessonDriver("imbalance").use_control("Prevalence (%)", 1).get_table_values()
    assert [values[name][0] for name in ("Accuracy", "Recall", "Balanced accuracy")] == [
        0.99,
        0,
        0.5,
    ]
    assert values["Accuracy"][1] < 0.99 and values["Balanced accuracy"][1] > 0.85


def test_concordant_pair_fraction_converges_to_auc():
    driver = LessonDriver("auc")
    assert driver.get_first_row_values()[2] in (0, 1)
    for _ in range(30):
        driver.use_control("Draw 100")
    pair_count, concordant_count, fraction, auc = driver.get_first_row_values()
    dataset = simulate_binary_dataset(Localizer(), 1.2, 0.5, 400)
    assert auc == pytest.approx(metrics.roc_auc_score(dataset.truth, dataset.models[0].scores))
    assert fraction == concordant_count / pair_count == pytest.approx(auc, abs=0.02)


def test_low_prevalence_lowers_average_precision_but_not_auc():
    def get_auc_and_ap(prevalence_percent):
        charts = (
            LessonDriver("rare")
            .use_control("Prevalence (%)", prevalence_percent)
            .find_all(Chart)[:2]
        )
        return [float(chart.layers[0].label.split()[-1]) for chart in charts]

    (balanced_auc, balanced_ap), (rare_auc, rare_ap) = get_auc_and_ap(50), get_auc_and_ap(1)
    assert rare_auc == pytest.approx(balanced_auc, abs=0.002)
    assert rare_ap < 0.3 < 0.85 < balanced_ap


def test_dragging_outlier_changes_rmse_more_than_mae():
    driver = LessonDriver("regression")
    driver.state = driver.find_all(Chart)[0].on_drag(driver.state, 38, 95.2)
    points, values = driver.find_all(Chart)[0].layers[2], driver.get_table_values()
    assert 95 in points.y
    assert values["MAE"][1] == pytest.approx(metrics.mean_absolute_error(points.x, points.y))
    assert values["R²"][1] == pytest.approx(metrics.r2_score(points.x, points.y))
    assert values["R²"][1] < 0
    assert np.diff(values["RMSE"]) > 2 * np.diff(values["MAE"])


def test_scenarios_recommend_different_metrics_and_thresholds():
    screening = LessonDriver("choosing")
    spam = LessonDriver("choosing").use_control("Story", "spam")
    assert screening.get_first_row_values()[0] < 0.4 and spam.get_first_row_values()[0] > 0.7
    assert (
        "Recall" in screening.find_all(Note)[-1].text
        and "Precision" in spam.find_all(Note)[-1].text
    )
    price_values = LessonDriver("choosing").use_control("Story", "prices").get_table_values()
    assert (
        price_values["MAE"][1] < price_values["MAE"][0]
        and price_values["RMSE"][1] > price_values["RMSE"][0]
    )


def test_small_difference_is_significant_only_in_large_samples():
    def count_significant_samples(sample_size):
        driver = LessonDriver("uncertainty").use_control("Cases", sample_size)
        return sum(
            driver.use_control("New sample").get_first_row_values()[3][0] > 0 for _ in range(10)
        )

    assert count_significant_samples(200) <= 3 and count_significant_samples(6000) >= 9
    dataset = simulate_model_pair(Localizer(), 200, (1, 1))
    is_correct = (dataset.models[0].scores >= 0.5) == dataset.truth
    fold_accuracies = [is_correct[dataset.folds.codes == fold].mean() for fold in range(5)]
    cell_text = LessonDriver("uncertainty").find_all(Table)[0].rows[0].cells[0].text
    assert cell_text == f"{np.mean(fold_accuracies):.3f} ± {np.std(fold_accuracies, ddof=1):.3f}"


@pytest.mark.parametrize("threshold", [0.5, 0.35, 0.55, 0.9])
def test_code_example_prints_displayed_values(threshold, capsys):
    driver = LessonDriver("code").use_control("Threshold", threshold)
    exec(driver.find_all(Note)[0].text, {})
    output = capsys.readouterr().out
    report, score_metrics = driver.get_table_values(0), driver.get_table_values(1)
    printed_counts = [int(count) for count in re.findall(r"\d+", output.split("]]")[0])]
    assert printed_counts == [*report["Actual 0"][:2], *report["Actual 1"][:2]]
    for label in "01":
        row_pattern = r"\s+".join(f"{value:.3f}" for value in report[f"Actual {label}"][2:])
        assert re.search(rf"^\s+{label}\s+{row_pattern}", output, re.M)
    assert [float(x) for x in output.split()[-2:]] == pytest.approx(
        [values[0] for values in score_metrics.values()]
    )


def test_sandbox_prevalence_changes_precision_but_not_roc():
    balanced, rare = (
        LessonDriver().use_control("Cases", 3000).use_control("Prevalence (%)", percent)
        for percent in (50, 5)
    )
    assert (
        rare.get_table_values()["Precision"][0] < balanced.get_table_values()["Precision"][0] - 0.4
    )
    lines = (driver.find_all(Chart)[2].layers[0] for driver in (balanced, rare))
    balanced_auc, rare_auc = (np.trapezoid(line.y, line.x) for line in lines)
    assert balanced_auc == pytest.approx(rare_auc, abs=0.03)


def test_shared_seed_reproduces_counts_in_both_languages():
    def get_confusion_counts(driver):
        return driver.find_all(Matrix)[0].values.tolist()

    generators = [np.random.RandomState([7, 0, stream]) for stream in (0, 1)]
    tp = sum(generators[0].standard_normal(300) >= -1)
    fp = sum(generators[1].standard_normal(700) >= 1)
    driver = LessonDriver().use_control("Shared seed", 7)
    assert (
        get_confusion_counts(driver)
        == [[tp, 300 - tp], [fp, 700 - fp]]
        != get_confusion_counts(LessonDriver())
    )
    driver.state = replace(driver.state, localizer=Localizer("ar"))
    assert get_confusion_counts(driver)[0][0] == tp


def test_dragging_on_plot_sets_only_sandbox_threshold():
    driver = LessonDriver()
    driver.state = driver.find_all(Chart)[0].on_drag(driver.state, 0.8, 0)
    assert [
        field.value for field in driver.find_all(NumberField) if field.label == "Threshold"
    ] == [0.8]
    assert driver.state.settings == State().settings


def test_stepwise_roc_curve_matches_sklearn():
    driver = LessonDriver().use_control("Experiment", "build")
    fpr, tpr, _ = metrics.roc_curve(EXAMPLE_TRUTH, EXAMPLE_SCORES, drop_intermediate=False)
    for case_count in range(11):
        line = driver.find_all(Chart)[0].layers[0]
        assert (line.x.tolist(), line.y.tolist()) == (
            list(fpr[: case_count + 1]),
            list(tpr[: case_count + 1]),
        )
        assert driver.get_first_row_values() == [tpr[case_count], fpr[case_count]]
        driver.use_control("Next case")


def test_intervals_shrink_with_sqrt_n_and_have_nominal_coverage():
    driver = LessonDriver().use_control("Experiment", "resample")
    width_at_100, width_at_1600 = (
        driver.use_control("Cases", sample_size).get_first_row_values()[1]
        for sample_size in (100, 1600)
    )
    assert width_at_100 / width_at_1600 == pytest.approx(4, rel=0.1)
    assert (
        180
        <= sum(driver.use_control("New samples").get_first_row_values()[0] for _ in range(10))
        < 200
    )


@given(st.lists(st.integers(0, 3000), min_size=4, max_size=4).filter(any))
def test_icon_counts_sum_to_total_with_rounding_error_up_to_one(counts):
    icons, total = compute_icon_counts(counts), sum(counts)
    assert sum(icons) == min(total, 100)
    assert np.abs(np.array(counts) * sum(icons) / total - icons).max() <= 1
