"""Measures the response time of window actions at 1,000 and 10,000,000 rows."""

import json
from pathlib import Path

from benchmarks.inputs import ensure_input_file
from benchmarks.timing import (
    create_python_command,
    format_duration,
    measure_process,
    print_header,
    print_row,
)

ROW_COUNTS = 10**3, 10**7


def run_benchmarks(data_directory: Path, name_filter: str) -> None:
    commands = (
        create_python_command(
            "-m",
            "benchmarks.window_probe",
            "tour",
            ensure_input_file(data_directory, "annotated", row_count),
        )
        for row_count in ROW_COUNTS
    )
    small_timings, large_timings = (
        [json.loads(line) for line in measure_process(command).stdout.splitlines()]
        for command in commands
    )
    print_header(
        "Action", "Done, 1,000 rows", "Done, 10,000,000 rows", "Longest stall at 10,000,000"
    )
    for small_timing, large_timing in zip(small_timings, large_timings, strict=True):
        if name_filter.lower() in small_timing["name"].lower():
            print_row(
                small_timing["name"],
                format_duration(small_timing["seconds"]),
                format_duration(large_timing["seconds"]),
                format_duration(large_timing["stall"]),
            )
