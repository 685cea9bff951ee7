"""The course of `tutor new`, with one exercise of each kind, in `grade`, `check` and Gradescope."""

import base64
import json

import pytest

from tests.grading.classroom import build_submission
from tests.grading.processes import HAS_SANDBOX
from tutor.course.authoring.notebooks import render_notebook
from tutor.course.authoring.scaffold import create_course
from tutor.course.catalog import Course
from tutor.course.distribution.export import export_course
from tutor.grading.grader import check_notebook, open_grader
from tutor.grading.lms.gradescope.report import build_report
from tutor.grading.lms.gradescope.settings import AutograderSettings

pytestmark = pytest.mark.kernel

PLOT = "import matplotlib.pyplot as plt\nplt.plot([3, 4], [0, 80]);"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kinds") / "course"
    create_course(directory)
    return Course(directory)


@pytest.fixture(scope="module")
def grader(course):
    with open_grader(course, sandboxed=HAS_SANDBOX) as grader:
        yield grader


def build_answers(course, *, is_solved=True, edit=lambda cells, ids: None):
    notebook = json.loads(render_notebook(course, course.levels[0], is_solved))
    edit(notebook["cells"], [cell["id"] for cell in notebook["cells"]])
    return json.dumps(notebook).encode()


def grade_notebook(grader, content):
    [[result]] = grader.grade_all([build_submission({"a.ipynb": content})])
    return result


def list_scores(result):
    return [(it.status, it.score, it.max_score) for it in result.exercises]


def test_solved_and_untouched_notebooks(course, grader):
    assert list_scores(grade_notebook(grader, build_answers(course))) == [
        ("passed", 4, 4),
        ("passed", 3, 3),
        ("passed", 1, 1),
        ("unscored", None, 2),
    ]
    untouched = grade_notebook(grader, build_answers(course, is_solved=False))
    assert list_scores(untouched) == [("not attempted", 0, points) for points in (4, 3, 1, 2)]
    assert untouched.status == "graded"


def test_a_wrong_choice_and_a_function_that_returns_numpy_values(course, grader):
    def edit(cells, ids):
        choice, function = (cells[ids.index(f"answer-{it}")] for it in ("router-input", "fee"))
        choice["source"] = "".join(choice["source"]).replace('= "b"', '= "a"')
        wrapper = "\nimport numpy\ncompute_fee = lambda n, f=compute_fee: numpy.float32(f(n))"
        function["source"] = "".join(function["source"]) + wrapper

    result = grade_notebook(grader, build_answers(course, edit=edit))
    assert list_scores(result)[1:3] == [("passed", 3, 3), ("failed", 0, 1)]
    assert result.status == "graded"


def test_a_written_answer_carries_its_text_code_plot_and_pasted_image(course, grader):
    def edit(cells, ids):
        index = ids.index("answer-explain-limit")
        cells[index]["source"] = "The fee jumps at 4: ![](attachment:a.png)"
        cells[index]["attachments"] = {"a.png": {"image/png": "cGFzdGVk"}}
        cells.insert(index + 1, {"cell_type": "code", "source": PLOT})

    detail = grade_notebook(grader, build_answers(course, edit=edit)).exercises[-1].detail
    assert detail.answer_format == "markdown"
    assert detail.answer.startswith("The fee jumps") and "\n    plt.plot(" in detail.answer
    pasted, plot = (base64.b64decode(bundle["image/png"]) for bundle in detail.outputs)
    assert pasted == b"pasted" and plot.startswith(b"\x89PNG")


def test_check_on_a_release_leaves_the_choice_and_the_written_answer_unscored(course, tmp_path):
    export_course(course, tmp_path / "course")
    (tmp_path / "mine.ipynb").write_bytes(build_answers(course))
    result = check_notebook(tmp_path / "mine.ipynb", Course(tmp_path / "course"))
    assert [it.status for it in result.exercises] == ["passed", "passed", "unscored", "unscored"]
    assert result.status == "graded"


def test_gradescope_withholds_the_choice_and_shows_the_written_answer(course, grader):
    result = grade_notebook(grader, build_answers(course))
    tests = build_report([result], course.levels, AutograderSettings())["tests"]
    assert sum(test.get("score", 0) for test in tests) == 8
    assert sum(test.get("max_score", 0) for test in tests) == 8
    public_choice, hidden_choice, written = tests[-3:]
    assert (public_choice["score"], public_choice["max_score"]) == (0, 0)
    assert (hidden_choice["score"], hidden_choice["visibility"]) == (1, "after_published")
    assert "score" not in written and "either side of the limit" in written["output"]
