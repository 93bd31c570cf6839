"""Locates the bundled resource files."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent
# A wheel has `resources` inside the package; a checkout has it beside the package.
_RESOURCE_DIRECTORY = (
    _PACKAGE_DIRECTORY / "resources"
    if (_PACKAGE_DIRECTORY / "resources").is_dir()
    else _PACKAGE_DIRECTORY.parent / "resources"
)


def get_resource_path(*parts: str) -> Path:
    return _RESOURCE_DIRECTORY.joinpath(*parts)
