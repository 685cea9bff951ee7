"""A results directory that graph-tutor 0.1.0 wrote opens whole and is added to."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from tests.grading.recording import (
    SUMS,
    get_scores,
    make_result,
    read_table,
    record_class,
    write_overrides,
)
from tutor._core.errors import TutorError

# Four Canvas students on tests/grading/quiz: two namesakes, one override and one unreadable file.
FIXTURE = Path(__file__).with_name("results_0.1.0.zip")


@pytest.fixture
def directory(tmp_path):
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_every_row_and_page_is_kept(directory):
    rows = read_table(directory / "grades.csv")
    pages = {path: path.read_bytes() for path in directory.glob("feedback/*")}
    gradebook = (directory / "gradebook.csv").read_bytes()
    assert len(rows) == len(pages) == 4
    for _ in range(2):
        graded_class = record_class(directory, make_result("zoe"))
        assert read_table(graded_class.grades)[:-1] == rows
        assert {path: path.read_bytes() for path in pages} == pages
    assert (directory / "gradebook.csv").read_bytes() == gradebook
    assert "gradebook.csv was not updated" in graded_class.notices[0]
    exercises = read_table(directory / "exercises.csv")
    assert [row["score"] for row in exercises if row["student_id"] == "12"] == ["3", "1"]


def test_a_student_who_is_graded_again_keeps_one_row(directory):
    graded_class = record_class(directory, make_result("leeann", 2, key="canvas:11"))
    assert [
        (row.student_id, row.score) for row in graded_class.rows if row.student == "leeann"
    ] == [
        ("11", 3),
        ("12", 4),
    ]
    assert len(list(directory.glob("feedback/leeann-1?.html"))) == 2


def test_a_new_override_rewrites_the_page_and_keeps_the_old_one(directory):
    page = (directory / "feedback/wubo.html").read_bytes()
    write_overrides(directory, "wubo,sums,negate,0.5,Half")
    assert get_scores(record_class(directory))["wubo"] == (0.5, "graded")
    assert "Half" in (directory / "feedback/wubo.html").read_text("utf-8")
    assert (directory / "feedback/wubo.previous.html").read_bytes() == page


def test_results_of_another_course_are_refused_unchanged(directory):
    grades = (directory / "grades.csv").read_bytes()
    with pytest.raises(TutorError, match="level 'sums', which is not in this course"):
        record_class(directory, levels=[replace(SUMS, slug="other")])
    assert (directory / "grades.csv").read_bytes() == grades
