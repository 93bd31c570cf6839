"""Smoke-tests an installed or bundled evalgui executable outside the checkout.

python3 packaging/smoke.py PATH/TO/evalgui
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLE_DIRECTORY = Path(__file__).resolve().parent.parent / "resources" / "samples"
# Each command line, and a signature expected in the first 100 bytes of its output file.
SIGNATURES_BY_COMMAND = {
    "report spam.csv --slice language -o spam.evalgui": b"PK",
    "report spam.evalgui --lang ar -o spam.pdf": b"%PDF",
    "report prices.csv -o prices.html": b"<html",
    "report digits.csv -o digits.xlsx": b"PK",
    "screening.csv --lang ar --screenshot evaluate.png": b"\x89PNG",
    "--workspace learn --screenshot learn.png": b"\x89PNG",
}
# Three of the four positive-negative pairs are ranked correctly.
FOUR_ROW_CSV, EXPECTED_AUC = "y_true,y_score\n0,0.1\n0,0.4\n1,0.35\n1,0.8\n", 0.75


def _run_executable(executable: Path, arguments: list[str], work_directory: Path) -> bytes:
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    process = subprocess.run(
        [executable, *arguments],
        cwd=work_directory,
        env=environment,
        capture_output=True,
        timeout=600,
    )
    if process.returncode or b"Traceback" in process.stderr:
        sys.exit(
            f"{executable} {' '.join(arguments)} failed:\n{process.stderr.decode(errors='replace')}"
        )
    return process.stdout


def run_smoke_test(executable: Path) -> None:
    with tempfile.TemporaryDirectory() as temp_directory:
        work_directory = Path(shutil.copytree(SAMPLE_DIRECTORY, Path(temp_directory, "work")))
        (work_directory / "four.csv").write_text(FOUR_ROW_CSV)
        document = json.loads(
            _run_executable(executable, ["report", "four.csv", "--format", "json"], work_directory)
        )
        if (auc := document["models"][0]["metrics"]["roc_auc"]["value"]) != EXPECTED_AUC:
            sys.exit(f"{executable} returned ROC AUC {auc}, expected {EXPECTED_AUC}")
        for command_line, signature in SIGNATURES_BY_COMMAND.items():
            arguments = command_line.split()
            opens_window = "--screenshot" in arguments
            _run_executable(
                executable.with_stem("evalgui-window") if opens_window else executable,
                arguments,
                work_directory,
            )
            if signature not in (work_directory / arguments[-1]).read_bytes()[:100]:
                sys.exit(f"{executable} {command_line} did not write {signature!r}")
    print(f"{executable} works.")


if __name__ == "__main__":
    run_smoke_test(Path(sys.argv[1]).absolute())
