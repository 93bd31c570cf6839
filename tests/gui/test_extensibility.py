"""Registers a new task, metric and view, and checks that all generic features support them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import evalgui
from evalgui.analysis.evaluation import Evaluation
from evalgui.data.settings import Settings
from evalgui.data.tasks import REGRESSION_TASK, TASKS
from evalgui.metrics.definition import MeanMetric
from evalgui.metrics.registry import METRICS
from evalgui.text.catalog import load_area
from evalgui.text.glossary import load_glossary
from evalgui.views.core.blocks import Note
from evalgui.views.core.view import DEFAULT_SECTION, Pane, PaneColumn, View
from evalgui.views.diagnose import workspace as diagnose_workspace
from evalgui.views.workspaces import get_workspace
from tests import datasets

DEMAND_TASK = replace(
    REGRESSION_TASK,
    id="demand",
    primary_metric_ids=("shortfall",),
    summary_metric_ids=("shortfall", "mae"),
)
SHORTFALL = MeanMetric(
    id="shortfall",
    compute_terms=lambda outcomes: (np.maximum(-outcomes.residuals, 0),),
    applies_to=lambda task: task is DEMAND_TASK,
    value_range=(0, np.inf),
    ideal_value=0,
)
STOCKOUT_VIEW = View(
    "stockouts",
    "evaluate.stockouts",
    lambda context: [Note(f"{(context.outcomes.residuals < 0).sum()} stockouts")],
    applies_to=lambda dataset: dataset.task is DEMAND_TASK,
    report_section=DEFAULT_SECTION,
)
TEXTS = {
    ("metrics", "shortfall"): {"en": "Shortfall", "ar": "العجز"},
    ("evaluate", "stockouts"): {"en": "Stockouts", "ar": "نفاد المخزون"},
    ("summary", "demand"): load_area("summary")["regression"],
    ("report", "demand"): {"en": "Demand", "ar": "الطلب"},
}
DATASET = replace(datasets.create_regression(model_count=2), task=DEMAND_TASK)
SHORTFALLS = [np.maximum(DATASET.truth - model.predicted, 0) for model in DATASET.models]
STOCKOUT_NOTE = f"{np.count_nonzero(SHORTFALLS[0])} stockouts"


@pytest.fixture(autouse=True)
def register_extensions(monkeypatch):
    monkeypatch.setitem(TASKS, DEMAND_TASK.id, DEMAND_TASK)
    monkeypatch.setitem(METRICS, SHORTFALL.id, SHORTFALL)
    glossary = load_glossary()
    monkeypatch.setitem(glossary, SHORTFALL.id, replace(glossary["mae"], id=SHORTFALL.id))
    for (area, name), templates in TEXTS.items():
        monkeypatch.setitem(load_area(area), name, templates)
    workspace = diagnose_workspace.WORKSPACE
    columns = (*workspace.columns, PaneColumn((Pane((STOCKOUT_VIEW,)),)))
    monkeypatch.setattr(
        diagnose_workspace, "WORKSPACE", replace(workspace, columns=columns, arrange=None)
    )
    get_workspace.cache_clear()
    yield
    get_workspace.cache_clear()


@pytest.fixture
def result():
    return evalgui.evaluate(Evaluation(DATASET, Settings()), lang="en")


def test_json_has_estimate_baseline_and_paired_test(result):
    record = result.to_dict()
    assert (record["task"], record["primary"]) == ("demand", "shortfall")
    estimate = record["models"][0]["metrics"]["shortfall"]
    assert estimate["value"] == pytest.approx(SHORTFALLS[0].mean())
    assert estimate["low"] < estimate["value"] < estimate["high"]
    truth = DATASET.truth
    assert estimate["baseline"] == pytest.approx(np.maximum(truth - truth.mean(), 0).mean())
    (comparison,) = (entry for entry in record["comparisons"] if entry["metric"] == "shortfall")
    assert comparison["p_value"] == pytest.approx(stats.ttest_rel(*SHORTFALLS).pvalue)


def test_report_has_metric_and_section(result):
    text = str(result)
    for expected in ("Demand", "Shortfall", f"{SHORTFALLS[0].mean():.3f}", STOCKOUT_NOTE):
        assert expected in text


def test_saved_evaluation_keeps_task_and_estimates(result, tmp_path):
    record = evalgui.evaluate(result.save(tmp_path / "demand.evalgui"), lang="en").to_dict()
    assert record["task"] == "demand"
    assert record["models"] == result.to_dict()["models"]


def test_window_has_metric_row_and_dock(app):
    app.open_source(DATASET)
    assert app.get_rows("metrics")["Shortfall"][1].value == pytest.approx(SHORTFALLS[0].mean())
    app.click_row("metrics", "Shortfall")
    assert app.state.glossary_term == "shortfall"
    assert app.get_notes("stockouts") == [STOCKOUT_NOTE]
