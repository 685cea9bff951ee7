"""`tutor grade` and `tutor check`, as commands."""

import signal
import subprocess
import sys

import psutil
import pytest
from typer.testing import CliRunner

from tests.grading.classroom import RIGHT, SETUP, copy_course, write_notebooks
from tests.grading.processes import HAS_SANDBOX, assert_exited, wait_until
from tutor.cli import app
from tutor.course.authoring.notebooks import render_notebook
from tutor.course.baseline import load_baseline
from tutor.course.catalog import Course
from tutor.course.distribution.export import export_course
from tutor.grading.execution import launcher
from tutor.grading.execution.backends import local

pytestmark = pytest.mark.kernel

TRUST_OPTION = [] if HAS_SANDBOX else ["--trust-submissions"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return copy_course(tmp_path_factory.mktemp("course"))


def run_tutor(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def test_level_3_solved_gets_every_point_and_untouched_none(tmp_path):
    level = Course().get_level("loops")
    solved, untouched = (
        render_notebook(Course(), level, is_solved).encode() for is_solved in (True, False)
    )
    write_notebooks(tmp_path / "in", {"ana/03-loops": solved, "ben/renamed": untouched, "cy": b"{"})
    result = run_tutor("grade", tmp_path / "in", "--out", tmp_path / "out", *TRUST_OPTION)
    assert result.exit_code == 0
    assert "2 graded, 1 unreadable, by the built-in course." in result.output
    lines = (tmp_path / "out" / "grades.csv").read_text("utf-8-sig").splitlines()
    max_score = f"{load_baseline(level).max_score:g}"
    assert [line.split(",")[:5] for line in lines[1:]] == [
        ["ana", "loops", max_score, max_score, "graded"],
        ["ben", "loops", "0", max_score, "graded"],
        ["cy", "", "", "", "unreadable"],
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="It needs the fork server.")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_no_kernel_and_the_next_resumes(tmp_path, course, signal_name):
    write_notebooks(tmp_path / "in", {"ana": RIGHT, "ben": (SETUP, "!sleep 600")})
    arguments = [
        "grade",
        tmp_path / "in",
        "--out",
        tmp_path / "out",
        "--course",
        course,
        *TRUST_OPTION,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "tutor", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        # A test runner in the background ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as grader:

        def find_kernel_with_child():
            descendants = psutil.Process(grader.pid).children(recursive=True)
            return len(descendants) >= 3 and descendants

        wait_until((tmp_path / "out" / "feedback" / "ana.html").exists)
        descendants = wait_until(find_kernel_with_child)
        assert "Another grading" in run_tutor(*arguments).output
        grader.send_signal(signal.Signals[signal_name])
        stderr = grader.stderr.read()
    assert_exited(*(process.pid for process in descendants))
    if signal_name == "SIGINT":
        assert grader.returncode == 130
        assert stderr.strip() == "Stopped. Finished work is kept: the same command resumes."

    cached = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/.runs/cache/**/*.json")}
    write_notebooks(tmp_path / "in", {"ben": RIGHT[:3]})
    assert "2 graded." in run_tutor(*arguments).output
    assert cached and all(path.stat().st_mtime_ns == mtime for path, mtime in cached.items())


def test_without_a_sandbox_grading_needs_the_flag(tmp_path, course, monkeypatch):
    monkeypatch.setattr(
        local, "create_launcher", launcher.KernelLauncher
    )  # as on macOS and Windows
    write_notebooks(tmp_path / "in", {"ana": RIGHT})
    arguments = ["grade", tmp_path / "in", "--out", tmp_path / "out", "--course", course]
    refused = run_tutor(*arguments)
    assert refused.exit_code == 1
    assert "--trust-submissions" in refused.output
    assert not (tmp_path / "out").exists()

    assert run_tutor(*arguments, "--trust-submissions").exit_code == 0
    assert "ana,sums,5,5,graded" in (tmp_path / "out" / "grades.csv").read_text("utf-8-sig")


def test_check_shows_what_the_saved_file_would_score(tmp_path, course):
    export_course(Course(course), tmp_path / "course")
    # It passed in the learner's kernel, thanks to a cell that has since been deleted.
    write_notebooks(
        tmp_path, {"mine": (SETUP, "def double(n): return two * n", *RIGHT[2:], "gone")}
    )
    lines = run_tutor("check", tmp_path / "mine.ipynb").output.splitlines()
    assert lines[0] == "double: failed, 0/2"
    assert "'two' is not defined" in lines[1]
    assert lines[-3:] == [
        "negate: passed, 1/1",
        "Cell 6 (`gone`) failed (NameError: name 'gone' is not defined).",
        "As saved, mine.ipynb scores 1 of 3 on level sums.",
    ]


def test_check_names_a_missing_file(tmp_path):
    result = run_tutor("check", tmp_path / "mine.ipynb")
    assert result.exit_code == 1
    assert "There is no file" in result.output
