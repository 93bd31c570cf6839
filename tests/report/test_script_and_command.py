"""Runs the output of "Copy as Python" and "Copy as command"."""

import json
import shlex
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evalgui
from evalgui.cli import main
from evalgui.data.settings import RuleKind, Settings, ThresholdRule
from evalgui.export.command import format_command_line, join_shell_args
from evalgui.export.script import generate_python_script
from evalgui.metrics.registry import METRICS
from evalgui.text.localizer import Localizer
from evalgui.views.core.state import State
from tests import datasets

FITTED_METRIC_IDS = "calibration_slope", "calibration_intercept"


def assert_script_matches(state):
    """Run and return the script for `state`, asserting that it reproduces each defined metric."""
    script, namespace = generate_python_script(state), {}
    with warnings.catch_warnings(action="ignore"):
        exec(script, namespace)
    model = evalgui.Result(state).to_dict()["models"][state.model_index]
    expected = {
        metric_id: estimate["value"]
        for metric_id, estimate in model["metrics"].items()
        if estimate["value"] is not None
    }
    assert namespace["figures"] == {
        metric_id: pytest.approx(
            value, rel=1e-9, abs=1e-7 if metric_id in FITTED_METRIC_IDS else 1e-12
        )
        for metric_id, value in expected.items()
    }
    if "confusion" in model:
        np.testing.assert_allclose(namespace["matrix"], model["confusion"])
    return script


def assert_command_matches(state, capsys):
    capsys.readouterr()
    assert main([*shlex.split(format_command_line(state))[1:], "--format", "json"]) == 0
    actual, expected = json.loads(capsys.readouterr().out), evalgui.Result(state).to_dict()
    for key in "rows", "classes", "primary", "models", "comparisons":
        assert actual[key] == expected[key]


def create_state(*arguments, **options):
    return evalgui.evaluate(*arguments, **{"interval": "none", **options})._state


def test_script_for_plain_csv_does_not_import_evalgui(csv_path, capsys):
    options = {"weight": "importance", "threshold": "recall>=0.9", "cost_fn": 4, "max_fpr": 0.3}
    state = replace(create_state(csv_path, score=["forest", "boost"], **options), model_index=1)
    assert "import evalgui" not in assert_script_matches(state)
    assert_command_matches(state, capsys)


@pytest.mark.parametrize("weight", [None, "importance"])
def test_script_supports_equal_count_bins(csv_path, weight):
    state = create_state(csv_path, score="forest", weight=weight)
    assert "'ece'" in assert_script_matches(state.with_settings(bins=6, equal_count_bins=True))


def test_changed_settings_are_reproduced(csv_path, capsys):
    state = create_state(
        csv_path, score=["forest", "boost"], interval="bootstrap", seed=5, replicates=100
    )
    state = state.with_settings(positive="ok", primary="f1", metrics=("f1", "roc_auc", "log_loss"))
    state = replace(state.with_threshold(1 / 3), model_index=1).with_threshold_rule(
        ThresholdRule(RuleKind.TOP, 40)
    )
    assert_script_matches(replace(state, localizer=Localizer("ar")))
    assert_command_matches(state, capsys)


def test_filtered_file_with_irregular_formatting_is_reproduced(table, tmp_path, capsys):
    table.loc[::7, "y_true"] = " " + table.y_true[::7].str.upper()
    table.loc[3, "forest"] = None
    path = tmp_path / "it's -messy.csv"
    table.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-16")
    state = create_state(path, score="forest", where={"site": "north"})
    assert "import evalgui" in assert_script_matches(state)
    assert_command_matches(state, capsys)


def test_joined_files_are_reproduced(table, tmp_path, capsys):
    paths = [tmp_path / "truth.csv", tmp_path / "model.csv"]
    table[["id", "y_true"]].to_csv(paths[0], index=False)
    shuffled = table.sample(280, random_state=1).rename(columns={"forest": "y_score"})
    shuffled[["id", "y_score"]].to_csv(paths[1], index=False)
    state = create_state(paths)
    assert_script_matches(state)
    assert_command_matches(state, capsys)


@pytest.mark.parametrize("sample_name", ["digits", "food_spending", "screening", "breast_cancer"])
def test_samples_are_reproduced(sample_name, capsys):
    from evalgui.data.resources import get_resource_path

    state = create_state(get_resource_path("samples", f"{sample_name}.csv"))
    assert "import evalgui" not in assert_script_matches(state)
    assert_command_matches(state, capsys)


def test_count_table_is_reproduced(tmp_path, capsys):
    path = tmp_path / "counts.csv"
    path.write_text("Truth,Prediction,n\n-1,-1,50\n-1,1,4\n1,-1,7\n1,1,21\n")
    state = create_state(path, positive=-1)
    assert_script_matches(state)
    assert_command_matches(state, capsys)


@pytest.mark.parametrize(
    "create_dataset",
    [datasets.create_binary, datasets.create_multiclass, datasets.create_regression],
)
def test_in_memory_rows_are_embedded_in_script(create_dataset):
    rng = np.random.default_rng(0)
    dataset = create_dataset(
        60, weights=rng.random(60), counts=rng.integers(1, 4, 60).astype(float)
    )
    assert_script_matches(State(dataset))
    with pytest.raises(evalgui.InputError):
        format_command_line(State(dataset))


def test_script_supports_ordinal_classes_with_ties_and_absent_class():
    dataset = datasets.create_multiclass(90, class_count=7, class_ranks=(3, 0, 6, 1, 2, 5, 4))
    model = replace(dataset.models[0], scores=dataset.models[0].scores.round(1))
    assert_script_matches(State(replace(dataset, truth=dataset.truth.clip(0, 5), models=(model,))))


def test_large_in_memory_dataset_is_read_from_saved_evaluation(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result = evalgui.Result(State(datasets.create_binary(3000)))
    result.save("evaluation.evalgui")
    assert "evaluation.evalgui" in assert_script_matches(result._state)
    assert_command_matches(create_state("evaluation.evalgui", threshold=0.2), capsys)


def test_script_escapes_labels_and_headers(tmp_path):
    labels, header = ["a'\nraise SystemExit #", '"""{x}'], "p\nraise SystemExit"
    frame = pd.DataFrame({"y": labels * 5, header: labels[::-1] * 2 + labels * 3})
    frame.to_csv(tmp_path / "odd.csv", index=False)
    assert_script_matches(create_state(tmp_path / "odd.csv", truth="y", pred=header))


def test_every_metric_defines_script_code():
    assert [metric.id for metric in METRICS.values() if not metric.script_code] == []


def test_windows_quoting_protects_redirection_operators():
    arguments = ["--threshold", "recall>=0.9", r"C:\My files\a.csv"]
    assert (
        join_shell_args(arguments, windows=True) == r'--threshold "recall>=0.9" "C:\My files\a.csv"'
    )


@pytest.mark.parametrize("score", ["forest", ["forest", "boost"]])
@pytest.mark.parametrize("positive", [None, "ok"])
def test_command_resets_settings_of_saved_evaluation(csv_path, tmp_path, capsys, score, positive):
    options = {"threshold": {"forest": 0.8}, "cost_fn": 4, "primary": "f1", "prevalence": 0.1}
    result = evalgui.evaluate(csv_path, score=score, bins=4, level=0.8, interval="none", **options)
    state = create_state(result.save(tmp_path / "kept.evalgui"))
    assert_command_matches(replace(state, settings=Settings(positive)), capsys)
