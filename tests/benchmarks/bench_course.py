"""What learners wait for in a notebook: checks and whole levels."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from jupyter_client.manager import start_new_kernel

from tests.benchmarks.timing import print_ratio
from tutor.course.authoring.lesson import read_lesson
from tutor.course.authoring.notebooks import render_notebook
from tutor.course.catalog import Course
from tutor.course.cells import NotebookCell, parse_cell
from tutor.course.distribution.reconcile import reconcile_notebook


def measure_seconds(function, *arguments, **options):
    start_time = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start_time


@contextmanager
def start_kernel(directory):
    manager, client = start_new_kernel(cwd=str(directory), stderr=subprocess.DEVNULL)

    def run_cell(code):
        reply = client.execute_interactive(code, output_hook=lambda _: None)
        assert reply["content"]["status"] == "ok", reply["content"]

    yield run_cell, psutil.Process(manager.provisioner.pid)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def measure_kernel_start(directory):
    start_time = time.perf_counter()
    with start_kernel(directory) as (run_cell, _):
        run_cell("pass")
        return time.perf_counter() - start_time


def benchmark_levels(directory):
    """Each level runs solved. An exercise's time is the longer check, of starter or solution."""
    start, checks = statistics.median(measure_kernel_start(directory) for _ in range(5)), {}
    for level in Course().levels:
        cells = []
        with start_kernel(directory) as (run_cell, process):
            for cell in (cell for cell in read_lesson(level) if cell.cell_type == "code"):
                if cell.exercise:
                    run_cell(cell.source + "\n# edited")
                    checks[cell.exercise] = measure_seconds(
                        run_cell, f"level.check({cell.exercise!r})"
                    )
                cells.append(measure_seconds(run_cell, cell.solution))
                if cell.exercise:
                    seconds = measure_seconds(run_cell, f"level.check({cell.exercise!r})")
                    checks[cell.exercise] = max(checks[cell.exercise], seconds)
            memory = process.memory_info().rss / 1e6
        print(
            f"{level.notebook:32} all cells {sum(cells):5.2f} s  slowest {max(cells):5.2f} s  "
            f"kernel {memory:4.0f} MB"
        )
    print_ratio("A check of the median exercise", statistics.median(checks.values()), start, 10)
    for name in sorted(checks, key=checks.get)[-3:]:
        print_ratio(f"A check of {name}", checks[name], start, 10)


def benchmark_reconciliation():
    """The grader reconciles each notebook, so this must grow linearly with its cells."""
    course = Course()
    level = course.get_level("loops")
    text = render_notebook(course, level, solutions=True)
    notebook = json.loads(text)
    provided = [parse_cell(cell) for cell in notebook["cells"]]
    for extra_count in (0, 200, 2000):
        own = [NotebookCell("code", f"value_{n} = {n}") for n in range(extra_count)]
        arguments = level, provided[2:] + own, notebook["metadata"]["tutor"]
        seconds = min(measure_seconds(reconcile_notebook, *arguments) for _ in range(5))
        print(f"Reconciling level 3 with {extra_count:4} extra cells: {seconds * 1000:.1f} ms")


def main():
    os.environ.pop("TUTOR_HEADLESS", None)
    with tempfile.TemporaryDirectory() as name:
        benchmark_levels(Path(name))
        benchmark_reconciliation()


if __name__ == "__main__":
    main()
