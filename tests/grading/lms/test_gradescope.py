import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.grading import classroom
from tests.grading.execution.sandbox.test_policy import BLOCK_LANDLOCK, SWITCH_USER
from tests.grading.processes import HAS_SANDBOX
from tutor._core.errors import TutorError
from tutor.cli import app
from tutor.course.catalog import Course
from tutor.grading.lms.gradescope import autograder, settings
from tutor.grading.lms.gradescope.report import build_report
from tutor.grading.lms.gradescope.settings import AutograderSettings
from tutor.grading.results import LevelResult

pytestmark = pytest.mark.kernel
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason="This machine has no sandbox.")

# Installing needs a network. This uv logs its arguments, and links to the tests' own Python.
FAKE_UV = f"""#!/bin/sh
echo "$@" >> "$AUTOGRADER_ROOT/uv.log"
if [ "$1" = venv ]; then ln -s {shlex.quote(sys.prefix)} "$4"; fi
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(classroom.copy_course(tmp_path_factory.mktemp("course")))
    (course.directory / "requirements.txt").write_text("humanize>=4")
    return course


@pytest.fixture(scope="module")
def zip_path(course):
    path = course.directory.with_name("autograder.zip")
    result = run_command("--course", course.directory, "--out", path)
    assert "Autograder Points to 5." in result.output
    return path


@pytest.fixture
def root(zip_path):
    """Gradescope's /autograder after setup.sh. Other users cannot enter pytest's directories."""
    with tempfile.TemporaryDirectory(" autograder", dir="/tmp") as name:
        root = Path(name)
        with zipfile.ZipFile(zip_path) as archive:
            archive.extractall(root / "source")
            for script in (root / "source/setup.sh", root / "run_autograder"):
                script.write_bytes(archive.read(script.name))
                script.chmod(archive.getinfo(script.name).external_attr >> 16)
        (root / "uv").mkdir()
        (root / "uv/uv").write_text(FAKE_UV)
        (root / "uv/uv").chmod(0o755)
        run_script(root, [root / "source/setup.sh"], PATH=f"{root / 'uv'}:{os.environ['PATH']}")
        yield root


def run_command(*options):
    return CliRunner().invoke(app, ["gradescope", *map(str, options)])


def run_script(root, command, **variables):
    environment = os.environ | {"AUTOGRADER_ROOT": str(root)} | variables
    subprocess.run(command, cwd=root, env=environment, check=True)


def read_report(root):
    return json.loads((root / "results/results.json").read_text())


def list_tests(report):
    keys = ("name", "score", "max_score", "status", "visibility")
    return [tuple(map(test.get, keys)) for test in report["tests"]]


def test_the_zip_holds_no_solution(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        names = [name for name in archive.namelist() if "lib/tutor/course" not in name]
        assert not [name for name in names if name.endswith(("lesson.md", "answers.py"))]
        assert b"2 * n" not in archive.read("course/sums/built.json")


@needs_sandbox
def test_the_scripts_grade_a_submission_and_withhold_hidden_verdicts(root):
    notebooks = {
        "my work": (classroom.SETUP, "from mine import double", classroom.NEGATE),
        "notes": b"",
    }
    classroom.write_notebooks(root / "submission", notebooks)
    (root / "submission/mine.py").write_text("def double(n): return n * n")
    run_script(root, [root / "run_autograder"])

    assert f"-r {root}/source/requirements.txt" in (root / "uv.log").read_text()
    requirements = (root / "source/requirements.txt").read_text().splitlines()
    assert {f"nbclient=={metadata.version('nbclient')}", "humanize>=4"} <= set(requirements)
    report = read_report(root)
    assert list_tests(report) == [
        ("Sums: double", 1, 2, "failed", "visible"),
        ("Sums: double (hidden cases)", 0, 2, "failed", "after_published"),
        ("Sums: negate", 1, 1, "passed", "visible"),
    ]
    assert [test["output"] for test in report["tests"][:2]] == ["It gave 9.", "Try large numbers."]
    assert report["output"].startswith("Sums: graded from my work.ipynb.")
    assert report["output"].endswith("\nnotes.ipynb: The file is empty.")


def test_what_is_visible_at_once_does_not_depend_on_hidden_verdicts(course, quiz_grader):
    reports = []
    for hidden_result in ("2 * n", "-1", "__import__('os').abort()"):
        answer = f"def double(n): return 2 * n if n < 9 else {hidden_result}"
        submission = classroom.build_submission({"a.ipynb": (classroom.SETUP, answer)})
        results = quiz_grader.grade_one(submission)
        report = build_report(results, course.levels, AutograderSettings())
        assert sum(test.get("score", 0) for test in report["tests"]) == results[0].score
        visible_tests = [test for test in report["tests"] if test["visibility"] == "visible"]
        reports.append(report | {"tests": visible_tests})
    assert reports[0] == reports[1] == reports[2]
    assert [test["visibility"] for test in report["tests"][-2:]] == ["after_published", "hidden"]


@needs_sandbox
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="Gradescope runs as root.")
def test_without_landlock_a_notebook_cannot_read_hidden_cases_or_forge_results(root):
    (root / "submission_metadata.json").write_text("{}")
    targets = ["source/course/sums/hidden.py", "submission_metadata.json"]
    attempts = [f"open({str(root / name)!r})" for name in targets]
    attempts.append(f"open({str(root / 'results/results.json')!r}, 'w')")
    classroom.write_notebooks(root / "submission", {"a": (*classroom.RIGHT, *attempts)})
    prelude = f"{BLOCK_LANDLOCK.format('EPERM')}\nimport os; os.execv('run_autograder', ['run'])"
    run_script(root, [sys.executable, "-c", prelude], PYTHONHOME=SWITCH_USER["PYTHONHOME"])
    report = read_report(root)
    assert [test["score"] for test in report["tests"]] == [2, 2, 1]
    assert report["output"].count("PermissionError") == 3


@needs_sandbox
def test_results_are_written_before_gradescopes_timeout(root, monkeypatch):
    monkeypatch.setattr(settings, "GRADING_TIMEOUT", 0.5)
    monkeypatch.setenv("TUTOR_SWITCH_USER", "")  # so that main()'s change is undone
    classroom.write_notebooks(root / "submission", {"a": (classroom.SETUP, "!sleep 600")})
    autograder.main(root)
    assert "took longer than Gradescope allows" in read_report(root)["output"]


@pytest.mark.parametrize("level_count", [1, 4])
def test_the_limits_fit_in_gradescopes_default_container(level_count):
    limits = settings.get_limits(level_count)
    assert limits.memory_mb + 150 <= 768
    # Two jobs for each level, on half a core.
    assert 2 * level_count * limits.job_timeout / 0.5 <= settings.GRADING_TIMEOUT < 600


def test_hidden_cases_are_never_visible_before_public_ones():
    assert AutograderSettings("hidden", "visible").get_case_visibility(is_hidden=True) == "hidden"
    assert AutograderSettings("visible", "visible").get_case_visibility(is_hidden=True) == "visible"


def test_a_missing_level_scores_zero_and_a_grader_error_gives_no_score(course):
    report = build_report([], course.levels, AutograderSettings())
    assert [test[1:3] for test in list_tests(report)] == [(0, 2), (0, 2), (0, 1)]
    assert "Sums: No notebook" in report["output"]
    result = LevelResult("b", "b", "b.ipynb", "sums", "grader error", note="The disk is full.")
    with pytest.raises(TutorError, match="The disk is full"):
        build_report([result], course.levels, AutograderSettings())


def test_only_an_earlier_autograder_is_overwritten(tmp_path, course, zip_path):
    (tmp_path / "submissions.zip").write_text("mine")
    result = run_command("--course", course.directory, "--out", tmp_path / "submissions.zip")
    assert "is not an autograder" in result.output
    assert (tmp_path / "submissions.zip").read_text() == "mine"
    shutil.copy(zip_path, tmp_path / "a.zip")
    assert run_command("--level", "loops", "--out", tmp_path / "a.zip").exit_code == 0


def test_an_unknown_level_is_named(tmp_path):
    result = run_command("--level", "lops", "--out", tmp_path / "a.zip")
    assert (result.exit_code, "no level 'lops'" in result.output) == (1, True)
    assert not (tmp_path / "a.zip").exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("level.toml", "prices.txt", "lesson.md", "lists 'lesson.md', which"),
        ("hidden.py", "97_222", "1", "fails the hidden case 'a secret name'"),
    ],
)
def test_a_faulty_level_gets_no_zip(tmp_path, name, old, new, message):
    path = classroom.copy_course(tmp_path) / "sums" / name
    path.write_text(path.read_text().replace(old, new))
    assert message in run_command("--course", tmp_path / "quiz", "--out", tmp_path / "a.zip").output
    assert not (tmp_path / "a.zip").exists()


def test_requirements_saved_by_powershell_get_a_clear_message(tmp_path):
    directory = classroom.copy_course(tmp_path)
    (directory / "requirements.txt").write_text("humanize>=4", encoding="utf-16")
    result = run_command("--course", directory, "--out", tmp_path / "a.zip")
    assert "requirements.txt is not UTF-8 text" in result.output
