"""Timing and output helpers. Repetitions are interleaved, so load affects all variants equally."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

PROJECT_ROOT = Path(__file__).resolve().parents[1]


def measure_median_seconds(
    functions: Sequence[Callable[[], object]], repeat_count: int
) -> list[float]:
    all_durations: list[list[float]] = [[] for _ in functions]
    for _ in range(repeat_count):
        for function, durations in zip(functions, all_durations, strict=True):
            start_time = time.perf_counter()
            function()
            durations.append(time.perf_counter() - start_time)
    return [statistics.median(durations) for durations in all_durations]


@dataclass(frozen=True)
class ProcessRun:
    seconds: float
    peak_megabytes: float
    stdout: str


def create_python_command(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def measure_process(command: list[str]) -> ProcessRun:
    """Run `command` and return its wall time and peak resident memory, sampled every 10 ms."""
    start_time, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(
        command, cwd=PROJECT_ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while True:
            try:
                stdout, stderr = process.communicate(timeout=0.01)
                break
            except subprocess.TimeoutExpired:
                peak_bytes = max(peak_bytes, process.memory_info().rss)
    if process.returncode:
        raise RuntimeError(f"{command} failed: {stderr.decode()}")
    return ProcessRun(time.perf_counter() - start_time, peak_bytes / 2**20, stdout.decode())


def measure_median_runs(commands: Sequence[list[str]], repeat_count: int) -> list[ProcessRun]:
    """Run each of `commands` `repeat_count` times and return its run of median wall time."""
    runs_by_command = zip(
        *([measure_process(command) for command in commands] for _ in range(repeat_count)),
        strict=True,
    )
    return [sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in runs_by_command]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*headers: str) -> None:
    print_row(*headers)
    print("|---" * len(headers) + "|")


def format_duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
