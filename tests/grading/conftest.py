import pytest

from tests.grading.classroom import copy_course
from tests.grading.processes import HAS_SANDBOX
from tutor.course.catalog import Course
from tutor.grading.execution.limits import Limits
from tutor.grading.grader import open_grader


@pytest.fixture(scope="module")
def quiz_grader(tmp_path_factory):
    course = Course(copy_course(tmp_path_factory.mktemp("course")))
    with open_grader(course, limits=Limits(cell_timeout=1), sandboxed=HAS_SANDBOX) as grader:
        yield grader
