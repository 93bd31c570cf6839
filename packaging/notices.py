"""Collects the license files of everything in the portable bundle."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

_PACKAGING_DIRECTORY = Path(__file__).parent
_NOTICE_FILE_PATTERN = re.compile(
    r"\.dist-info/(METADATA$|licenses/|sboms/(?!.*(spdx|-tools-))|.*(LICEN[CS]E|COPYING|NOTICE))",
    re.I,
)


def list_license_entries(binaries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Return PyInstaller entries for the licenses of Python, the packages and `binaries`.

    PyInstaller's own license is included because the executables contain its bootloader.
    """
    packages = [*_collect_distributions("evalgui").values(), distribution("pyinstaller")]
    files = {
        f"{package.name}/{file.as_posix().split('/', 1)[1]}": Path(str(file.locate()))
        for package in packages
        for file in package.files or []
        if _NOTICE_FILE_PATTERN.search(file.as_posix())
    }
    files |= {path.name: path for path in (_PACKAGING_DIRECTORY / "licences").iterdir()}
    files["README.md"] = _PACKAGING_DIRECTORY.parent / "docs" / "licences.md"
    files["Python/LICENSE.txt"] = _get_python_license_path()
    if shutil.which("dpkg-query"):
        files |= _find_system_licenses([source for _, source, _ in binaries])
    return [(f"licences/{name}", str(path), "DATA") for name, path in files.items()]


def _collect_distributions(name: str) -> dict[str, Distribution]:
    """Return distribution `name` and its transitive requirements, without extras, by name."""
    package = distribution(name)
    distributions = {package.name: package}
    for requirement in map(Requirement, package.requires or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            distributions |= _collect_distributions(requirement.name)
    return distributions


def _get_python_license_path() -> Path:
    directory = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return Path(directory, "LICENSE.txt")


def _find_system_licenses(binary_paths: list[str]) -> dict[str, Path]:
    """Return the dpkg copyright files of `binary_paths` and the license texts that they cite."""
    patterns = [
        f"*/{Path(path).name}" for path in binary_paths if path.startswith(("/lib", "/usr/lib"))
    ]
    query_result = subprocess.run(
        ["dpkg-query", "--search", *patterns], capture_output=True, text=True
    )
    packages = set(re.findall(r"^([a-z0-9.+-]+)[:,]", query_result.stdout, re.MULTILINE))
    files = {f"system/{name}.txt": Path("/usr/share/doc", name, "copyright") for name in packages}
    common_licenses = Path("/usr/share/common-licenses").iterdir()
    files |= {f"system/common-licenses/{path.name}": path for path in common_licenses}
    return {name: path.resolve() for name, path in files.items() if path.exists()}
