"""Whole levels: changed releases, broken levels, exercise kinds and `check_notebook`."""

import json

import pytest

from tests.grading.classroom import RIGHT, SETUP, build_submission, copy_course, write_notebooks
from tests.grading.processes import HAS_SANDBOX
from tutor.course.authoring.notebooks import render_notebook
from tutor.course.catalog import Course
from tutor.course.distribution.release import write_release
from tutor.grading.grader import check_notebook, open_grader
from tutor.grading.preflight import BrokenLevelError

pytestmark = pytest.mark.kernel


def edit_file(directory, name, *replacements):
    path = directory / "sums" / name
    text = path.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


def append_cell(directory, source):
    with (directory / "sums" / "lesson.md").open("a") as lesson:
        lesson.write(f"\n```python\n{source}\n```\n")


def render_level(directory, solutions):
    course = Course(directory)
    return render_notebook(course, course.levels[0], solutions).encode()


def grade_notebooks(directory, **notebooks):
    submissions = [build_submission({"a.ipynb": it}, name) for name, it in notebooks.items()]
    with open_grader(Course(directory), sandboxed=HAS_SANDBOX) as grader:
        results = {result.student: result for [result] in grader.grade_all(submissions)}
    return [results[name] for name in notebooks]


def test_notebooks_of_an_earlier_release_are_brought_up_to_date(tmp_path):
    directory = copy_course(tmp_path)
    edit_file(
        directory,
        "lesson.md",
        ('tutor.level("sums")\n```', 'tutor.level("sums")\n```\n\n```python\nFACTOR = 2\n```'),
        ("2 * n", "FACTOR * n"),
    )
    edit_file(
        directory,
        "lesson.md",
        ("0\n    # --- solution\n    return -n", "-5\n    # --- solution\n    return -n"),
    )
    edit_file(directory, "exercises.py", ("(5, -5)", "(5, -5), (6, -6)"))
    write_release(Course(directory), tmp_path / "release")
    solved, untouched = render_level(directory, True), render_level(directory, False)

    # A provided constant with its cases, a starter, and an answer's name all change.
    edit_file(
        directory,
        "lesson.md",
        ("FACTOR = 2", "FACTOR = 3"),
        ("return -5", "return 0"),
        ("def negate", "def invert"),
    )
    edit_file(
        directory,
        "exercises.py",
        ("(2, 4), (3, 6)", "(2, 6), (3, 9)"),
        ("answer=name", "answer=name.replace('negate', 'invert')"),
    )
    edit_file(directory, "hidden.py", ("97_222", "145_833"))
    conflicting = solved.replace(b"FACTOR = 2", b"FACTOR = 2  # mine")
    results = grade_notebooks(directory, solved=solved, untouched=untouched, edited=conflicting)
    assert [(result.score, result.status) for result in results] == [
        (6, "graded"),
        (0, "graded"),
        (2, "needs review"),
    ]
    assert "release" in results[2].review_reason


@pytest.mark.parametrize(
    "new_helper",
    ["def scale(factor, *, n): return factor * n", "def scale(factor, n): return [factor * n]"],
    ids=["signature", "result"],
)
def test_an_answer_written_for_an_earlier_provided_helper_keeps_its_score(tmp_path, new_helper):
    directory = copy_course(tmp_path)
    old_helper = "def scale(factor, n): return factor * n"
    edit_file(
        directory,
        "lesson.md",
        ('"sums")\n```', f'"sums")\n```\n\n```python\n{old_helper}\n```'),
        ("2 * n", "scale(2, n)"),
    )
    write_release(Course(directory), tmp_path / "release")
    solved = render_level(directory, True)
    edit_file(directory, "lesson.md", (old_helper, new_helper), ("scale(2, n)", "2 * n"))
    results = grade_notebooks(
        directory,
        solved=solved,
        own_mistake=solved.replace(b"return -n", b"return n"),
        wrong_with_both=solved.replace(b"scale(2, n)", b"scale(3, n)"),
    )
    assert [(result.score, result.status) for result in results] == [
        (5, "graded"),
        (4, "graded"),
        (1, "needs review"),
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("hidden.py", "97_222", "97_223", "'double' fails the hidden case 'a secret name'"),
        (
            "exercises.py",
            "(5, -5)",
            "(5, -6)",
            r"'negate' fails the case 'negate\(5\)'. It gave -5",
        ),
    ],
)
def test_grading_stops_if_the_authors_solution_fails(tmp_path, name, old, new, message):
    directory = copy_course(tmp_path)
    edit_file(directory, name, (old, new))
    with pytest.raises(BrokenLevelError, match=message):
        grade_notebooks(directory, ana=RIGHT)


def test_a_lesson_that_later_shows_the_solution_gives_no_free_points(tmp_path):
    directory = copy_course(tmp_path)
    append_cell(directory, "def double(n):\n    return n << 1")
    append_cell(directory, "negate = 'reused'")
    untouched = json.loads(render_level(directory, False))
    cells = untouched["cells"]
    index = next(i for i, cell in enumerate(cells) if cell["id"] == "help-negate")
    cells.insert(index, {"cell_type": "code", "source": "def negate(n): return -n"})
    cells.append({"cell_type": "code", "source": "print('done')"})
    [result] = grade_notebooks(directory, ana=json.dumps(untouched).encode())
    assert [exercise.score for exercise in result.exercises] == [0, 1]


def test_grading_stops_if_provided_code_would_earn_points(tmp_path):
    directory = copy_course(tmp_path)
    edit_file(
        directory,
        "lesson.md",
        ("0\n    # --- solution\n    return -n", "SIGN * n\n    # --- solution\n    return -n"),
        ("import tutor", "import tutor\nSIGN = 0"),
    )
    append_cell(directory, "SIGN = -1")
    with pytest.raises(BrokenLevelError, match="the untouched notebook scores 1 on 'negate'"):
        grade_notebooks(directory, ana=RIGHT)


def test_check_uses_the_files_beside_the_notebook(tmp_path):
    course = Course(copy_course(tmp_path))
    (tmp_path / "helpers.py").write_text("def negate(n): return n * int(open('sign.txt').read())")
    (tmp_path / "sign.txt").write_text("-1")
    (tmp_path / "diary.txt").write_text("Unrelated files are not copied.")
    listing = "import glob; assert len(glob.glob('*.txt')) == 1"
    write_notebooks(tmp_path, {"mine": (SETUP, "from helpers import negate", listing)})
    result = check_notebook(tmp_path / "mine.ipynb", course)
    assert (result.score, result.status) == (1, "graded")
