import io
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass, replace

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.grading.recording import (
    SUMS,
    get_scores,
    make_result,
    make_unreadable,
    read_table,
    record_class,
    replace_detail,
    write_overrides,
)
from tutor import END, START, StateGraph, record
from tutor._core.errors import TutorError
from tutor.grading.results import CaseResult

SHEET = "Student,ID,Section,Lab (1)\nPoints Possible,,,10\nAda,1,A,\nBo,2,A,\n"
MESSAGE = "`n > 0` and it gave <b>9</b>."


@dataclass(frozen=True)
class Sum:
    n: int


def make_failed_result(student, **fields):
    graph = StateGraph(Sum)
    START >> graph.node("square", lambda state: Sum(state.n**2)) >> END
    result = make_result(student, 0, **fields)
    exercises = (replace(result.exercises[0], message=MESSAGE), *result.exercises[1:])
    return replace_detail(
        replace(result, exercises=exercises),
        0,
        cases=(CaseResult("two", True), CaseResult("three", False, MESSAGE)),
        trace=record(graph.compile(), Sum(3)).data,
        trace_case="three",
    )


def test_grades_are_sorted_and_what_was_not_graded_is_blank(tmp_path):
    late = make_result("Bo", 0, key="canvas:2", late=True, file="bo_LATE_2_9_a.ipynb")
    graded_class = record_class(tmp_path, make_unreadable("cy"), late, make_result("ada"))
    assert graded_class.grades.read_text().splitlines() == [
        "student,level,score,max_score,status,student_id,late,note,file",
        "ada,sums,5,5,graded,,,,ada.ipynb",
        "Bo,sums,1,5,graded,2,yes,,bo_LATE_2_9_a.ipynb",
        "cy,,,,unreadable,,,cy?,cy.pdf",
    ]
    assert (tmp_path / "exercises.csv").read_text().splitlines() == [
        "student,level,exercise,score,max_score,status,student_id",
        "ada,sums,double,4,4,passed,",
        "ada,sums,negate,1,1,passed,",
        "Bo,sums,double,0,4,failed,2",
        "Bo,sums,negate,1,1,passed,2",
    ]
    assert graded_class.notices == ()


def test_a_later_student_is_added_and_nothing_is_lost(tmp_path):
    record_class(tmp_path, make_failed_result("Ada", key="canvas:1"), sheet=SHEET)
    page = (tmp_path / "feedback/Ada.html").read_bytes()
    graded_class = record_class(tmp_path, make_result("Bo", key="canvas:2"))
    assert get_scores(graded_class) == {"Ada": (1, "graded"), "Bo": (5, "graded")}
    assert [row["Lab (1)"] for row in read_table(graded_class.gradebook)] == ["10", "2", "10"]
    assert (tmp_path / "feedback/Ada.html").read_bytes() == page


def test_a_later_level_and_a_namesake_are_added(tmp_path):
    week_2 = replace(SUMS, slug="more", title="More sums", notebook="02.ipynb")
    record_class(tmp_path, make_result("Ada", key="canvas:1"), levels=[SUMS, week_2])
    results = [make_result("Ada", 2, key=f"canvas:{n}", level=week_2) for n in (1, 2)]
    rows = record_class(tmp_path, *results).rows
    assert [(row.student_id, row.level) for row in rows] == [
        ("1", "sums"),
        ("1", "more"),
        ("2", "more"),
    ]
    assert sorted(path.name for path in tmp_path.glob("feedback/*")) == ["Ada-2.html", "Ada.html"]


def test_every_report_is_rebuilt_from_the_database_alone(tmp_path):
    ada = make_failed_result("Ada", key="canvas:1", file="ada_1_9_a.ipynb")
    record_class(tmp_path, ada, make_unreadable("cy"), sheet=SHEET)
    reports = {
        p: p.read_bytes() for p in tmp_path.rglob("*") if p.suffix in (".csv", ".html", ".zip")
    }
    assert len(reports) == 8
    for path in reports:
        path.unlink()
    record_class(tmp_path)
    assert {path: path.read_bytes() for path in reports} == reports


