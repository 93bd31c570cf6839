"""Tests the Linux script that adds the menu entry and the file association."""

import configparser
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT_PATH = Path(__file__).parents[2] / "packaging" / "desktop" / "register.sh"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="for Linux desktops")


def run_register_script(data_directory, argument):
    environment = {**os.environ, "XDG_DATA_HOME": str(data_directory)}
    return subprocess.run(
        ["sh", SCRIPT_PATH, argument], env=environment, capture_output=True, text=True
    )


def test_desktop_entry_is_installed_and_removed(tmp_path):
    executable, data_directory = tmp_path / "ذاكرة USB" / "evalgui-window", tmp_path / "data"
    executable.parent.mkdir()
    executable.touch(0o755)
    assert run_register_script(data_directory, executable).returncode == 0
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(data_directory / "applications" / "evalgui.desktop", "utf-8")
    entry = parser["Desktop Entry"]
    assert shlex.split(entry["Exec"]) == [str(executable), "%F"]
    mime_xml = (data_directory / "mime" / "packages" / "evalgui.xml").read_text("utf-8")
    assert f'type="{entry["MimeType"].rstrip(";")}"' in mime_xml and '"*.evalgui"' in mime_xml
    assert list(data_directory.rglob(f"{entry['Icon']}.svg"))

    assert run_register_script(data_directory, "--remove").returncode == 0
    assert list(data_directory.rglob("*evalgui*")) == []


def test_missing_executable_is_rejected(tmp_path):
    result = run_register_script(tmp_path, tmp_path / "absent")
    assert result.returncode == 2 and "not found" in result.stderr
    assert list(tmp_path.rglob("*evalgui*")) == []
