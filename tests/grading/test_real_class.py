import pytest

from tests.grading.real_class import verify_level
from tutor.course.catalog import Course


@pytest.mark.kernel
def test_a_class_gets_identical_grades_with_any_worker_count():
    """Level 2's hidden.py imports its exercises.py, so threads must not load it at once."""
    course = Course()
    statuses = verify_level(course, course.get_level("choices"), 8, [1, 4, 16], repeat_count=1)
    assert statuses.total() == 8 and all(status.startswith("graded") for status in statuses)
