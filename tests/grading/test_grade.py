"""`tutor.grade`, end to end on the small course."""

import asyncio
import json
import os
import socket

import pytest

import tutor
from tests.grading.classroom import DOUBLE, RIGHT, SETUP, copy_course, write_notebooks
from tests.grading.processes import HAS_SANDBOX
from tests.grading.recording import read_table
from tutor.grading.execution.backends.local import LocalBackend
from tutor.grading.execution.errors import KernelStartError

pytestmark = pytest.mark.kernel

OPTIONS = {"trust_submissions": not HAS_SANDBOX, "progress": False}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return copy_course(tmp_path_factory.mktemp("course"))


def test_without_course_an_instructors_level_is_told_what_to_add(tmp_path):
    [row] = tutor.grade(
        write_notebooks(tmp_path / "in", {"ana": RIGHT}), tmp_path / "out", **OPTIONS
    ).rows
    assert row.score is None and "add --course" in row.note


def test_grading_again_runs_only_what_changed(tmp_path, monkeypatch):
    jobs, run_job = [], LocalBackend.run_job
    monkeypatch.setattr(LocalBackend, "run_job", lambda *a: jobs.append(a[1]) or run_job(*a))
    course = copy_course(tmp_path)
    lookup_table = (SETUP, "def double(n): return {2: 4, 3: 6, 48611: 97222}[n]", *RIGHT[2:])
    write_notebooks(tmp_path / "in", {"ana": lookup_table, "ben": (SETUP, DOUBLE)})

    def grade_class():
        jobs.clear()
        graded_class = tutor.grade(tmp_path / "in", tmp_path / "out", course=course, **OPTIONS)
        return [(row.score, row.max_score) for row in graded_class.rows], len(jobs)

    # Two of the jobs are the author's solution and the untouched notebook.
    assert grade_class() == ([(5, 5), (4, 5)], 4)
    sent = json.dumps(jobs[0].case_inputs)
    assert "48611" in sent and "97222" not in sent and "secret name" not in sent

    write_notebooks(tmp_path / "in", {"ben": RIGHT})
    assert grade_class() == ([(5, 5), (5, 5)], 1)

    with (course / "sums" / "hidden.py").open("a") as hidden:
        hidden.write('HIDDEN["double"].append(Case("added late", 10, 20, points=3))\n')
    assert grade_class() == ([(5, 8), (8, 8)], 4)
    assert len(list(tmp_path.glob("out/.runs/cache/**/*.json"))) == 4


def test_a_fault_of_the_graders_leaves_a_blank_and_is_tried_again(tmp_path, course, monkeypatch):
    def fail_for_student(self, job, *arguments):
        if any(step.source == DOUBLE for step in job.steps):
            raise KernelStartError("A kernel did not start")
        return run_job(self, job, *arguments)

    run_job = LocalBackend.run_job
    write_notebooks(tmp_path / "in", {"ana": RIGHT})
    with monkeypatch.context() as patch:
        patch.setattr(LocalBackend, "run_job", fail_for_student)
        [row] = tutor.grade(tmp_path / "in", tmp_path / "out", course=course, **OPTIONS).rows
    assert (row.level, row.score, row.status, row.is_withheld) == (
        "sums",
        None,
        "grader error",
        True,
    )

    async def as_in_a_notebook():
        return tutor.grade(str(tmp_path / "in"), str(tmp_path / "out"), course=course, **OPTIONS)

    assert asyncio.run(as_in_a_notebook()).rows[0].score == 5


