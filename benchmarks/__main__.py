"""Run the performance benchmarks of evalgui and its peer libraries, and print Markdown tables."""

import argparse
import compileall
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import psutil

import evalgui
from benchmarks import features, peer_comparison, window

SUITES = {
    "goals": peer_comparison.run_benchmarks,
    "window": window.run_benchmarks,
    "features": features.run_benchmarks,
}
REPORTED_LIBRARIES = (
    "numpy",
    "pyarrow",
    "PySide6-Essentials",
    "scikit-learn",
    "scors",
    "rapidstats",
    "polars",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 run.py benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(SUITES)}; default: all")
    parser.add_argument("--only", default="", help="only the rows whose name holds this text")
    parser.add_argument("--folder", type=Path, help="keep the generated inputs here for reuse")
    options = parser.parse_args()
    if unknown_suites := set(options.parts) - set(SUITES):
        parser.error(f"unknown part: {', '.join(unknown_suites)}")
    # pip byte-compiles the peer libraries but not a checkout, which would bias the timings.
    compileall.compile_dir(Path(evalgui.__file__).parent, quiet=1)
    memory_gb = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores ({platform.machine()}), {memory_gb:.0f} GB")
    print(f"Python {platform.python_version()}", end=", ")
    print(", ".join(f"{name} {version(name)}" for name in REPORTED_LIBRARIES))
    with tempfile.TemporaryDirectory() as temp_directory:
        data_directory = options.folder or Path(temp_directory)
        data_directory.mkdir(exist_ok=True)
        os.environ["EVALGUI_PREFERENCES"] = str(Path(temp_directory, "preferences.ini"))
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        for name in options.parts or SUITES:
            print()
            SUITES[name](data_directory, options.only)


if __name__ == "__main__":
    main()
