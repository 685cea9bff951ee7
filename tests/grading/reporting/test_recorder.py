"""What a term brings after the first download: resubmissions, regrades and further assignments."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.grading.recording import (
    SUMS,
    get_scores,
    make_result,
    make_unreadable,
    read_table,
    record_class,
    write_overrides,
)
from tutor._core.errors import TutorError
from tutor.grading.reporting.reports import update_reports

MORE = replace(SUMS, slug="more", notebook="02-more.ipynb")
CANVAS = "Student,ID,Section,Lab 1 (1),Lab 2 (2)\nPoints Possible,,,5,5\nAda,1,A,,\nBo,2,A,,\n"
PENALTY = {"due": "2027-02-01", "penalty": 10}


def make_worksheet(ada_time, ids=(1, 2)):
    return (
        "Identifier,Full name,Grade,Maximum grade,Last modified (submission)\n"
        f"Participant {ids[0]},Ada,,5,{ada_time}\nParticipant {ids[1]},Bo,,5,2027-02-01 09:00\n"
    )


def make_pair(lms, ada_score=4, ids=(1, 2), **fields):
    """Return results of Ada and Bo. Ada's answer differs with her score."""
    ada = make_result("Ada", ada_score, key=f"{lms}:{ids[0]}", answer=f"{ada_score}", **fields)
    return ada, make_result("Bo", key=f"{lms}:{ids[1]}", **fields)


def find_row(graded_class, student="Ada", level="sums"):
    [row] = [r for r in graded_class.rows if (r.student, r.level) == (student, level)]
    return row


@pytest.mark.parametrize("lms", ["canvas", "moodle"])
def test_grading_the_first_download_again_does_not_undo_a_resubmission(tmp_path, lms):
    record_class(tmp_path, *make_pair(lms, 1))
    graded_class = record_class(tmp_path, *make_pair(lms, 4))
    assert "replaced an earlier result: Ada, sums, 2 -> 5." in graded_class.notices[0]
    graded_class = record_class(tmp_path, *make_pair(lms, 1))
    assert get_scores(graded_class)["Ada"] == (5, "graded")
    assert "still counts" in graded_class.notices[0]
    assert find_row(record_class(tmp_path, make_pair(lms, 1)[0])).score == 2


def test_an_earlier_attempt_does_not_replace_a_later_one(tmp_path):
    record_class(tmp_path, *make_pair("blackboard", 4, submitted_at=datetime(2027, 2, 2)))
    earlier = make_pair("blackboard", 1, submitted_at=datetime(2027, 2, 1))
    assert find_row(record_class(tmp_path, *earlier)).score == 5


def test_an_unreadable_resubmission_withholds_the_earlier_score(tmp_path):
    ada, bo = make_pair("canvas")
    record_class(tmp_path, ada, bo)
    graded_class = record_class(tmp_path, make_unreadable("Ada", ada.key), bo)
    assert "Ada.pdf, could not be graded" in find_row(graded_class).review_reason
    record_class(tmp_path, make_pair("canvas", 3)[0])
    graded_class = record_class(tmp_path, make_unreadable("Ada", ada.key), bo)
    assert find_row(graded_class).status == "graded"


def test_a_run_with_the_wrong_course_changes_no_result(tmp_path):
    record_class(tmp_path, *make_pair("canvas", submitted_at=datetime(2027, 2, 2)), **PENALTY)
    unknown = replace(make_unreadable("Ada", "canvas:1"), status="unknown level")
    row = find_row(record_class(tmp_path, unknown, due="2027-02-08"))
    assert (row.score, row.status) == (4.5, "graded")


@pytest.mark.parametrize(("name", "source"), [("alex", "/section-b"), ("01-sums", "/section-a")])
def test_a_plain_file_that_may_be_another_students_needs_review(tmp_path, name, source):
    first, second = make_result(name, answer="right"), make_result(name, 0, answer="wrong")
    record_class(tmp_path, first, source="/section-a")
    for _ in range(2):
        [row] = record_class(tmp_path, second, source=source).rows
        assert row.status == "needs review" and "score was 5" in row.review_reason
    assert get_scores(record_class(tmp_path, first, source="/section-a")) == {name: (5, "graded")}


def test_a_plain_file_that_was_edited_or_only_moved_is_simply_graded(tmp_path):
    record_class(tmp_path, make_result("ada", 0, answer="wrong"))
    for source in ("/download", "/moved"):
        graded_class = record_class(tmp_path, make_result("ada", answer="right"), source=source)
        assert get_scores(graded_class) == {"ada": (5, "graded")}


@pytest.mark.parametrize(("file", "student"), [("late", "1"), ("Ada", "ada")])
def test_a_notebook_sent_by_email_is_given_to_its_student(tmp_path, file, student):
    record_class(tmp_path, make_pair("canvas")[1], sheet=CANVAS, column="Lab 1")
    assert any("--student" in n for n in record_class(tmp_path, make_result(file, 3)).notices)
    with pytest.raises(TutorError, match="No student has the id or name 'Zed'"):
        record_class(tmp_path, make_result(file, 3), student="Zed")
    with pytest.raises(TutorError, match="has the files of 2"):
        record_class(tmp_path, make_result(file), make_result("other"), student=student)
    graded_class = record_class(tmp_path, make_result(file, 3), student=student)
    assert get_scores(graded_class) == {"Ada": (4, "graded"), "Bo": (5, "graded")}
    assert [row["Lab 1 (1)"] for row in read_table(graded_class.gradebook)] == ["5", "4", "5"]


