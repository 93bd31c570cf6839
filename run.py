"""Creates .venv and installs evalgui on first use, then runs it.

python3 run.py [FILE ...]    open the app; any evalgui arguments are passed on
python3 run.py test          run the tests; any further arguments go to pytest
python3 run.py benchmark     time evalgui and its peer libraries
python3 run.py bundle        build the portable bundle in dist/
"""

# Defers annotations, so that an older Python reaches the version check.
from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = PROJECT_ROOT / ".venv"
# The shared libraries that Qt loads, and the Debian or Ubuntu package of each.
APT_PACKAGES_BY_LIBRARY = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def run_setup_command(*command: object) -> None:
    """Run `command` and exit if it fails.

    Its output goes to stderr, so that the stdout of `run.py report` can be piped.
    """
    arguments = [str(argument) for argument in command]
    if subprocess.call(arguments, cwd=PROJECT_ROOT, stdout=sys.stderr):
        sys.exit(f"Set-up stopped, because this failed: {' '.join(arguments)}")


def can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages(needs_venv: bool) -> None:
    missing = [
        package
        for library, package in APT_PACKAGES_BY_LIBRARY.items()
        if not can_load_library(library)
    ]
    if needs_venv and importlib.util.find_spec("ensurepip") is None:
        missing.append(f"python3.{sys.version_info.minor}-venv")
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install your system's equivalents of these, then run again: {' '.join(missing)}")
    print("Installing system packages:", *missing, file=sys.stderr)
    apt_command = [
        *(["sudo"] if os.geteuid() else []),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
    ]
    run_setup_command(*apt_command, "-qq", "update")
    run_setup_command(*apt_command, "-qq", "install", "-y", "--no-install-recommends", *missing)


def ensure_environment(extra: str = "", venv_directory: Path = VENV_DIRECTORY) -> Path:
    """Install evalgui with `extra` into `venv_directory` if needed, and return its interpreter."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything is installed)
        sys.exit("evalgui needs Python 3.11 or later.")
    bin_directory = venv_directory / ("Scripts" if os.name == "nt" else "bin")
    python = bin_directory / ("python.exe" if os.name == "nt" else "python")
    # A failed installation can leave an environment with an interpreter but no pip.
    needs_venv = not (python.exists() and any(bin_directory.glob("pip*")))
    if sys.platform == "linux":
        install_system_packages(needs_venv)
    requirements = b"".join(
        (PROJECT_ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")
    )
    # The editable install refers to PROJECT_ROOT, so a moved checkout must be reinstalled.
    digest = hashlib.sha256(requirements + bytes(PROJECT_ROOT)).hexdigest()[:12]
    if needs_venv or not any(venv_directory.glob(f"installed-{extra or '*'}-{digest}")):
        print(
            f"Installing Python packages into {venv_directory}; this happens once.", file=sys.stderr
        )
        if needs_venv:
            run_setup_command(sys.executable, "-m", "venv", venv_directory)
        pip_command = python, "-m", "pip", "--disable-pip-version-check", "--quiet"
        run_setup_command(
            *pip_command, "install", "-c", "constraints.txt", "-e", f".[{extra}]" if extra else "."
        )
        (venv_directory / f"installed-{extra}-{digest}").touch()
    return python


def main(arguments: list[str]) -> int:
    command, command_arguments = arguments[:1], arguments[1:]
    if command == ["test"]:
        return subprocess.call(
            [ensure_environment("test"), "-m", "pytest", "-n", "auto", *command_arguments],
            cwd=PROJECT_ROOT,
        )
    if command == ["benchmark"]:
        return subprocess.call(
            [ensure_environment("peers"), "-m", "benchmarks", *command_arguments], cwd=PROJECT_ROOT
        )
    if command == ["bundle"]:
        # A separate environment keeps the test dependencies out of the bundle.
        python = ensure_environment("bundle", PROJECT_ROOT / "build" / "venv")
        return subprocess.call(
            [python, PROJECT_ROOT / "packaging" / "bundle.py", *command_arguments], cwd=PROJECT_ROOT
        )
    return subprocess.call([ensure_environment(), "-m", "evalgui", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
