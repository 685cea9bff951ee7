"""Level 17's checks use in-process servers, so its lesson's stdio server is tested here."""

import subprocess
import sys

import pytest

from tests.grading.classroom import build_submission
from tests.grading.processes import HAS_SANDBOX
from tutor.course.baseline import get_solution_cells
from tutor.course.catalog import Course
from tutor.grading.grader import open_grader

pytestmark = pytest.mark.kernel


def test_the_lessons_stdio_server_answers_in_the_sandbox():
    course = Course()
    cells = get_solution_cells(course.get_level("mcp"))
    sources = {cell.id: cell.source for cell in cells if cell.cell_type == "code"}
    # A failed assertion fails the answer cell, and so costs its points.
    sources["answer-refund-once"] = sources["answer-refund-once"].replace(
        "def refund_desk",
        'assert "Marco" in shop.call_tool("order_status", {"number": 42})\ndef refund_desk',
    )
    assert "assert" in sources["answer-refund-once"]
    with open_grader(course, sandboxed=HAS_SANDBOX) as grader:
        [result] = grader.grade_one(build_submission({"work.ipynb": [*sources.values()]}))
    assert result.score == sum(exercise.max_score for exercise in result.exercises) > 0


def test_the_level_loads_without_the_mcp_package():
    script = "import sys, tutor; sys.modules['mcp'] = None; tutor.level('mcp').hint('refund-once')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
