import inspect
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from sklearn import metrics as sk

import evalgui
from evalgui.data.roles import Roles
from evalgui.data.settings import IntervalSettings, Settings
from evalgui.options.definitions import EVALUATION_OPTIONS
from evalgui.options.output import OUTPUT_OPTIONS
from evalgui.text.bidi import strip_bidi_controls


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def list_metric_values(result, metric_id):
    return [model["metrics"][metric_id]["value"] for model in result.to_dict()["models"]]


def get_keyword_names(function):
    parameters = inspect.signature(function).parameters.values()
    return {parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY}


def test_every_role_and_setting_has_a_documented_keyword():
    field_names = {
        field.name for cls in (Roles, Settings, IntervalSettings) for field in fields(cls)
    }
    # `threshold` also sets `model_thresholds`; `intervals` is set through its fields.
    assert {option.target_field for option in EVALUATION_OPTIONS} == field_names - {
        "model_thresholds",
        "intervals",
    }
    for function, options in (
        (evalgui.evaluate, EVALUATION_OPTIONS),
        (evalgui.Result.save, OUTPUT_OPTIONS),
    ):
        assert get_keyword_names(function) == {option.name for option in options} | {"lang"}
        assert all(f" {name}: " in function.__doc__ for name in get_keyword_names(function))


def test_paths_frames_and_arrays_agree(table, csv_path):
    expected = [
        sk.roc_auc_score(table.y_true == "fraud", table[column]) for column in ("forest", "boost")
    ]
    arrays = {"a": table.forest.to_numpy(), "b": table.boost.tolist()}
    for result in (
        evalgui.evaluate(csv_path, score=["forest", "boost"]),
        evalgui.evaluate(str(csv_path), score=table.columns[2:4]),
        evalgui.evaluate(table, truth="y_true", score=("forest", "boost"), positive="fraud"),
        evalgui.evaluate(truth=table.y_true.tolist(), score=arrays),
        evalgui.evaluate(table.set_index("id"), truth="y_true", score=arrays, slice="site"),
    ):
        assert list_metric_values(result, "roc_auc") == pytest.approx(expected)


def test_predict_proba_matrix_is_accepted_with_or_without_frame(table):
    probabilities = np.column_stack([table.forest, 1 - table.forest])
    expected = [sk.roc_auc_score(table.y_true == "fraud", table.forest)]
    options = {"score": probabilities, "score_classes": np.array(["fraud", "ok"])}
    for result in (
        evalgui.evaluate(truth=table.y_true, **options),
        evalgui.evaluate(table, truth="y_true", **options),
    ):
        assert list_metric_values(result, "roc_auc") == pytest.approx(expected)


def test_threshold_can_be_set_per_model(table):
    is_fraud = table.y_true == "fraud"
    expected = [
        sk.f1_score(is_fraud, table.forest >= 0.3),
        sk.f1_score(is_fraud, table.boost >= 0.6),
    ]
    for threshold in {"forest": 0.3, "boost": np.float64(0.6)}, ["0.3", "boost=0.6"]:
        result = evalgui.evaluate(table, score=["forest", "boost"], threshold=threshold)
        assert list_metric_values(result, "f1") == pytest.approx(expected)


def test_curve_has_one_point_per_distinct_score(table):
    curve = evalgui.evaluate(table, score=["forest", "boost"]).curve("boost")
    expected = sk.roc_curve(table.y_true == "fraud", table.boost, drop_intermediate=False)
    np.testing.assert_allclose(curve[["fpr", "recall", "threshold"]].T, np.array(expected)[:, 1:])


def test_result_is_immutable_and_has_text_and_html_representations(table):
    result = evalgui.evaluate(table, score="forest")
    [auc] = list_metric_values(result, "roc_auc")
    result.to_dict()["models"].clear()
    assert result.to_frame().query("metric == 'roc_auc'").value.tolist() == [auc]
    assert all(f"{auc:.3f}" in text for text in (str(result), result._repr_html_()))
    assert str(auc) in repr(result)


