"""A seeded property: no mix of harmless habits changes a score or needs review.

Set TUTOR_TEST_SEEDS to a larger number to search further.
"""

import os
import random

import pytest

from tests.grading.processes import HAS_SANDBOX
from tests.grading.simulated_class import NAMINGS, write_download
from tutor.course.catalog import Course
from tutor.grading.grader import open_grader
from tutor.grading.submissions.discovery import open_submissions

pytestmark = pytest.mark.kernel

COURSE = Course()
LEVELS = [level for level in COURSE.levels if level.exercises]


@pytest.fixture(scope="module")
def grader():
    with open_grader(COURSE, sandboxed=HAS_SANDBOX) as grader:
        yield grader


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level.slug)
@pytest.mark.parametrize("seed", range(int(os.environ.get("TUTOR_TEST_SEEDS", 1))))
def test_solved_keeps_full_marks_and_untouched_keeps_zero(grader, tmp_path, level, seed):
    naming = [*NAMINGS][(LEVELS.index(level) + seed) % len(NAMINGS)]
    generator = random.Random(f"{level.slug} {seed}")
    kinds = ("solved", "solved", "untouched")
    students = write_download(tmp_path, COURSE, level, naming, kinds, generator)
    with open_submissions(tmp_path) as submissions:
        for student, submission in zip(students, submissions, strict=True):
            [result] = grader.grade_one(submission)
            assert (result.student, result.score, result.review_reason) == (
                student.name,
                student.expected_score,
                "",
            ), (student.habits, result.note, [it.message for it in result.exercises])
