"""Grades one submission inside Gradescope's container, and writes results.json."""

import json
import os
import shutil
import stat
import sys
import tempfile
import threading
from pathlib import Path

from tutor._core.files import write_atomically
from tutor.course.catalog import Course
from tutor.grading.execution.errors import GradingCancelledError
from tutor.grading.execution.launcher import SWITCH_USER_VARIABLE
from tutor.grading.grader import open_grader
from tutor.grading.lms.filenames import NamingHints
from tutor.grading.lms.gradescope import settings
from tutor.grading.lms.gradescope.report import build_report
from tutor.grading.results import LevelResult
from tutor.grading.submissions.discovery import open_submissions

# All that a kernel needs of the autograder's root directory: Python, packages and graph-tutor.
PUBLIC_PATHS = ("python", "venv", "source", "source/lib")
TIMEOUT_REASON = (
    "Grading took longer than Gradescope allows. Submit one notebook for each level, and remove "
    "any cell that never ends."
)


def main(root: Path) -> None:
    autograder_settings = settings.AutograderSettings.read(root / "source/settings.json")
    course = Course(root / "source/course")
    results_path = root / "results/results.json"
    results_path.parent.mkdir(exist_ok=True)
    results_path.unlink(missing_ok=True)
    try:
        report = build_report(_grade_submission(root, course), course.levels, autograder_settings)
    except GradingCancelledError:
        report = build_report([], course.levels, autograder_settings, TIMEOUT_REASON)
    write_atomically(results_path, json.dumps(report).encode())


def _grade_submission(root: Path, course: Course) -> list[LevelResult]:
    private_paths = _restrict_permissions(root)
    os.environ[SWITCH_USER_VARIABLE] = "1"
    limits = settings.get_limits(len(course.levels))
    with (
        open_grader(course, limits=limits, private_paths=private_paths) as grader,
        tempfile.TemporaryDirectory() as directory,
    ):
        # In one subdirectory, all the files belong to one student.
        shutil.copytree(root / "submission", Path(directory, "submission"), symlinks=True)
        grader.verify_sandbox()
        print(*sorted(grader.warnings), sep="\n")  # Gradescope shows this to instructors only
        timer = threading.Timer(settings.GRADING_TIMEOUT, grader.cancel)
        timer.start()
        try:
            with open_submissions(Path(directory), hints=NamingHints("none")) as [submission]:
                return grader.grade_one(submission)
        finally:
            timer.cancel()


def _restrict_permissions(root: Path) -> list[Path]:
    """Make hidden cases and earlier results unreadable to other users. Return their paths."""
    entries = [*root.iterdir(), *(root / "source").iterdir()]
    public_paths = {root / name for name in PUBLIC_PATHS}
    paths = [path for path in entries if path not in public_paths and not path.is_symlink()]
    for path in paths:
        path.chmod(path.stat().st_mode & stat.S_IRWXU)
    return paths


if __name__ == "__main__":
    main(Path(sys.argv[1]))
