"""Times each feature and input shape through the API, the command line and the window."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import evalgui
from benchmarks.inputs import ensure_input_file
from benchmarks.timing import (
    create_python_command,
    format_duration,
    measure_median_seconds,
    measure_process,
    print_header,
    print_row,
)


@dataclass(frozen=True)
class BenchmarkCase:
    name: str
    shape: str
    input_format: str = "csv"
    options: dict[str, str] = field(default_factory=dict)
    max_row_count: int = 10**6
    output_format: str = "txt"
    workspace: str = "evaluate"
    joined_shape: str | None = None
    """The shape of a second input file, which is joined by id."""


CASES = [
    BenchmarkCase("Clean CSV", "binary"),
    BenchmarkCase("Heavy ties", "ties"),
    BenchmarkCase("0.1% positives", "rare"),
    BenchmarkCase("Sorted input", "sorted"),
    BenchmarkCase("Text labels", "text"),
    BenchmarkCase("Windows-1256", "text", "1256.csv"),
    BenchmarkCase("Decimal commas", "binary", "comma.csv"),
    BenchmarkCase("Gzip", "binary", "csv.gz"),
    BenchmarkCase("Parquet", "binary", "parquet"),
    BenchmarkCase("JSON Lines", "binary", "jsonl"),
    BenchmarkCase("JSON", "binary", "json"),
    BenchmarkCase("Workbook", "binary", "xlsx", max_row_count=200_000),
    BenchmarkCase("Join by id", "truth", joined_shape="submission"),
    BenchmarkCase("Weights", "weights"),
    BenchmarkCase("Groups", "groups", options={"group": "patient"}),
    BenchmarkCase("10 folds, 2 models", "folds", workspace="compare"),
    BenchmarkCase("Regression", "regression"),
    BenchmarkCase("10 classes with scores", "class-scores"),
    BenchmarkCase("1,000 classes", "class-labels"),
    BenchmarkCase("20 models", "models", workspace="compare"),
    BenchmarkCase("500 columns", "wide", max_row_count=100_000),
    BenchmarkCase(
        "Threshold rule", "binary", options={"threshold": "recall>=0.9"}, workspace="decide"
    ),
    BenchmarkCase(
        "Slices, calibration", "annotated", options={"slice": "site"}, workspace="diagnose"
    ),
    BenchmarkCase("HTML report", "binary", output_format="html"),
    BenchmarkCase("PDF report", "binary", output_format="pdf"),
    BenchmarkCase("Workbook report", "binary", output_format="xlsx"),
    BenchmarkCase("Save", "binary", output_format="evalgui"),
    BenchmarkCase("Reopen", "binary", "evalgui"),
]


def _prepare_input_files(case: BenchmarkCase, data_directory: Path, row_count: int) -> list[Path]:
    if case.input_format == "evalgui":
        source = ensure_input_file(data_directory, case.shape, row_count)
        evalgui.evaluate(source).save(source.with_suffix(".evalgui"))
        return [source.with_suffix(".evalgui")]
    shapes = filter(None, (case.shape, case.joined_shape))
    return [
        ensure_input_file(data_directory, shape, row_count, case.input_format) for shape in shapes
    ]


def _evaluate_with_api(case: BenchmarkCase, paths: list[Path], data_directory: Path) -> None:
    result = evalgui.evaluate(paths, **case.options)  # type: ignore[arg-type]
    if case.output_format != "txt":
        result.save(data_directory / f"output.{case.output_format}")


def _measure_case(case: BenchmarkCase, data_directory: Path) -> None:
    row_counts = 1000, case.max_row_count // 10, case.max_row_count
    paths_by_size = [
        _prepare_input_files(case, data_directory, row_count) for row_count in row_counts
    ]
    options = [
        argument for name, value in case.options.items() for argument in (f"--{name}", value)
    ]
    _evaluate_with_api(case, paths_by_size[0], data_directory)
    api_seconds = measure_median_seconds(
        [partial(_evaluate_with_api, case, paths, data_directory) for paths in paths_by_size], 1
    )
    output_arguments = "-o", data_directory / f"output.{case.output_format}"
    command_runs = [
        measure_process(
            create_python_command("-m", "evalgui", "report", *paths, *options, *output_arguments)
        )
        for paths in paths_by_size
    ]
    window_timings = []
    for paths in paths_by_size[::2] if case.output_format == "txt" else ():
        command = create_python_command(
            "-m", "benchmarks.window_probe", "open", *paths, *options, "--workspace", case.workspace
        )
        window_timings.append(json.loads(measure_process(command).stdout))
    print_row(
        case.name,
        f"{case.max_row_count:,}",
        " / ".join(map(format_duration, api_seconds)),
        " / ".join(format_duration(result.seconds) for result in command_runs),
        " / ".join(f"{result.peak_megabytes:.0f}" for result in command_runs[1:]),
        " / ".join(format_duration(result["seconds"]) for result in window_timings),
        format_duration(max(result["stall"] for result in window_timings))
        if window_timings
        else "",
    )


def run_benchmarks(data_directory: Path, name_filter: str) -> None:
    print_header(
        "Input",
        "Rows (n)",
        "API: 1,000 / n÷10 / n",
        "Command: 1,000 / n÷10 / n",
        "MB: n÷10 / n",
        "Window: 1,000 / n",
        "Longest stall",
    )
    for case in CASES:
        if name_filter.lower() in case.name.lower():
            _measure_case(case, data_directory)
