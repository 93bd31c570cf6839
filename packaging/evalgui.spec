"""PyInstaller spec of the portable bundle. Build it with `python3 run.py bundle`."""

import sys
import tomllib
from pathlib import Path

sys.path.insert(0, SPECPATH)
from contents import EXCLUDED_MODULES, list_library_data_files, list_project_modules, trim_entries
from icon import write_icon
from notices import list_license_entries

from evalgui import __version__

ROOT = Path(SPECPATH).parent
project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
# Bundle the force-include files of the wheel at the same paths.
wheel_includes = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
icon = Path(workpath, "evalgui.icns" if sys.platform == "darwin" else "evalgui.ico")
write_icon(icon)

analysis = Analysis(
    [str(ROOT / "evalgui" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / source), target if (ROOT / source).is_dir() else str(Path(target).parent))
        for source, target in wheel_includes.items()
    ]
    + list_library_data_files(),
    hiddenimports=list_project_modules(ROOT),
    excludes=EXCLUDED_MODULES,
)
binaries, datas = trim_entries(analysis.binaries, analysis.datas, Path(workpath, "stripped"))
archive = PYZ(analysis.pure)
# Linux never opens a console for a program, so bundle.py gives it a script for the second name.
console_by_name = {"evalgui": True} | ({} if sys.platform == "linux" else {"evalgui-window": False})
executables = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else str(icon),
    )
    for name, console in console_by_name.items()
]
collection = COLLECT(*executables, binaries, datas, list_license_entries(binaries), name="evalgui")

if sys.platform == "darwin":
    DOCUMENT_TYPE_ID = "org.evalgui.evaluation"
    BUNDLE(
        collection,
        name="evalgui.app",
        icon=str(icon),
        version=__version__,
        bundle_identifier="org.evalgui.evalgui",
        info_plist={
            "CFBundleExecutable": "evalgui-window",
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [DOCUMENT_TYPE_ID],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": DOCUMENT_TYPE_ID,
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["evalgui"]},
                }
            ],
        },
    )
