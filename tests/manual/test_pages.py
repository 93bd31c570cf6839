"""Checks the links, commands and stated limits of the manual."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from evalgui.cli import main
from evalgui.cli.arguments import parse_arguments
from evalgui.data.resources import get_resource_path
from evalgui.options.definitions import parse_roles, parse_settings
from evalgui.readers.table.limits import MAX_CLASSES, MAX_MODELS
from evalgui.text.manual import MANUAL_DIRECTORY, read_page, read_page_titles

PAGE_PATHS = [*MANUAL_DIRECTORY.glob("README*.md"), *sorted(MANUAL_DIRECTORY.glob("docs/*.md"))]
COMMAND_PATTERN = re.compile(
    r"^(?:evalgui|python3 run\.py)(?! test| benchmark| bundle)( .*|)$", re.M
)


def list_commands(page):
    """Return the arguments of each evalgui command in the code blocks of `page`."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    code = "".join(blocks).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in COMMAND_PATTERN.findall(code)]


def is_broken_link(page, link):
    file_name, _, anchor = link.partition("#")
    target = page.parent / file_name if file_name else page
    return not target.is_file() or bool(anchor and anchor not in read_page(target).anchors)


@pytest.mark.parametrize("page", PAGE_PATHS, ids=lambda page: page.name)
def test_link_and_image_targets_exist(page):
    links = [link for link in read_page(page).links if not link.startswith("https://")]
    assert [link for link in links if is_broken_link(page, link)] == []


def test_each_readme_lists_every_page():
    pages = set(MANUAL_DIRECTORY.glob("docs/*.md"))
    assert pages - set(read_page_titles("en")) == set()
    assert pages - set(read_page_titles("ar")) == {MANUAL_DIRECTORY / "docs" / "teacher.md"}


@pytest.mark.parametrize("page_name", ["README.md", "README.ar.md", "docs/analyst.md"])
def test_example_commands_run(page_name, tmp_path, monkeypatch, capsys, qapp):
    samples_directory = shutil.copytree(
        get_resource_path("samples"), tmp_path / "resources" / "samples"
    )
    monkeypatch.chdir(samples_directory if page_name.startswith("docs") else tmp_path)
    assert list_commands(MANUAL_DIRECTORY / page_name)
    for arguments in list_commands(MANUAL_DIRECTORY / page_name):
        if arguments[:1] != ["report"]:
            arguments += ["--screenshot", "window.png"]
        assert main(arguments) == 0, capsys.readouterr().err
        has_output_file = arguments[-2] in ("-o", "--screenshot")
        assert Path(arguments[-1]).read_bytes() if has_output_file else capsys.readouterr().out


def test_all_example_commands_have_valid_options():
    commands = [arguments for page in PAGE_PATHS for arguments in list_commands(page)]
    for arguments in commands:
        raw_options = parse_arguments(arguments).raw_options
        assert parse_roles(raw_options) and parse_settings(raw_options)
    assert len(commands) > 10


@pytest.mark.parametrize("page_name", ["README.md", "README.ar.md"])
def test_documented_limits_match_constants(page_name):
    text = (MANUAL_DIRECTORY / page_name).read_text("utf-8")
    assert re.search(rf"{MAX_CLASSES:,} \w+ (and |و){MAX_MODELS} ", text)


def test_license_page_lists_every_dependency():
    project = tomllib.loads((MANUAL_DIRECTORY / "pyproject.toml").read_text("utf-8"))["project"]
    page_text = (MANUAL_DIRECTORY / "docs" / "licences.md").read_text("utf-8").lower()
    names = [requirement.partition(">")[0].lower() for requirement in project["dependencies"]]
    assert [name for name in names if name not in page_text] == []
