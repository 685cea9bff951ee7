"""Which of a student's notebooks counts. A fake kernel reads the answer from the code."""

import json
from datetime import datetime

import pytest

from tests.grading.classroom import SETUP, build_attempt, build_notebook, copy_course
from tutor.course.catalog import Course
from tutor.course.distribution.export import export_course
from tutor.grading.attempts import grade_submission
from tutor.grading.execution.jobs import CellResult, CheckRecord, Diagnostics, JobResult
from tutor.grading.results import Submission
from tutor.grading.scoring import JobRunner

pytestmark = pytest.mark.kernel  # the course's baseline is built in a lesson process

RIGHT, WRONG, FATAL = (build_notebook(SETUP, f"FACTOR = {it}") for it in ("2", "3", "crash"))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(copy_course(tmp_path_factory.mktemp("course")))


def run_fake_job(job, *_):
    [factor] = [int(it.source.split()[-1]) for it in job.steps if it.source.startswith("FACTOR")]

    def create_check(inputs, factor):
        facts = {index: {"result": factor * value} for index, value in inputs.items()}
        return CheckRecord(0, {i: json.dumps({"runs": [], "facts": it}) for i, it in facts.items()})

    factors = {"double": factor, "negate": -1}
    return JobResult(
        [], {n: {"": create_check(it, factors[n])} for n, it in job.case_inputs.items()}
    )


def grade_attempts(course, *attempts, key="canvas:1", run=run_fake_job):
    built = tuple(
        build_attempt(files, submitted_at=datetime(2027, 1, day))
        for day, files in enumerate(attempts, 1)
    )
    return grade_submission(Submission(key, "Ana", built), course.levels, JobRunner(run))


@pytest.mark.parametrize(
    ("attempts", "file", "score", "note"),
    [
        ([{"a.ipynb": RIGHT}, {"b.ipynb": WRONG}], "b", 1, "The latest of 2 attempts counts."),
        ([{"a.ipynb": FATAL}, {"b.ipynb": RIGHT}], "b", 5, "The latest of 2 attempts counts."),
        ([{"a.ipynb": WRONG, "b.ipynb": RIGHT}], "b", 5, "The best of 2 copies counts."),
        ([{"a.ipynb": RIGHT, "a-Copy1.ipynb": WRONG}], "a", 5, "The best of 2 copies counts."),
    ],
)
def test_the_best_copy_of_the_latest_attempt_counts(course, attempts, file, score, note):
    [result] = grade_attempts(course, *attempts)
    assert (result.file, result.score, result.status) == (f"{file}.ipynb", score, "graded")
    assert result.note.endswith(note) and result.submitted_at.day == len(attempts)


def test_a_class_in_one_students_directory_needs_review(course):
    classmates = {f"{name}.ipynb": RIGHT for name in ("ana", "ben", "cy", "di")}
    [result] = grade_attempts(course, classmates, key="file:class")
    assert result.status == "needs review" and "several students" in result.review_reason
    assert grade_attempts(course, classmates)[0].status == "graded"

    copies = {f"lab{suffix}.ipynb": RIGHT for suffix in ("", "-Copy1", "-Copy2", " (1)", " copy")}
    assert grade_attempts(course, copies, key="file:ana")[0].status == "graded"


@pytest.mark.parametrize(
    ("attempts", "reason"),
    [
        ([{"a.ipynb": RIGHT}, {"b.ipynb": b""}], "A later attempt, b.ipynb, could not be read."),
        ([{"a.ipynb": WRONG, "b.ipynb": RIGHT[:-9]}], "might be a better copy"),
        ([{"a.ipynb": RIGHT, "b.ipynb": RIGHT[:-9]}], ""),
        ([{"a.ipynb": WRONG, "Untitled.ipynb": build_notebook("")}], ""),
        ([{"a.ipynb": RIGHT[:-9]}, {"b.ipynb": WRONG}], ""),
    ],
)
def test_an_unreadable_notebook_needs_review_only_if_it_might_count(course, attempts, reason):
    graded, unreadable = grade_attempts(course, *attempts)
    assert graded.status == ("needs review" if reason else "graded")
    assert reason in graded.review_reason
    assert (unreadable.status, unreadable.score) == ("unreadable", None)


@pytest.mark.parametrize(
    "sources", [["level = tutor.level('poems')"], [SETUP, "level.check('rhyme')"]]
)
def test_a_notebook_of_another_course_gets_no_score(course, sources):
    [result] = grade_attempts(course, {"a.ipynb": sources})
    assert (result.status, result.score) == ("unknown level", None)


def test_a_copy_that_the_grader_failed_on_withholds_the_score(course):
    [result] = grade_attempts(course, {"a.ipynb": WRONG, "b.ipynb": FATAL})
    assert (result.status, result.score) == ("grader error", None)
    assert "crash" not in result.note


@pytest.mark.parametrize("is_released", [False, True])
def test_a_missing_package_of_the_lesson_is_a_grader_error(course, tmp_path, is_released):
    if is_released:
        export_course(course, tmp_path)
        course = Course(tmp_path)
    failure = CellResult(0, "error", diagnostics=Diagnostics(missing_modules=["tutor"]))
    [result] = grade_attempts(course, {"a.ipynb": RIGHT}, run=lambda *_: JobResult([failure]))
    assert (result.status, result.score) == ("grader error", None)
    assert "`tutor`" in result.note
