"""Writes the manual's screenshots to docs/images. Run it in the bundle's environment:

python3 run.py bundle && build/venv/bin/python scripts/make_screenshots.py
"""

import os
import subprocess
import sys
from pathlib import Path

from PIL import Image

from evalgui.data.resources import get_resource_path

IMAGE_DIRECTORY = Path(__file__).resolve().parent.parent / "docs" / "images"
ARGUMENTS_BY_SCREENSHOT = {
    "evaluate": "breast_cancer.csv --lang en",
    "evaluate.ar": "screening.csv --lang ar",
    "decide": "spam.csv --lang en --workspace decide --threshold recall>=0.9",
    "compare": "breast_cancer.csv --lang en --workspace compare",
    "diagnose": "spam.csv --lang en --workspace diagnose --score y_score_old --slice language",
}


def save_screenshot(output_path: Path, arguments: str) -> None:
    command = [
        sys.executable,
        "-m",
        "evalgui",
        *arguments.split(),
        "--screenshot",
        str(output_path),
    ]
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(command, cwd=get_resource_path("samples"), env=environment, check=True)
    # The window has few colors, and a 256-color palette reduces the file to a third of its size.
    image = Image.open(output_path).convert("RGB")
    image.quantize(256, Image.Quantize.MEDIANCUT).save(output_path, optimize=True)


if __name__ == "__main__":
    for name, arguments in ARGUMENTS_BY_SCREENSHOT.items():
        save_screenshot(IMAGE_DIRECTORY / f"{name}.png", arguments)
