"""Demo of the effect of one outlier on regression metrics."""

import numpy as np

from evalgui.learn import charts
from evalgui.learn.contexts import create_simulation_context
from evalgui.learn.parameters import NumericParameter
from evalgui.learn.simulation import create_regression_dataset
from evalgui.views.core.blocks import Block, Controls
from evalgui.views.core.chart import Axis, Chart, Line, Points, Whiskers
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext

_TRUTH = np.array([30.0, 34, 38, 42, 47, 51, 55, 60, 64, 69])
_ERRORS = np.array([2.0, -3, 3, -2, 4, -3, 2, -4, 3, -2])
_OUTLIER_INDEX = 2
_OUTLIER_PREDICTION = NumericParameter(
    "outlier", "classroom.outlier", _TRUTH[_OUTLIER_INDEX] + _ERRORS[_OUTLIER_INDEX], (0, 100), 1
)


def _on_drag(state: State, x: float, y: float) -> State:
    return _OUTLIER_PREDICTION.set_rounded_value(state, y)


def build_outlier_demo(context: ViewContext) -> list[Block]:
    localizer, initial_predictions = context.localizer, _TRUTH + _ERRORS
    predictions = initial_predictions.copy()
    predictions[_OUTLIER_INDEX] = _OUTLIER_PREDICTION.get_value(context.state)
    truth_range, outlier_slice = np.array([25.0, 75.0]), slice(_OUTLIER_INDEX, _OUTLIER_INDEX + 1)
    layers = (
        Line(truth_range, truth_range, "text", localizer.translate("evaluate.perfect"), "dashed"),
        Whiskers(_TRUTH, np.minimum(_TRUTH, predictions), np.maximum(_TRUTH, predictions), "muted"),
        Points(_TRUTH, predictions, 0),
        Points(
            _TRUTH[outlier_slice],
            predictions[outlier_slice],
            "positive",
            localizer.translate("classroom.drag_me"),
            "large",
        ),
    )
    x_axis = Axis(localizer.translate("classroom.actual_value"), (truth_range[0], truth_range[1]))
    y_axis = Axis(localizer.translate("classroom.predicted_value"), _OUTLIER_PREDICTION.value_range)
    named_contexts = [
        (
            name,
            create_simulation_context(
                create_regression_dataset(_TRUTH, [(name, values)]), context.localizer
            ),
        )
        for name, values in (
            (localizer.translate("classroom.at_first"), initial_predictions),
            (localizer.translate("classroom.now"), predictions),
        )
    ]
    return [
        Controls((_OUTLIER_PREDICTION.create_slider(context),)),
        Chart("", x_axis, y_axis, layers, _on_drag, min_height=220),
        charts.build_model_comparison_table(named_contexts, ("mae", "rmse", "r2")),
    ]
