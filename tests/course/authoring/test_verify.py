import nbclient
import nbformat
import pytest

from tutor.course.authoring.scaffold import create_course
from tutor.course.authoring.verify import verify_level
from tutor.course.catalog import Course
from tutor.course.errors import CourseError

pytestmark = pytest.mark.kernel


def list_findings(directory):
    return verify_level(Course(directory).get_level("routing"))


def test_a_lesson_written_in_jupyter_verifies(tmp_path):
    create_course(tmp_path, as_notebook=True)
    assert Course(tmp_path).get_level("routing").lesson.name == "lesson.ipynb"
    assert list_findings(tmp_path) == []


def test_in_jupyter_an_author_runs_the_solution_and_not_the_starter(tmp_path):
    create_course(tmp_path, as_notebook=True)
    lesson = nbformat.read(tmp_path / "routing/lesson.ipynb", as_version=4)
    lesson.cells.append(nbformat.v4.new_code_cell("level.check('late-fee').status"))
    nbclient.execute(lesson, cwd=str(tmp_path / "routing"))
    assert lesson.cells[-1].outputs[-1].data["text/plain"] == "'passed'"


def test_an_author_is_told_which_hidden_case_the_solution_fails(example, edit_file):
    edit_file("hidden.py", '"7300"', '"7301"')
    assert "On 'a year overdue': `reply` ends as 'Please pay 7300" in list_findings(example)[0]


def test_new_rejects_a_directory_with_files(example):
    with pytest.raises(CourseError, match="not empty"):
        create_course(example)


def test_every_finding_names_its_file(example, edit_file):
    edit_file("exercises.py", "hints=[", "praise='Good', hints=[] and [")
    edit_file("answers.py", 'right({"> 3": ">= 4"})', 'right({"> 3": ">= 5"})')
    edit_file("answers.py", 'wrong("still free"', 'wrong("other words"')
    edit_file("answers.py", '{"> 3": "> 4"}', '{"> 3": "> 3.5"}')
    edit_file("answers.py", """{'return "charge"':""", """{'not there':""")
    edit_file("lesson.md", "level.progress()", "front_desk = None\ndel thank")
    edit_file("hidden.py", '"c": "A', '# "A')
    edit_file("hidden.py", '"Names 3 and 4": 1', '"Names 3 and 4": 0.5')
    findings = list_findings(example)
    for file, expected_text in [
        ("exercises.py", "no hints"),
        ("hidden.py", "no reason for c"),
        ("hidden.py", "awards 1.5 of its 2"),
        ("answers.py", "this right answer is 'failed'"),
        ("answers.py", "should say 'other words'"),
        ("answers.py", "this wrong answer is 'passed'"),
        ("answers.py", "not in the solution"),
        ("lesson.md", "run a second time"),
        ("lesson.md", "a later cell turns 'late-fee'"),
    ]:
        assert any(file in line and expected_text in line for line in findings), (
            expected_text,
            findings,
        )


@pytest.mark.parametrize(
    ("file", "old", "new", "expected_text"),
    [
        ("lesson.md", "# exercise: late-fee", "# exercise: latefee", "Did you mean 'late-fee'"),
        ("lesson.md", "# exercise: late-fee", "", "marks a solution"),
        ("lesson.md", "# --- end", "", "never closed"),
        ("lesson.md", "Loan(days_late=10)", "Lone(10)", "fails as learners get it"),
        ("exercises.py", "trial=run_graph()", "trial=run_grph()", "NameError: name"),
        ("exercises.py", '"4 days late"', '"3 days late"', "two cases are named"),
        ("exercises.py", '["thank"]))', '["thank"]), hidden=True)', "Move hidden cases"),
        ("exercises.py", '{"days_late": 4}', '{"days_late": {4}}', "must be JSON"),
        ("hidden.py", '"late-fee"', '"late"', "no such exercise"),
        ("lesson.md", 'level("routing")', 'level("loops")', "opens the level 'loops'"),
        ("exercises.py", "trial=run_graph()", "trial=run_graph", "with the parentheses"),
        ("exercises.py", 'path=["thank"]', 'path="thank"', "a path is a list"),
        ("lesson.md", "level.progress()", "level.file('hidden.py')", "Add it to `files"),
        ("hidden.py", "points=2", "points=-2", "from 0 up"),
        ("hidden.py", '    ],\n    "fee', '    ][0],\n    "fee', "[Case(...)]"),
        ("answers.py", "    ]\n}", "    ][0]\n}", "[right(...), wrong(...)]"),
        ("exercises.py", "],\n    trial", "][0],\n    trial", "list of Case"),
        ("exercises.py", "],\n    hints", "][0],\n    hints", "list of Mistake"),
        ("lesson.md", "level.progress()", "### BEGIN HIDDEN TESTS", "another tool's marker"),
        ("exercises.py", "EXERCISES", "### BEGIN SOLUTION\nEXERCISES", "another tool's marker"),
        ("lesson.md", "<!-- end -->", "", "never closed"),
        ("lesson.md", "<!-- exercise: explain-limit -->", "", "marks a solution"),
        ("lesson.md", "## A function", "![Plan](plan.png)", "'plan.png' is not in"),
        ("lesson.md", "router-input", "router-input\nanswer = 'b'", "key goes in hidden.py"),
        ("hidden.py", '"b",', '"d",', "its Key names 'd'"),
        ("hidden.py", '"b",', '["a", "b"],', "multiple=True"),
        ("hidden.py", "[Arguments(7)", "[Case('x'), Arguments(7)", "write each case as Arguments"),
        ("exercises.py", "Arguments(10)", "Arguments(object())", "cannot be sent"),
    ],
)
def test_invalid_file_is_named(example, edit_file, file, old, new, expected_text):
    edit_file(file, old, new)
    [finding] = list_findings(example)
    assert file in finding
    assert expected_text in finding
