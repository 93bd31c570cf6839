import json
import os
import subprocess
import sys
import time
import types

import pytest

from evalgui.cli import main, progress
from evalgui.cli.arguments import GENERAL_OPTIONS, REPORT_OPTIONS, WINDOW_OPTIONS
from evalgui.data.progress import report_progress
from evalgui.data.settings import RuleKind, ThresholdRule
from evalgui.options.definitions import EVALUATION_OPTIONS, parse_roles, parse_settings
from evalgui.options.language import detect_system_language
from evalgui.text.bidi import has_right_to_left, strip_bidi_controls

CSV_TEXT = "y_true,y_score\n" + "نعم,0.9\nنعم,0.4\nلا,0.6\nلا,0.1\nلا,0.2\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGUAGE", "en")
    (tmp_path / "a.csv").write_text(CSV_TEXT, "utf-8")
    return tmp_path


def test_json_has_documented_keys(capsys):
    assert main(["report", "--threshold", "٠٫٤", "a.csv", "--format", "json"]) == 0
    captured = capsys.readouterr()
    document = json.loads(captured.out, parse_constant=int)
    expected = {"format": 1, "task": "binary", "rows": 5, "rows_left_out": 0, "positive": "نعم"}
    assert document | expected | {"classes": ["نعم", "لا"], "comparisons": []} == document
    [model] = document["models"]
    assert (model["threshold"], model["confusion"]) == (0.4, [[2, 0], [1, 2]])
    assert model["metrics"]["roc_auc"]["value"] == pytest.approx(5 / 6)
    assert model["per_class"]["لا"]["recall"]["method"] == "wilson"
    assert captured.err == ""


@pytest.mark.parametrize("language", ["en", "ar"])
@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("report", "evalgui report"),
        ("report absent.csv", "absent.csv"),
        ("report ~$absent.xlsx", "absent.xlsx"),
        ("report a.csv --treshold 1", "--threshold"),
        ("report a.csv --level 95", "0.999"),
        ("report a.csv --level nan", "--level"),
        ("report a.csv --replicates 1e9", "100000"),
        ("report a.csv --cost-fn 1,000", "1,000"),
        ("report a.csv --seed 1.5", "--seed"),
        ("report a.csv --cost-fp 0 --cost-fn 0", "--cost-fp"),
        ("report a.csv --task ranking", "regression"),
        ("report a.csv --where site", "COL=VALUE"),
        ("report a.csv --threshold high", "high"),
        ("report a.csv --threshold tree=0.5", "y_score"),
        ("report a.csv --metrics ,", "--metrics"),
        ("report a.csv --primary mae", "roc_auc"),
        ("report a.csv --slice site", "site"),
        ("report a.csv --section plots", "curves"),
        ("report a.csv --model tree", "y_score"),
        ("report a.csv --truth", "--truth"),
        ("report a.csv --find-slices=yes", "--find-slices"),
        ("report a.csv -o a.csv", "a.csv"),
        ("report a.csv -o out.docx", ".pdf"),
        ("report a.csv -o absent/out.pdf", "out.pdf"),
        ("report a.csv --size 800x600", "--size"),
        ("a.csv -o out.pdf", "evalgui report"),
        ("a.csv --size big", "1366x768"),
        ("a.csv --workspace play", "decide"),
    ],
)
def test_invalid_arguments_print_localized_error(
    command, expected_text, language, capsys, working_directory
):
    assert main(["--lang", language, *command.split()]) == 2
    captured = capsys.readouterr()
    assert expected_text in captured.err
    assert has_right_to_left(captured.err) == (language == "ar")
    assert "usage" not in captured.err
    assert captured.out == ""
    assert {path.name: path.read_text("utf-8") for path in working_directory.iterdir()} == {
        "a.csv": CSV_TEXT
    }


@pytest.mark.parametrize("language", ["en", "ar"])
def test_help_lists_every_option(language, capsys):
    assert main(["--help", "--lang", language]) == 0
    text = capsys.readouterr().out
    assert all(
        option.flag in text
        for option in (*EVALUATION_OPTIONS, *REPORT_OPTIONS, *WINDOW_OPTIONS, *GENERAL_OPTIONS)
    )
    assert ("فترات الثقة" in text) == (language == "ar")


def test_report_accepts_title_with_unpaired_surrogate(working_directory):
    assert main(["report", "a.csv", "--title", "caf\udce9", "-o", "out.xlsx"]) == 0
    assert (working_directory / "out.xlsx").read_bytes().startswith(b"PK")


def test_options_are_passed_to_gui(monkeypatch):
    calls = []
    app_module = types.SimpleNamespace(
        run_application=lambda *args, **kwargs: calls.append((args, kwargs)) or 0
    )
    monkeypatch.setitem(sys.modules, "evalgui.gui.app", app_module)
    options = "--positive -ve --threshold -1e-3 --level 90% --no-pool --class-order low,high"
    model_threshold_option = ["--threshold", "P (T=1)=recall>=0.9"]
    assert main(["a.csv", *options.split(), *model_threshold_option, "--size", "800x600"]) == 0
    [((files, raw_options), kwargs)] = calls
    roles, settings = parse_roles(raw_options), parse_settings(raw_options)
    assert [file.name for file in files] == ["a.csv"]
    assert (roles.positive, roles.pool, roles.class_order) == ("-ve", False, ("low", "high"))
    assert settings.threshold == ThresholdRule(RuleKind.FIXED, -0.001)
    assert settings.get_threshold_rule("P (T=1)") == ThresholdRule(RuleKind.RECALL, 0.9)
    assert settings.intervals.level == 0.9
    assert kwargs == {"language": None, "workspace": None, "size": (800, 600), "screenshot": None}


@pytest.mark.parametrize(
    ("locale_name", "expected"), [("ar_EG.UTF-8", "ar"), ("arn_CL", "en"), ("C", "en")]
)
def test_default_language_follows_system_locale(locale_name, expected, monkeypatch):
    monkeypatch.setenv("LANGUAGE", locale_name)
    assert detect_system_language() == expected


def start_report_process(*arguments):
    """Start `evalgui report a.csv` without a display and with ASCII as the stream encoding."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("QT_QPA_PLATFORM", "DISPLAY")
    }
    return subprocess.Popen(
        [sys.executable, "-m", "evalgui", "report", "a.csv", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment | {"PYTHONIOENCODING": "ascii"},
    )


def test_piped_output_is_utf8_without_bidi_controls():
    stdout, stderr = start_report_process("--lang", "ar").communicate()
    text = stdout.decode()
    assert "الخلاصة" in text
    assert "0.833" in text
    assert (strip_bidi_controls(text), stderr) == (text, b"")


def test_pdf_report_requires_no_display(working_directory):
    assert start_report_process("-o", "out.pdf").communicate() == (b"", b"")
    assert (working_directory / "out.pdf").read_bytes().startswith(b"%PDF")


def test_closed_pipe_prints_no_error():
    with start_report_process() as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_printed_only_to_terminal_and_erased(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    output = ""
    with progress.show_progress("Reading"):
        report_progress(0.5)
        deadline = time.monotonic() + 120
        while is_terminal and "50%" not in output:
            assert time.monotonic() < deadline, "timed out waiting for the progress line"
            time.sleep(0.01)
            output += capsys.readouterr().err
    output += capsys.readouterr().err
    assert output.endswith(" \r") if is_terminal else output == ""


def test_error_message_replaces_terminal_escape_characters(capsys):
    assert main(["report", "a.csv", "--positive", "no\x1b[2J"]) == 2
    assert "no [2J" in capsys.readouterr().err
