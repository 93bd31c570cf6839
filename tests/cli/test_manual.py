"""Runs the examples of docs/command-line.md on the sample files."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from evalgui.cli import main
from evalgui.cli.arguments import REPORT_OPTIONS, SHORT_FLAGS, WINDOW_OPTIONS
from evalgui.data.resources import get_resource_path
from evalgui.metrics.registry import METRICS
from evalgui.options.definitions import INTERVAL_OPTIONS, METRIC_OPTIONS, THRESHOLD_OPTION

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
PAGE_TEXT = (DOCS_DIRECTORY / "command-line.md").read_text("utf-8")


@pytest.fixture
def samples_directory(tmp_path, monkeypatch, qapp):
    """Change the working directory to a copy of the sample files."""
    monkeypatch.chdir(shutil.copytree(get_resource_path("samples"), tmp_path / "samples"))


def get_code_block(language):
    [code] = re.findall(rf"```{language}\n(.*?)```", PAGE_TEXT, re.DOTALL)
    return code


def test_shell_examples_run(samples_directory, capsys):
    for line in get_code_block("sh").splitlines():
        arguments = shlex.split(line)
        assert main(arguments[1:]) == 0, capsys.readouterr().err
        assert Path(arguments[-1]).read_bytes() if "-o" in arguments else capsys.readouterr().out


def test_python_example_runs(samples_directory):
    exec(get_code_block("python"), {})
    assert Path("spam.pdf").read_bytes().startswith(b"%PDF")


def test_every_option_and_metric_is_documented():
    manual_text = PAGE_TEXT + (DOCS_DIRECTORY / "reports.md").read_text("utf-8")
    options = THRESHOLD_OPTION, *METRIC_OPTIONS, *INTERVAL_OPTIONS, *REPORT_OPTIONS, *WINDOW_OPTIONS
    assert [
        option.flag
        for option in options
        if f"`{SHORT_FLAGS.get(option.name, option.flag)}" not in manual_text
    ] == []
    assert [metric_id for metric_id in METRICS if f"`{metric_id}`" not in PAGE_TEXT] == []