@pytest.mark.skipif(not HAS_SANDBOX, reason="This machine cannot confine a kernel.")
def test_a_submission_reaches_nothing_of_the_instructors(tmp_path, course, monkeypatch):
    monkeypatch.setenv("PLANTED_SECRET", "swordfish")
    out = tmp_path / "out"
    out.mkdir()
    (out / "grades.csv").write_text("from last week")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "neighbour": f"open({str(tmp_path / 'in' / 'ana.ipynb')!r})",
            "grades": f"open({str(out / 'grades.csv')!r}, 'w')",
            "hidden cases": f"open({str(course / 'sums' / 'hidden.py')!r})",
            "hidden cases in the copy": "open('course/sums/hidden.py')",
            "solution": "assert '2 * n' in open('course/sums/built.json').read()",
            "secret": "import os; os.environ['PLANTED_SECRET']",
            "grader": f"import os; os.kill({os.getpid()}, 0)",
            "listener": f"import _socket; _socket.socket().connect({listener.getsockname()})",
        }
        answer = "negate = lambda n: -n"
        files = {name: (SETUP, f"if True: {code}; {answer}") for name, code in attempts.items()}
        write_notebooks(tmp_path / "in", files | {"ana": RIGHT})
        rows = tutor.grade(tmp_path / "in", out, course=course, **OPTIONS).rows
        assert {row.student: row.score for row in rows} == dict.fromkeys(files, 0) | {"ana": 5}
        assert (out / "grades.csv").read_text() == "from last week"

        # The same attempts work when nothing stops them, but for what no kernel is ever given.
        options = OPTIONS | {"trust_submissions": True}
        rows = tutor.grade(tmp_path / "in", tmp_path / "trusted", course=course, **options).rows
    failed = {row.student for row in rows if not row.score}
    assert failed == {"hidden cases in the copy", "solution", "secret"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"workers": 0}, "1 or more"),
        ({"time_limit": 0}, "above 0"),
        ({"memory_limit": 2}, "512 or more"),
        ({"column": "Quiz"}, "Add --gradebook"),
        ({"course": "nowhere"}, "not a course"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, options, said):
    with pytest.raises(tutor.TutorError, match=said):
        tutor.grade(tmp_path, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_canvas_download_then_a_late_notebook(tmp_path, course):
    uses_helper = (SETUP, "from helpers import twice\ndef double(n): return twice(n)", *RIGHT[2:])
    download = write_notebooks(
        tmp_path / "in",
        {"ann_11_501_sums": RIGHT, "ann_11_502_sums-Copy1": (SETUP,), "lab2_12_503_x": uses_helper},
    )
    (download / "lab2_12_504_helpers-1.py").write_text("def twice(n): return n + n")
    export = tmp_path / "export.csv"
    export.write_text("Student,ID,Section,Lab (1)\nAnn,11,A,\nBo,12,A,\nCy,13,A,\n")
    options = {"course": course, **OPTIONS}
    tutor.grade(download, tmp_path / "out", gradebook=export, points=10, **options)
    write_notebooks(tmp_path, {"cy_LATE_13_505_sums": RIGHT[:3]})
    graded_class = tutor.grade(tmp_path / "cy_LATE_13_505_sums.ipynb", tmp_path / "out", **options)
    grades = [(row["ID"], row["Lab (1)"]) for row in read_table(graded_class.gradebook)]
    assert grades == [("11", "10"), ("12", "10"), ("13", "8")]


def test_the_deadline_in_level_toml_applies_until_an_option_replaces_it(tmp_path):
    course = copy_course(tmp_path)
    settings = course / "sums" / "level.toml"
    text = settings.read_text()
    download = write_notebooks(tmp_path / "in", {"Lab_ann_attempt_2027-02-02-09-00-00_a": RIGHT})

    def get_score(**options):
        return (
            tutor.grade(download, tmp_path / "out", course=course, **OPTIONS, **options)
            .rows[0]
            .score
        )

    settings.write_text(f"{text}\ndue = 2027-02-01T23:59:00\nlate_penalty = 10")
    assert (get_score(), get_score(late_penalty=20)) == (4.5, 4)
    # Editing one value leaves the option that replaced the other.
    settings.write_text(f'{text}\ndue = "2027-01-31"\nlate_penalty = 10')
    assert (get_score(), get_score(due="2027-01-30")) == (3, 2)
    settings.write_text(f'{text}\ndue = "2027-01-31"\nlate_penalty = 30')
    assert get_score() == 0.5
