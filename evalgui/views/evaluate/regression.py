"""The regression views: predicted against actual values, residuals and their histogram."""

from evalgui.views.core.blocks import Block, SideBySide
from evalgui.views.core.view import PLOT_SECTION, ReportSection, View, ViewContext, has_residuals
from evalgui.views.shared.regression_charts import (
    build_fit_chart,
    build_residual_chart,
    build_residual_histogram,
)


def _build_fit_view(context: ViewContext) -> list[Block]:
    return [SideBySide((build_fit_chart(context), build_residual_chart(context)))]


FIT_VIEW = View(
    "fit",
    "evaluate.fit_title",
    _build_fit_view,
    has_residuals,
    report_section=ReportSection(lambda scope: scope.has_plots, order=40),
)
RESIDUAL_HISTOGRAM_VIEW = View(
    "errors",
    "evaluate.errors",
    lambda context: [build_residual_histogram(context)],
    has_residuals,
    report_section=PLOT_SECTION,
)
