"""Selects the modules, binaries and data files of the portable bundle."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

TocEntry = tuple[str, str, str]
"""A PyInstaller table-of-contents entry: name in the bundle, source path and typecode."""

_UNUSED_ARROW_MODULES = (
    "_azurefs _dataset _dataset_orc _dataset_parquet _flight _gcsfs _hdfs _orc _s3fs "
    "_dataset_parquet_encryption _parquet_encryption _substrait dataset flight orc substrait tests"
)
_UNUSED_QT_MODULES = "QtDBus QtNetwork QtQml QtQuick QtTest"
EXCLUDED_MODULES = [
    *(f"pyarrow.{name}" for name in _UNUSED_ARROW_MODULES.split()),
    *(f"PySide6.{name}" for name in _UNUSED_QT_MODULES.split()),
    *("PIL", "numpy.f2py", "pkg_resources", "pyqtgraph.examples", "pyqtgraph.opengl", "setuptools"),
    *("curses", "pydoc_data", "readline", "sqlite3", "tkinter"),
]
_UNUSED_FILE_PATTERN = re.compile(
    r"""
    ^pyarrow/(include|includes|src|tests)/ | ^pyarrow/.*\.(pxd|pxi|pyx|pyi|h|lib)$
    | arrow_(python_)?(azure|flight|gcs|s3) | libarrow_python\w*\.so(\.\d+\.\d+\.\d+)?$
    | /translations/(?!qtbase_ar) | ^pyqtgraph/(examples|icons/peegee)/
    | /plugins/(?!iconengines|imageformats|platforminputcontexts|platforms|platformthemes|styles)
    | /plugins/imageformats/(?!(lib)?q(ico|jpeg|svg)\.)
    | /plugins/platforms/(?!(lib)?q(cocoa|offscreen|windows|xcb)\.)
    | /plugins/platformthemes/(?!libqxdgdesktopportal) | virtualkeyboard | opengl32sw
    """,
    re.VERBOSE,
)
# Other binaries have few symbols, or were patched in a way that `strip` corrupts.
_STRIPPABLE_PATTERN = re.compile(
    r"^(numpy|pandas|pyarrow|python_calamine|typst)/|libpython|lib-dynload/"
)


def list_project_modules(project_root: Path) -> list[str]:
    """Return the names of all evalgui modules, so that dynamically imported ones are bundled."""
    paths = (
        path.relative_to(project_root).with_suffix("")
        for path in (project_root / "evalgui").rglob("*.py")
    )
    return [".".join(p.parts).removesuffix(".__init__") for p in paths if p.name != "__main__"]


def list_library_data_files() -> list[tuple[str, str]]:
    """Return the fonts and symbol table of the formula renderer, which has no PyInstaller hook."""
    package_names = "latex2mathml", "ziafont", "ziamath"
    return [file for name in package_names for file in collect_data_files(name)]


def trim_entries(
    binaries: list[TocEntry], datas: list[TocEntry], work_directory: Path
) -> tuple[list[TocEntry], list[TocEntry]]:
    """Return `binaries` and `datas` without unused files.

    On Linux, also resolve the shared libraries and strip binaries into `work_directory`.
    """
    binaries, datas = _remove_unused_entries(binaries), _remove_unused_entries(datas)
    if sys.platform == "linux":
        binaries = [
            _strip_binary(entry, work_directory) for entry in _resolve_shared_libraries(binaries)
        ]
    file_paths = {Path(name) for name, _, typecode in binaries + datas if typecode != "SYMLINK"}
    return _filter_symlinks(binaries, file_paths), _filter_symlinks(datas, file_paths)


def _remove_unused_entries(entries: list[TocEntry]) -> list[TocEntry]:
    return [
        entry for entry in entries if not _UNUSED_FILE_PATTERN.search(Path(entry[0]).as_posix())
    ]


def _filter_symlinks(entries: list[TocEntry], file_paths: set[Path]) -> list[TocEntry]:
    """Remove the top-level symlinks whose target is not in `file_paths`, and on Linux all symlinks.

    USB file systems do not support symlinks, and the Linux libraries load without them.
    """
    return [
        (name, source, typecode)
        for name, source, typecode in entries
        if typecode != "SYMLINK"
        or (sys.platform != "linux" and (Path(name).parent != Path() or Path(source) in file_paths))
    ]


def _resolve_shared_libraries(binaries: list[TocEntry]) -> list[TocEntry]:
    """Return the extension modules, Qt plugins and the libraries they load, except the C runtime.

    PyInstaller's own list keeps the dependencies of removed plugins and omits the OpenGL loaders,
    which Qt links against although evalgui never uses them.
    """
    is_root = re.compile(r"\.cpython-|\.abi3\.so$|/plugins/|^libpython").search
    roots = [entry for entry in binaries if entry[2] != "SYMLINK" and is_root(entry[0])]
    ldd_output = subprocess.run(
        ["ldd", *(source for _, source, _ in roots)], capture_output=True, text=True, check=True
    ).stdout
    paths_by_name = dict(re.findall(r"^\t(\S+) => (/.*) \(0x", ldd_output, re.MULTILINE))
    entries_by_name = {Path(entry[0]).name: entry for entry in binaries if entry[2] == "BINARY"}
    is_c_runtime = re.compile(r"lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|util)\.so").match
    libraries = [
        entries_by_name.get(name, (name, path, "BINARY")) for name, path in paths_by_name.items()
    ]
    return sorted({*roots, *(entry for entry in libraries if not is_c_runtime(entry[0]))})


def _strip_binary(entry: TocEntry, work_directory: Path) -> TocEntry:
    name, source, typecode = entry
    if not _STRIPPABLE_PATTERN.search(name) or not shutil.which("strip"):
        return entry
    output_path = work_directory / name
    output_path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-unneeded", "-o", output_path, source], check=True)
    return name, str(output_path), typecode
