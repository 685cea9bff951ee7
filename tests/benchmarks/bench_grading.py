"""Times whole `tutor grade` and `tutor check` commands beside release 0.1.0 and nbgrader.

    uv run --with nbgrader --with rcssmin --with rjsmin python -m tests.benchmarks.bench_grading
    uv run python -m tests.benchmarks.bench_grading --scale

Release 0.1.0 is exported from Git, and needs rcssmin and rjsmin. Each version grades notebooks of
its own edition of the level, with the sandbox and feedback pages on and nothing cached.
"""

import argparse
import csv
import json
import os
import random
import runpy
import shutil
import statistics
import sys
import tempfile
import time
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from tests.benchmarks.release import ROOT, export_release, require_packages

LEVEL_DIRECTORIES = ("loops", "fallbacks", "errors")  # errors was never profiled
CHECK_ROUNDS = 9


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float = 0  # of the command's own process


@dataclass(frozen=True)
class Edition:
    """One level in one checkout, read without that checkout's code."""

    checkout: Path
    name: str

    @property
    def directory(self):
        return self.checkout / "tutor" / "levels" / self.name

    @property
    def notebook_path(self):
        settings = tomllib.loads((self.directory / "level.toml").read_text(encoding="utf-8"))
        return self.checkout / "notebooks" / f"{settings['notebook']}.ipynb"


def measure_command(checkout, directory, *arguments, retry_count=20):
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process compiles its imports again
    command = [sys.executable, "-m", *map(str, arguments)]
    times_before, start, peak_bytes = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        with psutil.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log) as child:
            while child.poll() is None:
                with suppress(psutil.Error):
                    peak_bytes = max(peak_bytes, child.memory_info().rss)
                time.sleep(0.01)
        seconds = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            output = log.read().decode()
            # Release 0.1.0 sometimes stops at its start, when two threads load the same level.
            if checkout != ROOT and "ImportError" in output and retry_count:
                return measure_command(checkout, directory, *arguments, retry_count=retry_count - 1)
            sys.exit(f"{command} failed:\n{output[-3000:]}")
    return Cost(seconds, sum(os.times()[2:4]) - sum(times_before[2:4]), peak_bytes / 2**20)


def write_class(edition, directory, blank_notebook, size):
    """Write notebooks in nbgrader's layout. Return whether each student's answers are all right."""
    generator = random.Random(3)
    baselines = json.loads((edition.directory / "built.json").read_bytes())["exercises"]
    samples = runpy.run_path(str(edition.directory / "answers.py"))["ANSWERS"]
    expected = {}
    for index in range(size):
        notebook, student = json.loads(blank_notebook), f"s{index:04}"
        expected[student] = True
        for cell in notebook["cells"]:
            if (name := cell["id"].removeprefix("answer-")) not in baselines:
                continue
            source, sample = baselines[name]["solution"], generator.choice(samples[name])
            if index % 10 == 9:
                source, expected[student] = baselines[name]["starter"], False
            elif generator.random() < 0.5:
                source = sample.build_source(source)
                expected[student] &= sample.says is None
            cell["source"] = f"{source}\nstudent_index = {index}"  # so that no run is shared
        path = directory / "submitted" / student / "lab" / edition.notebook_path.name
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook))
    return expected


