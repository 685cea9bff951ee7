"""Grades a mixed class on each level with several worker counts, and compares the grades.csv files.

    uv run python -m tests.grading.real_class

Each run is a whole `tutor grade` command into a new directory, so nothing is cached.
"""

import argparse
import csv
import io
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.grading.processes import HAS_SANDBOX
from tests.grading.simulated_class import NAMINGS, write_download
from tutor.course.catalog import Course

KINDS = ("solved", "mixed", "untouched", "mixed", "mixed")


def run_grade_command(submissions, worker_count):
    with tempfile.TemporaryDirectory() as output_directory:
        command = [sys.executable, "-m", "tutor", "grade", submissions, "--out", output_directory]
        command += ["--workers", str(worker_count), *["--trust-submissions"] * (not HAS_SANDBOX)]
        process = subprocess.run(command, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr
        return Path(output_directory, "grades.csv").read_text(encoding="utf-8-sig")


def verify_level(course, level, student_count, worker_counts, repeat_count):
    """Raise AssertionError on any difference or wrong score. Return the count of each status."""
    kinds = [KINDS[index % len(KINDS)] for index in range(student_count)]
    naming = [*NAMINGS][course.levels.index(level) % len(NAMINGS)]
    with tempfile.TemporaryDirectory() as directory:
        generator = random.Random(level.slug)
        students = write_download(Path(directory), course, level, naming, kinds, generator)
        first = None
        for worker_count in worker_counts * repeat_count:
            text = run_grade_command(directory, worker_count)
            first = first or text
            different_lines = sorted(set(text.splitlines()) ^ set(first.splitlines()))
            assert text == first, (level.slug, worker_count, different_lines)
    rows = list(csv.DictReader(io.StringIO(first)))
    for student, row in zip(students, rows, strict=True):
        assert row["student"] == student.name, (student, row)
        if student.expected_score is not None:
            assert row["status"].startswith("graded"), (student, row)
            assert float(row["score"]) == student.expected_score, (student, row)
    return Counter(row["status"] for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slugs", nargs="*", help="the levels; all of them by default")
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    course, failure_count = Course(), 0
    levels = [course.get_level(slug) for slug in options.slugs] or course.levels
    for level in filter(lambda level: level.exercises, levels):
        start = time.monotonic()
        try:
            statuses = verify_level(
                course, level, options.students, options.workers, options.repeats
            )
            outcome = f"identical: {dict(statuses)}"
        except AssertionError as error:
            failure_count += 1
            outcome = f"FAILED: {error}"
        print(f"{level.slug:16} {time.monotonic() - start:4.0f} s  {outcome}", flush=True)
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