def test_an_unreadable_file_is_forgotten_once_the_notebook_arrives(tmp_path):
    record_class(tmp_path, make_result("ada"), make_unreadable("bo"))
    assert [row.status for row in record_class(tmp_path, make_result("bo")).rows] == ["graded"] * 2


def test_comments_reach_the_page_once_and_the_reason_for_review_does_not(tmp_path):
    write_overrides(
        tmp_path, "ada,sums,double,3,On <double>", "ada,sums,,,On sums", "ada,,,,On all"
    )
    ada = make_result("ada", 0, status="needs review", review_reason="Secret doubt.")
    graded_class = record_class(tmp_path, ada)
    page = (tmp_path / "feedback/ada.html").read_text("utf-8")
    assert [page.count(f"On {subject}") for subject in ("&lt;double&gt;", "sums", "all")] == [1] * 3
    assert "provisional" in page and "Secret doubt" not in page
    assert "Secret doubt" in graded_class.overview.read_text("utf-8")


def test_a_gradebook_error_does_not_prevent_the_other_reports(tmp_path):
    with pytest.raises(TutorError, match="are of no level"):
        record_class(tmp_path, make_unreadable("cy"), sheet=SHEET)
    assert read_table(tmp_path / "grades.csv")[0]["student"] == "cy"
    with pytest.raises(TutorError, match="no level 'sum'"):
        record_class(tmp_path, sheet=SHEET, counted=("sum",))


def test_edited_files_are_kept_and_the_overview_links_to_the_new_page(tmp_path):
    record_class(tmp_path, make_result("ada", 0))
    for name in ("grades.csv", "feedback/ada.html"):
        (tmp_path / name).write_text("mine")
    graded_class = record_class(tmp_path, make_result("ada"))
    assert (tmp_path / "grades.csv").read_text() == "mine"
    assert (tmp_path / "feedback/ada.html").read_text() == "mine"
    assert read_table(graded_class.grades)[0]["score"] == "5"
    assert 'href="feedback/ada.new.html"' in graded_class.overview.read_text("utf-8")
    assert len(graded_class.notices) == 2