def measure_grade(edition, size, has_own_course=False):
    with tempfile.TemporaryDirectory() as name:
        directory, options = Path(name), []
        expected = write_class(edition, directory, edition.notebook_path.read_bytes(), size)
        if has_own_course:  # its hidden cases are secret, so a wrong notebook runs twice
            shutil.copytree(edition.directory, directory / "source" / edition.name)
            shutil.copy(edition.directory.with_name("course.toml"), directory / "source")
            options = ["--course", "source"]
        arguments = ["tutor", "grade", "submitted", "--out", "out", *options]
        cost = measure_command(edition.checkout, directory, *arguments)
        with (directory / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert len(rows) == size == len(list((directory / "out" / "feedback").iterdir()))
    for row in rows:  # a wrong sample may be wrong only in what the learner's check shows
        assert row["score"] and (
            row["score"] == row["max_score"] or not expected[row["student"]]
        ), row
    return cost


def measure_check(edition):
    with tempfile.TemporaryDirectory() as name:
        write_class(edition, Path(name), edition.notebook_path.read_bytes(), 1)
        [path] = Path(name).rglob("*.ipynb")
        return measure_command(edition.checkout, name, "tutor", "check", path)


def measure_nbgrader(edition, size):
    """Grade the same lesson as an nbgrader assignment, in which each check is a test cell."""
    notebook = json.loads(edition.notebook_path.read_bytes())
    for cell in notebook["cells"]:
        kind, _, name = cell["id"].partition("-")
        if kind in ("answer", "check"):
            is_test = kind == "check"
            cell["metadata"]["nbgrader"] = {
                "schema_version": 3,
                "grade_id": cell["id"],
                "solution": not is_test,
                "grade": is_test,
                "locked": is_test,
                "task": False,
            } | ({"points": 1} if is_test else {})
            if is_test:
                cell["source"] = f'assert level.check("{name}").status == "passed"'
    with tempfile.TemporaryDirectory() as name:
        directory, file_name = Path(name), edition.notebook_path.name
        (directory / "source" / "lab").mkdir(parents=True)
        (directory / "source" / "lab" / file_name).write_text(json.dumps(notebook))

        def run_nbgrader(step, *options):
            return measure_command(ROOT, directory, "nbgrader", step, "lab", *options)

        run_nbgrader("generate_assignment", "--ClearSolutions.enabled=False")
        write_class(edition, directory, (directory / "release/lab" / file_name).read_bytes(), size)
        costs = [run_nbgrader("autograde"), run_nbgrader("generate_feedback")]
        assert len(list(directory.glob("feedback/*/lab/*.html"))) == size
    return Cost(sum(it.seconds for it in costs), sum(it.cpu_seconds for it in costs))


def print_ratio(label, ours, peer, peer_name):
    print(
        f"  {label:16} {ours.seconds:6.2f} s, CPU {ours.cpu_seconds:6.2f} s   {peer_name:8} "
        f"{peer.seconds:7.2f} s, CPU {peer.cpu_seconds:7.2f} s   "
        f"{peer.seconds / ours.seconds:5.1f}x, CPU {peer.cpu_seconds / ours.cpu_seconds:5.1f}x",
        flush=True,
    )


def compute_median(costs):
    return Cost(*map(statistics.median, zip(*(vars(it).values() for it in costs), strict=True)))


def compare_alternately(label, measure, editions, round_count):
    """Print the medians and each round's ratio, as the machine's speed drifts. Return ours."""
    rounds = [[*map(measure, editions)] for _ in range(round_count)]
    ours, released = map(compute_median, zip(*rounds, strict=True))
    print_ratio(label, ours, released, "0.1.0")
    print(f"  {'  by round':16}", *(f"{old.seconds / new.seconds:.1f}x" for new, old in rounds))
    return ours


def compare_level(current, released, size, nbgrader_size, round_count):
    print(f"{current.name}, {size} notebooks")
    editions = current, released
    for edition in editions:  # so that every module is compiled and in the page cache
        measure_grade(edition, 2)
    costs = {}
    for label, has_own_course in (("grade", False), ("grade --course", True)):
        measure = partial(measure_grade, size=size, has_own_course=has_own_course)
        costs[label] = compare_alternately(label, measure, editions, round_count)
    compare_alternately("check", measure_check, editions, CHECK_ROUNDS)
    if nbgrader_size:
        cost, factor = measure_nbgrader(current, nbgrader_size), size / nbgrader_size
        for label, ours in costs.items():
            scaled = Cost(cost.seconds * factor, cost.cpu_seconds * factor)
            print_ratio(label, ours, scaled, "nbgrader")


def compare_sizes(edition, size):
    measure_grade(edition, 2)
    # The small class is graded before and after, since a machine's speed drifts.
    before, large, after = (measure_grade(edition, factor * size) for factor in (1, 10, 1))
    time_ratio = large.seconds / 10 / ((before.seconds + after.seconds) / 2)
    print(f"{size} notebooks: {before.seconds:.1f} s, peak {before.peak_mb:.0f} MB")
    print(f"{10 * size} notebooks: {large.seconds:.1f} s, peak {large.peak_mb:.0f} MB")
    print(f"time for each {time_ratio:.2f}x, peak memory {large.peak_mb / before.peak_mb:.2f}x")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="the number of submissions")
    parser.add_argument(
        "--nbgrader-size", type=int, help="fewer for nbgrader, whose time is scaled up; 0 skips it"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often each version grades")
    parser.add_argument("--levels", nargs="+", default=LEVEL_DIRECTORIES, help="directory names")
    parser.add_argument("--scale", action="store_true", help="compare with ten times as many")
    options = parser.parse_args(arguments)
    if options.scale:
        compare_sizes(Edition(ROOT, options.levels[0]), options.size)
        return
    nbgrader_size = options.size if options.nbgrader_size is None else options.nbgrader_size
    if nbgrader_size:
        require_packages("nbgrader")
    with export_release() as checkout:
        for name in options.levels:
            editions = Edition(ROOT, name), Edition(checkout, name)
            compare_level(*editions, options.size, nbgrader_size, options.rounds)


if __name__ == "__main__":
    main(sys.argv[1:])
