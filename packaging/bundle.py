"""Build the portable bundle in dist/, smoke-test it and, with --archive, pack it for download."""

import argparse
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from smoke import run_smoke_test

from evalgui import __version__

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
PROJECT_ROOT, DIST_DIRECTORY = PACKAGING_DIRECTORY.parent, PACKAGING_DIRECTORY.parent / "dist"
IS_MAC = sys.platform == "darwin"
BUNDLE_PATH = DIST_DIRECTORY / ("evalgui.app" if IS_MAC else "evalgui")
SCRIPTS_BY_PLATFORM = {"linux": ("evalgui-window", "register.sh"), "win32": ("register.cmd",)}


def build_bundle() -> None:
    options = (
        "--noconfirm",
        "--log-level=WARN",
        f"--distpath={DIST_DIRECTORY}",
        f"--workpath={PROJECT_ROOT}/build",
    )
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, PACKAGING_DIRECTORY / "evalgui.spec"],
        check=True,
    )
    # A macOS bundle is signed, so it must not be modified, and it registers its own file type.
    if not IS_MAC:
        (BUNDLE_PATH / "_internal" / "licences").rename(BUNDLE_PATH / "licences")
        for script in SCRIPTS_BY_PLATFORM[sys.platform]:
            shutil.copy(PACKAGING_DIRECTORY / "desktop" / script, BUNDLE_PATH)


def create_archive() -> str:
    """Pack the bundle and return the path of the archive.

    Linux and macOS need a tar file, which preserves symlinks and permissions.
    """
    name = f"evalgui-{__version__}-{platform.system()}-{platform.machine()}".lower()
    archive_format = "zip" if sys.platform == "win32" else "gztar"
    return shutil.make_archive(
        str(DIST_DIRECTORY / name), archive_format, DIST_DIRECTORY, BUNDLE_PATH.name
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.py bundle", description=__doc__)
    parser.add_argument("--archive", action="store_true")
    should_archive = parser.parse_args().archive
    build_bundle()
    run_smoke_test(BUNDLE_PATH / ("Contents/MacOS" if IS_MAC else "") / "evalgui")
    files = [path for path in BUNDLE_PATH.rglob("*") if path.is_file() and not path.is_symlink()]
    print(f"{BUNDLE_PATH}: {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
    if should_archive:
        print(create_archive())


if __name__ == "__main__":
    main()
