"""The three sandbox experiments. Each has a view of controls and a view of plots."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from evalgui.data.results import Estimate
from evalgui.data.settings import IntervalMode
from evalgui.learn import charts
from evalgui.learn.contexts import compute_confusion_cells, create_simulation_context
from evalgui.learn.parameters import (
    PREVALENCE,
    SAMPLE_INDEX,
    SAMPLE_SIZE,
    SEPARATION,
    THRESHOLD,
    ChoiceParameter,
    NumericParameter,
)
from evalgui.learn.seeds import create_seed_field, get_sample_seeds
from evalgui.learn.simulation import (
    EXAMPLE_SCORES,
    EXAMPLE_TRUTH,
    create_score_dataset,
    simulate_binary_dataset,
)
from evalgui.metrics.count_metrics import ACCURACY
from evalgui.views.core.blocks import Block, Cell, Column, Controls, Note, Row, SideBySide, Table
from evalgui.views.core.cells import (
    create_count_cell,
    create_interval_cell,
    create_value_cell,
    format_metric_name,
)
from evalgui.views.core.chart import Axis, Chart, Points, ReferenceLine, Tone, Whiskers
from evalgui.views.core.state import Action, State
from evalgui.views.core.view import View, ViewContext

_EXPERIMENT_IDS = "play", "build", "resample"
_EXPERIMENT = ChoiceParameter(
    "experiment",
    "sandbox.experiment",
    tuple((experiment_id, f"sandbox.{experiment_id}") for experiment_id in _EXPERIMENT_IDS),
)
_PLOTTED_CASE_COUNT = NumericParameter(
    "cases passed", "sandbox.next_case", 0, (0, len(EXAMPLE_SCORES)), 1
)
_RESAMPLE_SIZE = SAMPLE_SIZE.with_scope("resample", 60)
_SAMPLE_COUNT = 20
_TABLE_SAMPLE_SIZES = 20, 80, 320, 1280
_TRUE_ACCURACY = 0.8


def _create_classifier_context(context: ViewContext) -> ViewContext:
    state = context.state
    distribution_arguments = (
        SEPARATION.get_value(state),
        PREVALENCE.get_value(state) / 100,
        int(SAMPLE_SIZE.get_value(state)),
    )
    dataset = simulate_binary_dataset(
        context.localizer, *distribution_arguments, get_sample_seeds(state, SAMPLE_INDEX)
    )
    return create_simulation_context(dataset, context.localizer, THRESHOLD.get_value(state))


def _build_classifier_controls(context: ViewContext) -> list[Block]:
    model_context = _create_classifier_context(context)
    parameters = (SEPARATION, PREVALENCE, SAMPLE_SIZE, THRESHOLD)
    return [
        *(Controls((parameter.create_slider(context),)) for parameter in parameters),
        Controls(
            (
                create_seed_field(context),
                SAMPLE_INDEX.create_increment_button(
                    context.localizer.translate("classroom.new_sample"), 1
                ),
            )
        ),
        charts.build_static_matrix(model_context),
        charts.build_metric_table(model_context, ("accuracy", "precision", "recall")),
    ]


def _build_classifier_plots(context: ViewContext) -> list[Block]:
    model_context = _create_classifier_context(context)
    return [
        SideBySide(
            (
                charts.build_draggable_score_chart(model_context, THRESHOLD),
                charts.build_icon_array(model_context, context),
            )
        ),
        SideBySide(charts.build_draggable_curves(model_context, THRESHOLD)),
    ]


def _build_roc_controls(context: ViewContext) -> list[Block]:
    localizer, case_count = context.localizer, int(_PLOTTED_CASE_COUNT.get_value(context.state))

    def build_row(case_index: int) -> Row:
        class_tone: Tone = "positive" if EXAMPLE_TRUTH[case_index] else "negative"
        direction_text = localizer.translate(
            "sandbox.up" if EXAMPLE_TRUTH[case_index] else "sandbox.right"
        )
        row_cells = (
            Cell(localizer.format_setting(EXAMPLE_SCORES[case_index])),
            Cell(localizer.translate(f"classroom.{class_tone}"), tone=class_tone, is_bold=True),
            Cell(direction_text if case_index < case_count else ""),
        )
        return Row(
            row_cells,
            case_index == case_count - 1,
            lambda state: _PLOTTED_CASE_COUNT.set_value(state, case_index + 1),
        )

    header_keys = "classroom.score", "classroom.actual", "sandbox.move"
    buttons = (
        _PLOTTED_CASE_COUNT.create_increment_button(
            localizer.translate("sandbox.next_case"), 1, primary=True
        ),
        _PLOTTED_CASE_COUNT.create_increment_button(
            localizer.translate("sandbox.previous_case"), -1
        ),
        _PLOTTED_CASE_COUNT.create_reset_button(localizer.translate("classroom.start_over")),
    )
    columns = tuple(Column(localizer.translate(header_key), "text") for header_key in header_keys)
    return [Controls(buttons), Table(columns, tuple(map(build_row, range(len(EXAMPLE_SCORES)))))]


def _build_roc_plots(context: ViewContext) -> list[Block]:
    localizer, case_count = context.localizer, int(_PLOTTED_CASE_COUNT.get_value(context.state))
    threshold = EXAMPLE_SCORES[case_count - 1] if case_count else 1.0
    model_context = create_simulation_context(
        create_score_dataset(localizer, EXAMPLE_TRUTH, EXAMPLE_SCORES), localizer, threshold
    )
    message_key = "sandbox.went_up" if EXAMPLE_TRUTH[case_count - 1] else "sandbox.went_right"
    tp, fn, fp, tn = compute_confusion_cells(model_context)

    def create_rate_cell(count: int, complement_count: int) -> Cell:
        text = localizer.format_expression(
            localizer.format_count(count), " / ", localizer.format_count(count + complement_count)
        )
        return Cell(text, count / (count + complement_count), is_bold=True)

    return [
        Note(
            localizer.translate(message_key, threshold=threshold)
            if case_count
            else localizer.translate("sandbox.build_start")
        ),
        charts.build_partial_roc_chart(model_context, case_count, case_count),
        charts.build_single_row_table(
            (format_metric_name(localizer, "recall"), create_rate_cell(tp, fn)),
            (localizer.translate("evaluate.fpr"), create_rate_cell(fp, tn)),
        ),
    ]


def _estimate_sample_accuracy(
    context: ViewContext, sample_size: int, sample_index: int
) -> Estimate:
    separation = 2 * NormalDist().inv_cdf(_TRUE_ACCURACY)
    seeds = *get_sample_seeds(context.state, SAMPLE_INDEX), sample_index
    dataset = simulate_binary_dataset(context.localizer, separation, 0.5, sample_size, seeds)
    return create_simulation_context(
        dataset, context.localizer, 0.5, interval_mode=IntervalMode.AUTO
    ).evaluation.estimate_metric(0, ACCURACY)


def _build_resample_controls(context: ViewContext) -> list[Block]:
    localizer = context.localizer

    def build_row(sample_size: int) -> Row:
        estimate = _estimate_sample_accuracy(context, sample_size, 0)
        interval_cell = replace(create_interval_cell(localizer, estimate), on_click=None)
        return Row(
            (
                Cell(localizer.format_count(sample_size)),
                create_value_cell(localizer, estimate),
                interval_cell,
            )
        )

    columns = (
        Column(localizer.translate("sandbox.cases"), "text"),
        Column(localizer.translate("evaluate.value")),
        Column(localizer.translate("evaluate.interval", level=0.95), "interval"),
    )
    return [
        Controls((_RESAMPLE_SIZE.create_slider(context),)),
        Controls(
            (
                create_seed_field(context),
                SAMPLE_INDEX.create_increment_button(
                    localizer.translate("sandbox.new_samples"), 1, primary=True
                ),
            )
        ),
        Note(
            localizer.translate("sandbox.resample_story", accuracy=_TRUE_ACCURACY, n=_SAMPLE_COUNT)
        ),
        Table(columns, tuple(map(build_row, _TABLE_SAMPLE_SIZES))),
        Note(localizer.translate("sandbox.fourfold"), "muted"),
    ]


def _build_resample_plots(context: ViewContext) -> list[Block]:
    localizer, sample_size = context.localizer, int(_RESAMPLE_SIZE.get_value(context.state))
    estimates = (
        _estimate_sample_accuracy(context, sample_size, sample_index)
        for sample_index in range(_SAMPLE_COUNT)
    )
    values, lows, highs = np.array(
        [
            (estimate.value, estimate.interval.low, estimate.interval.high)
            for estimate in estimates
            if estimate.interval
        ]
    ).T
    sample_numbers = np.arange(1.0, _SAMPLE_COUNT + 1)
    is_covered = (lows <= _TRUE_ACCURACY) & (highs >= _TRUE_ACCURACY)
    layers = (
        ReferenceLine(
            _TRUE_ACCURACY, "text", localizer.translate("sandbox.truth"), is_vertical=False
        ),
        Whiskers(sample_numbers[is_covered], lows[is_covered], highs[is_covered], "accent"),
        Points(
            sample_numbers[is_covered],
            values[is_covered],
            "accent",
            localizer.translate("sandbox.holds"),
        ),
        Whiskers(sample_numbers[~is_covered], lows[~is_covered], highs[~is_covered], "bad"),
        Points(
            sample_numbers[~is_covered],
            values[~is_covered],
            "bad",
            localizer.translate("sandbox.misses"),
            symbol="square",
        ),
    )
    x_axis = Axis(localizer.translate("sandbox.sample_number"), (0, _SAMPLE_COUNT + 1))
    mean_width = float((highs - lows).mean())
    return [
        Chart(
            "",
            x_axis,
            Axis(format_metric_name(localizer, ACCURACY), (0.4, 1)),
            layers,
            min_height=240,
        ),
        charts.build_single_row_table(
            (
                localizer.translate("sandbox.holding"),
                create_count_cell(localizer, is_covered.sum()),
            ),
            (
                localizer.translate("sandbox.mean_width"),
                Cell(localizer.format_number(mean_width), mean_width, is_bold=True),
            ),
        ),
    ]


def create_sandbox_step_action(offset: int) -> Action:
    """Return an action that moves by `offset` cases in the ROC experiment, else by samples."""

    def apply_offset(state: State) -> State:
        parameter = _PLOTTED_CASE_COUNT if _EXPERIMENT.get_value(state) == "build" else SAMPLE_INDEX
        return parameter.set_value(state, parameter.get_value(state) + offset)

    return apply_offset


def _build_sandbox_controls(context: ViewContext) -> list[Block]:
    builders = _build_classifier_controls, _build_roc_controls, _build_resample_controls
    build_controls = builders[_EXPERIMENT_IDS.index(_EXPERIMENT.get_value(context.state))]
    return [
        Controls((replace(_EXPERIMENT.create_choice(context), show_label=False),)),
        *build_controls(context),
    ]


def _build_sandbox_plots(context: ViewContext) -> list[Block]:
    builders = _build_classifier_plots, _build_roc_plots, _build_resample_plots
    return builders[_EXPERIMENT_IDS.index(_EXPERIMENT.get_value(context.state))](context)


SANDBOX_CONTROLS = View(
    "sandbox controls", "classroom.sandbox", _build_sandbox_controls, requires_dataset=False
)
SANDBOX_PLOTS = View(
    "sandbox plots", "classroom.sandbox", _build_sandbox_plots, requires_dataset=False
)
