"""Lines and axes of ROC and precision-recall charts."""

from collections.abc import Callable

import numpy as np

from evalgui.analysis.curves import Curve
from evalgui.text.localizer import Localizer
from evalgui.views.core.chart import Axis, Chart, Layer, Line, Tone
from evalgui.views.core.state import State

_UNIT_RANGE = np.array([0.0, 1.0])
DragHandler = Callable[[State, float, float], State]


def _format_point_tooltip(localizer: Localizer, curve: Curve, point_index: int) -> str:
    values = {name: getattr(curve, name)[point_index] for name in ("recall", "fpr", "precision")}
    return localizer.translate(
        "evaluate.curve_point", threshold=curve.thresholds[point_index], **values
    )


def build_roc_line(localizer: Localizer, curve: Curve, tone: Tone, label: str) -> Line:
    x, y = np.append(0.0, curve.fpr), np.append(0.0, curve.recall)

    def format_tooltip(point_index: int) -> str:
        return (
            _format_point_tooltip(localizer, curve, point_index - 1)
            if point_index
            else localizer.translate("evaluate.none_positive")
        )

    return Line(x, y, tone, label, format_tooltip=format_tooltip)


def build_pr_line(localizer: Localizer, curve: Curve, tone: Tone, label: str) -> Line:
    """Build the precision-recall curve as a step function, whose area is the average precision."""
    x, y = np.append(0.0, curve.recall.repeat(2)[:-1]), curve.precision.repeat(2)
    return Line(
        x,
        y,
        tone,
        label,
        format_tooltip=lambda point_index: _format_point_tooltip(
            localizer, curve, point_index // 2
        ),
    )


def build_roc_chart(
    localizer: Localizer, layers: list[Layer], on_drag: DragHandler | None = None
) -> Chart:
    chance_line = Line(
        _UNIT_RANGE, _UNIT_RANGE, "muted", localizer.translate("evaluate.chance"), "dashed"
    )
    x_axis = Axis(localizer.translate("evaluate.fpr"), (0, 1))
    y_axis = Axis(localizer.translate("metrics.recall"), (0, 1))
    return Chart(
        localizer.translate("evaluate.roc"),
        x_axis,
        y_axis,
        (*layers, chance_line),
        on_drag,
        min_height=210,
    )


def build_pr_chart(
    localizer: Localizer,
    layers: list[Layer],
    prevalence: float | None,
    on_drag: DragHandler | None = None,
) -> Chart:
    if prevalence is not None:
        chance_precision = np.full(2, prevalence)
        layers = [
            *layers,
            Line(
                _UNIT_RANGE,
                chance_precision,
                "muted",
                localizer.translate("evaluate.chance"),
                "dashed",
            ),
        ]
    x_axis = Axis(localizer.translate("metrics.recall"), (0, 1))
    y_axis = Axis(localizer.translate("metrics.precision"), (0, 1))
    return Chart(
        localizer.translate("evaluate.pr"), x_axis, y_axis, tuple(layers), on_drag, min_height=210
    )