def test_mutating_input_array_does_not_change_result(table):
    scores = table.forest.to_numpy(copy=True)
    result = evalgui.evaluate(truth=table.y_true, score=scores, metrics="brier", interval="none")
    scores[:] = 0.5
    assert result.predictions().score_fraud.tolist() == table.forest.tolist()


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ({"level": 95}, "level= takes a number from 0.5 to 0.999"),
        ({"level": 95, "lang": "ar"}, "يقبل الخيار level="),
        ({"score": [0.1, 0.2]}, "has 2 values, but the table has 300 rows"),
        ({"metrics": ["auroc"]}, "roc_auc"),
        ({"threshold": {"tree": 0.5}}, "no model “tree”"),
    ],
)
def test_input_error_has_localized_message(table, options, expected_text):
    with pytest.raises(evalgui.InputError, match=expected_text):
        evalgui.evaluate(table, **{"score": "forest", **options})


def test_saved_evaluation_reopens_without_source_file(csv_path, tmp_path):
    result = evalgui.evaluate(csv_path, score="forest", threshold="youden", primary="f1", seed=4)
    path = result.save(tmp_path / "kept.evalgui")
    csv_path.unlink()
    reopened = evalgui.evaluate(path)
    assert reopened.to_dict()["models"] == result.to_dict()["models"]
    assert reopened.to_dict()["primary"] == "f1"
    assert evalgui.evaluate(path, positive="ok").to_dict()["positive"] == "ok"
    with pytest.raises(evalgui.InputError, match="fold="):
        evalgui.evaluate(path, fold="site")
    with pytest.raises(evalgui.InputError, match="never overwritten"):
        reopened.save(path, format="json")


def test_show_passes_tables_arrays_and_results_to_gui(table, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "evalgui.gui.app.run_application", lambda *args, **kwargs: calls.append(args)
    )
    evalgui.show(table, score="forest", cost_fn=3)
    evalgui.show(truth=table.y_true, score=table.forest)
    evalgui.show(evalgui.evaluate(table, score="boost", seed=9, interval="none"))
    ([frame], raw_options), ([from_arrays], _), ([from_result], _) = calls
    assert frame is table
    assert raw_options == {"score": "forest", "cost_fn": 3}
    assert from_arrays.dataset.models[0].scores.tolist() == table.forest.tolist()
    assert (from_result.get_model_name(0), from_result.settings.intervals.seed) == ("boost", 9)
    with pytest.raises(TypeError, match="treshold"):
        evalgui.show(table, treshold=0.3)


def test_evaluating_arrays_imports_neither_qt_nor_pandas():
    code = """
import sys, evalgui
assert "numpy" not in sys.modules
import numpy as np
result = evalgui.evaluate(truth=np.array([0, 1, 1, 0]), score=np.array([0.1, 0.9, 0.4, 0.5]))
print(result.to_dict()["models"][0]["metrics"]["roc_auc"]["value"])
print("<table" in result._repr_html_())
print({"PySide6", "pandas"} & set(sys.modules))
"""
    assert run_python(code).stdout.split() == ["0.75", "True", "set()"]


def test_saving_pdf_is_deterministic_and_leaves_no_qapplication(csv_path, tmp_path):
    code = f"""
import evalgui
result = evalgui.evaluate({str(csv_path)!r}, score="forest")
first, second = (result.save({str(tmp_path / "a.pdf")!r}).read_bytes() for _ in range(2))
from PySide6.QtWidgets import QApplication
print(first == second, QApplication.instance())
"""
    assert run_python(code).stdout.split() == ["True", "None"]