def test_a_damaged_or_newer_database_is_refused(tmp_path):
    record_class(tmp_path, make_result("ada"))
    with closing(sqlite3.connect(tmp_path / "results.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(TutorError, match="format version 2"):
        record_class(tmp_path)
    (tmp_path / "results.db").write_text("damaged" * 99)
    with pytest.raises(TutorError, match=r"results\.db cannot be used"):
        record_class(tmp_path)


def test_a_student_is_shown_only_a_run_that_failed_a_public_case(tmp_path):
    cases = (CaseResult("three", True), CaseResult("A hidden case", False, hidden=True))
    bo = replace_detail(make_failed_result("bo"), 0, cases=cases)
    record_class(tmp_path, make_failed_result("ada"), bo)
    pages = [(tmp_path / f"feedback/{name}.html").read_text("utf-8") for name in ("ada", "bo")]
    assert ["tutor-player" in page for page in pages] == [True, False]


def test_an_invalid_trace_loses_only_its_player(tmp_path):
    ada = replace_detail(make_failed_result("ada", note="surrogate: \ud800"), 0, trace={"a": 1})
    record_class(tmp_path, ada)
    assert "could not be drawn" in (tmp_path / "feedback/ada.html").read_text("utf-8")


@pytest.mark.parametrize("file", ["anon_Xy3aB_502_a.ipynb", "LATE_anon_Xy3aB_502_7_a.ipynb"])
def test_anonymous_canvas_feedback_names_the_anonymous_id(tmp_path, file):
    result = make_result("anon_Xy3aB", key="canvas:anon_Xy3aB", file=file, student_id="")
    with zipfile.ZipFile(record_class(tmp_path, result).feedback_zip) as archive:
        assert archive.namelist() == ["anon_Xy3aB_502_feedback.ipynb"]


def test_canvas_feedback_names_the_user_and_attachment_and_opens_as_that_file(tmp_path):
    write_overrides(tmp_path, "11,,double,,<i>Close</i> *x*")
    graded_class = record_class(
        tmp_path,
        make_failed_result("7", key="canvas:11", file="week/7_LATE_11_501_link_3.ipynb"),
        make_result("bo", key="canvas:12", file="bo_12_502_work.zip/lab.ipynb"),
        make_result(
            "cy",
            key="canvas:13",
            file="cy_13_503_a.ipynb",
            status="needs review",
            review_reason="?",
        ),
        replace(make_unreadable("di", "canvas:14"), student_id="14", file="di_14_504_a.pdf"),
    )
    with zipfile.ZipFile(graded_class.feedback_zip) as archive:
        notebook_name, zip_name = archive.namelist()
        notebook = nbformat.reads(archive.read(notebook_name).decode(), as_version=4)
        inner_names = zipfile.ZipFile(io.BytesIO(archive.read(zip_name))).namelist()
    # Canvas takes the first two all-digit parts, and ignores a last part that starts with "link".
    assert notebook_name == "feedback_11_501_feedback.ipynb"
    assert (zip_name, inner_names) == ("feedback_12_502_feedback.zip", ["feedback.html"])
    nbformat.validate(notebook)
    assert notebook.cells[1].source == "## Sums: 1 / 5"
    assert r"`n > 0` and it gave \<b\>9\</b\>." in notebook.cells[2].source
    assert r"\<i\>Close\</i\> \*x\*" in notebook.cells[2].source
    assert "tutor-player" in notebook.cells[3].outputs[0].data["text/html"]
    assert [notice.rpartition(": ")[2] for notice in graded_class.notices] == [
        "cy.",
        "di_14_504_a.pdf.",
    ]


@pytest.mark.parametrize(
    "prefix",
    [
        "Ann Lee_21_assignsubmission_file/",
        "Ann Lee_21_assignsubmission_file_/",
        "Ann Lee_21_assignsubmission_file_",
    ],
)
def test_moodle_feedback_has_the_names_of_the_download(tmp_path, prefix):
    result = make_result("Ann Lee", key="moodle:21", file=f"week 1.zip/{prefix}lab.ipynb")
    with zipfile.ZipFile(record_class(tmp_path, result).feedback_zip) as archive:
        assert archive.namelist() == [f"{prefix}feedback.html"]
        page = archive.read(f"{prefix}feedback.html")
    assert page == (tmp_path / "feedback/Ann Lee.html").read_bytes()


def list_serious_findings(page):
    findings = Axe().run(page).response["violations"]
    return [finding for finding in findings if finding["impact"] in ("serious", "critical")]


def test_the_pages_in_a_browser(tmp_path, page):
    odd_names = ["../x", "<b>#1?", "=SUM(A1)"]
    results = [make_result("ada"), make_failed_result("bo"), make_failed_result("cy")]
    graded_class = record_class(tmp_path, *results, *map(make_unreadable, odd_names))
    names = [row["student"] for row in read_table(graded_class.grades)]
    assert names[:3] == [*odd_names[:2], "'=SUM(A1)"]
    assert len(list(tmp_path.glob("feedback/*.html"))) == 6
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))

    page.goto(graded_class.overview.as_uri())
    assert page.locator("#review a").all_inner_texts() == odd_names
    heights = [bar.bounding_box()["height"] for bar in page.locator(".histogram i").all()]
    assert [round(2 * h / max(heights)) for h in heights] == [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 1]
    assert page.locator(".rate b").all_inner_texts() == ["33%", "100%"]
    mistake = ["2", "double", "n > 0 and it gave <b>9</b>."]
    assert page.locator(".mistakes td").all_inner_texts() == mistake
    assert list_serious_findings(page) == []
    for name in odd_names:
        page.get_by_role("link", name=name).click()
        assert page.locator("h1").inner_text() == name
        page.go_back()

    page.get_by_role("link", name="bo").click()
    page.locator(".tutor-player").get_by_role("slider").wait_for()
    assert page.locator("h2 .end").inner_text() == "1 / 5"
    assert errors == []
    assert all(url.startswith(("file:", "data:")) for url in requests)
    assert list_serious_findings(page) == []