def test_an_override_may_use_either_name_of_a_renamed_student(tmp_path):
    record_class(tmp_path, make_result("Ada Lee", 0, key="moodle:1"))
    record_class(tmp_path, make_result("Ada Wu", 0, key="moodle:1"))
    write_overrides(tmp_path, "Ada Lee,,,,,+1", "Ada Wu,,,,,+2")
    assert get_scores(update_reports(tmp_path)) == {"Ada Wu": (4, "graded")}


@pytest.mark.parametrize("is_worksheet_first", [True, False])
def test_a_moodle_time_applies_only_to_its_own_notebook(tmp_path, is_worksheet_first):
    on_time, late = make_worksheet("2027-02-01 10:00"), make_worksheet("2027-02-03 10:00")
    record_class(tmp_path, *make_pair("moodle", 1), sheet=on_time, **PENALTY)
    score, sheet, advice = (
        (1, late, "Download") if is_worksheet_first else (4, on_time, "--gradebook")
    )
    graded_class = record_class(tmp_path, *make_pair("moodle", score), sheet=sheet)
    assert advice in find_row(graded_class).review_reason
    graded_class = record_class(tmp_path, *make_pair("moodle", 4), sheet=late)
    assert get_scores(graded_class) == {"Ada": (4, "graded"), "Bo": (5, "graded")}


def test_each_assignment_keeps_its_gradebook(tmp_path):
    record_class(tmp_path, *make_pair("canvas"), levels=[SUMS, MORE], sheet=CANVAS, column="Lab 1")
    second = make_pair("canvas", 2, level=MORE)
    assert (
        "gradebook.csv is not for more. Add --gradebook." in record_class(tmp_path, *second).notices
    )
    record_class(tmp_path, *second, sheet=CANVAS, column="Lab 2")
    write_overrides(tmp_path, "Ada,sums,,1")
    assert read_table(update_reports(tmp_path).gradebook)[1]["Lab 2 (2)"] == "3"
    assert read_table(tmp_path / "gradebook-sums.csv")[1]["Lab 1 (1)"] == "1"
    assert "Lab 1 (1)" in read_table(record_class(tmp_path, *make_pair("canvas")).gradebook)[1]


def test_names_in_overrides_survive_moodles_new_ids_for_each_assignment(tmp_path):
    write_overrides(tmp_path, "Ada,sums,,,,+1", "Ada,more,,,,-1", "Ada,,,,See me.")
    time = "2027-02-01 10:00"
    record_class(tmp_path, *make_pair("moodle"), levels=[SUMS, MORE], sheet=make_worksheet(time))
    second = make_pair("moodle", ids=(3, 4), level=MORE)
    record_class(tmp_path, *second, sheet=make_worksheet(time, (3, 4)))
    graded_class = update_reports(tmp_path)
    assert [find_row(graded_class, level=level).score for level in ("sums", "more")] == [6, 4]
    graded_class = record_class(tmp_path, make_result("late", 0), student="Ada")
    assert (find_row(graded_class).student_id, find_row(graded_class).score) == ("1", 2)


def test_namesakes_in_one_moodle_assignment_stay_ambiguous(tmp_path):
    sheet = make_worksheet("2027-02-01 10:00").replace("Bo", "Ada")
    record_class(tmp_path, make_pair("moodle")[0], sheet=sheet)
    write_overrides(tmp_path, "Ada,sums,,excused")
    with pytest.raises(TutorError, match="moodle:1, moodle:2"):
        update_reports(tmp_path)


def test_last_weeks_notebook_in_this_weeks_download_changes_no_grade(tmp_path):
    week_1, week_2 = ({"submitted_at": datetime(2027, 2, day)} for day in (1, 8))
    record_class(tmp_path, *make_pair("blackboard", 1, **week_1), levels=[SUMS, MORE], **PENALTY)
    cy = make_result("Cy", key="blackboard:3", **week_2)
    download = (*make_pair("blackboard", **week_2), *make_pair("blackboard", level=MORE, **week_2))
    for _ in range(2):
        graded_class = record_class(tmp_path, *download, cy, due="2027-02-08")
        rows = [find_row(graded_class, name) for name in ("Ada", "Bo", "Cy")]
        assert [row.score for row in rows] == [2, 5, 1.5]
        assert [row.status for row in rows] == ["needs review", "graded", "needs review"]


def test_a_resubmission_to_an_assignment_of_two_levels_replaces_both(tmp_path):
    for score in (1, 4):
        download = (*make_pair("canvas", score), *make_pair("canvas", score, level=MORE))
        graded_class = record_class(tmp_path, *download, levels=[SUMS, MORE])
    assert {(row.score, row.status) for row in graded_class.rows} == {(5, "graded")}


@pytest.mark.parametrize(
    ("due", "submitted", "score"),
    [
        ("2027-02-01", "2027-02-01 23:59:59", 5),
        ("2027-02-01", "2027-02-02 00:00:00", 4.5),
        ("Feb 2, 2027 12:00 AM", "2027-02-02 00:01:00", 4.5),
        ("2027-02-01 noon", "2027-02-01 12:30:00", 4.5),
        # In the US, these days have 23 and 25 hours. A late day ends at the due time of day.
        ("2027-03-13", "2027-03-15 00:30:00", 4),
        ("2027-11-06", "2027-11-07 23:30:00", 4.5),
    ],
)
def test_late_days_around_midnight_and_a_clock_change(tmp_path, due, submitted, score):
    ada, _ = make_pair("blackboard", submitted_at=datetime.fromisoformat(submitted))
    assert record_class(tmp_path, ada, due=due, penalty=10).rows[0].score == score