def test_changing_positive_class_swaps_saved_costs_and_prevalence(csv_path, tmp_path):
    options = {"threshold": 0.8, "cost_fn": 5, "prevalence": 0.1, "interval": "none"}
    path = evalgui.evaluate(csv_path, score="forest", **options).save(tmp_path / "kept.evalgui")
    unchanged, swapped = (
        evalgui.evaluate(path, positive=name).to_dict() for name in ("fraud", "ok")
    )
    assert [document["models"][0]["threshold"] for document in (unchanged, swapped)] == [0.8, 0.5]
    assert swapped["costs"] == {"false_positive": 5, "false_negative": 1}
    assert swapped["models"][0]["at_prevalence"]["prevalence"] == 0.9
    overridden = evalgui.evaluate(path, positive="ok", threshold=0.3, cost_fp=2).to_dict()
    assert (overridden["models"][0]["threshold"], overridden["costs"]["false_positive"]) == (0.3, 2)


def test_show_applies_or_rejects_options_passed_with_result(table, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "evalgui.gui.app.run_application", lambda *args, **kwargs: calls.append(args)
    )
    result = evalgui.evaluate(table, score="forest", interval="none")
    evalgui.show(result, positive="ok")
    assert calls[0][0][0].settings.positive == "ok"
    with pytest.raises(evalgui.InputError, match="where="):
        evalgui.show(result, where={"site": "north"})


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ({"where": {"site": []}}, "where="),
        ({"find_slices": "no"}, "find_slices="),
        ({"truth": {}}, "truth="),
        ({"score": {}}, "score="),
        ({"threshold": "1,000"}, "thousands"),
    ],
)
def test_empty_or_ambiguous_option_value_is_rejected(table, options, expected_text):
    with pytest.raises(evalgui.InputError, match=expected_text):
        evalgui.evaluate(table, **{"score": "forest", **options})


def test_label_merged_into_none_is_excluded():
    labels = {"truth": list("aabbc"), "pred": list("abbbc")}
    document = evalgui.evaluate(**labels, merge={"c": None}).to_dict()
    assert (sorted(document["classes"]), document["rows_left_out"]) == (["a", "b"], 1)


def test_numpy_scalars_select_labels_and_models(tmp_path):
    truth = np.array([0.0, 1.0, 1.0, 0.0])
    result = evalgui.evaluate(truth=truth, score=[0.1, 0.9, 0.4, 0.6])
    assert result.curve(np.int64(0), truth[1]).equals(result.curve())
    path = result.save(tmp_path / "kept.evalgui")
    assert evalgui.evaluate(path, positive=truth[0]).to_dict()["positive"] == "0"


@pytest.mark.parametrize("file_name", ["reports/", "a\0.txt"])
def test_invalid_file_name_is_rejected(table, tmp_path, file_name):
    result = evalgui.evaluate(table, score="forest", interval="none")
    with pytest.raises(evalgui.InputError):
        result.save(f"{tmp_path}/{file_name}")
    assert list(tmp_path.iterdir()) == []


def test_empty_ids_are_not_duplicates(table):
    def list_finding_codes(ids):
        document = evalgui.evaluate(table.assign(id=ids), score="forest", interval="none").to_dict()
        return [finding["code"] for finding in document["findings"]]

    assert "repeated_ids" not in list_finding_codes(table.id.where(table.site == "north", ""))
    assert "repeated_ids" in list_finding_codes(table.id.where(table.site == "north", "patient-1"))


def test_primary_metric_absent_from_saved_metrics_is_rejected(csv_path, tmp_path):
    path = evalgui.evaluate(csv_path, score="forest", metrics="roc_auc").save(
        tmp_path / "a.evalgui"
    )
    with pytest.raises(evalgui.InputError, match="f1"):
        evalgui.evaluate(path, primary="f1")


def test_arabic_comparison_notes_have_no_bidi_controls():
    truth, scores = np.arange(12) % 2, np.arange(12) / 12
    result = evalgui.evaluate(truth=truth, score={"a": scores, "b": scores % 0.5}, lang="ar")
    note = result.to_frame().query("scope == 'difference' and metric == 'roc_auc'").note.item()
    assert "10" in note and note == strip_bidi_controls(note)
