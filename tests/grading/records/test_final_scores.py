"""Overrides and deadlines, applied across several gradings into one directory."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.grading.recording import (
    DOUBLE,
    ESSAY,
    NEGATE,
    SUMS,
    get_scores,
    make_result,
    make_unreadable,
    read_table,
    record_class,
    write_overrides,
)
from tutor._core.errors import TutorError

SUMS_OF_10 = replace(SUMS, fingerprint="v2", exercises=(replace(DOUBLE, max_score=9), NEGATE))
DUE = "2027-02-01 23:59"
CANVAS = "Student,ID,Section,Lab (1)\nPoints Possible,,,10\nAda,1,A,7\nBo,2,A,\nCy,3,A,\n"


def read_grades(graded_class):
    return {row["Student"]: row["Lab (1)"] for row in read_table(graded_class.gradebook)[1:]}


def test_an_exercises_score_changes_the_total_and_a_total_replaces_it(tmp_path):
    write_overrides(tmp_path, "ada,,double,3.5", "bo,,,0", "bo,,double,4")
    ada, bo = record_class(tmp_path, make_result("ada", 2), make_result("bo", 2)).rows
    assert (ada.score, [exercise.score for exercise in ada.exercises]) == (4.5, [3.5, 1])
    assert ada.note == "The instructor set double to 3.5 (it was 2)."
    assert (bo.score, bo.status) == (0, "graded")


def test_work_that_could_not_be_graded_can_be_given_a_total(tmp_path):
    write_overrides(tmp_path, "ada,,,4", "ada,,negate,1", "bo,,,,,+1")
    graded_class = record_class(tmp_path, make_unreadable("ada"), make_unreadable("bo"))
    assert [(row.level, row.score, row.max_score, row.status) for row in graded_class.rows[:2]] == [
        ("sums", 4, 5, "graded"),
        ("", None, None, "unreadable"),
    ]
    assert [notice[:33] for notice in graded_class.notices] == [
        "overrides.csv, line 3 is not used",
        "overrides.csv, line 4 is not used",
    ]


@pytest.mark.parametrize("is_applied_first", [True, False])
@pytest.mark.parametrize(
    ("line", "provisional", "reason", "fix"),
    [
        ("1,,,3.6", 3.6, "gives 3.6 of 5, and the maximum is now 10", "1,,,3.6 of 10"),
        ("1,,double,3", 4, "gives 3 of 4, and the maximum is now 9", "1,,double,2.6"),
    ],
)
def test_a_score_needs_review_when_its_maximum_changes(
    tmp_path, line, provisional, reason, fix, is_applied_first
):
    record_class(tmp_path, make_result("Ada", 2, key="canvas:1"), sheet=CANVAS)
    write_overrides(tmp_path, line)
    if is_applied_first:
        assert record_class(tmp_path).rows[0].status == "graded"
    regraded = make_result("Ada", 2, key="canvas:1", level=SUMS_OF_10)
    for _ in range(2):
        graded_class = record_class(tmp_path, regraded, levels=[SUMS_OF_10])
        assert get_scores(graded_class) == {"Ada": (provisional, "needs review")}
        assert reason in read_table(graded_class.grades)[0]["note"]
        assert read_grades(graded_class) == {}
    write_overrides(tmp_path, fix)
    assert read_grades(record_class(tmp_path, levels=[SUMS_OF_10])) == {"Ada": "3.6"}


def test_a_score_needs_review_when_the_answer_changes(tmp_path):
    write_overrides(tmp_path, "ada,,double,3", "bo,,negate,0")
    record_class(tmp_path, make_result("ada", 0, answer="a"), make_result("bo", 0, answer="a"))
    graded_class = record_class(
        tmp_path, *(make_result(name, answer="b") for name in ("ada", "bo"))
    )
    assert get_scores(graded_class) == {"ada": (4, "needs review"), "bo": (4, "graded")}


def test_rules_survive_a_change_of_the_maximum(tmp_path):
    write_overrides(tmp_path, "a,,,80%", "b,,,,,+20%", "c,,,,,-0.5", "d,,,,,-9", "e,,,excused")
    graded_class = record_class(tmp_path, *map(make_result, "abcde"))
    assert [row.score for row in graded_class.rows] == [4, 6, 4.5, 0, None]
    results = [make_result(name, 9, level=SUMS_OF_10) for name in "abcde"]
    graded_class = record_class(tmp_path, *results, levels=[SUMS_OF_10])
    assert [row.score for row in graded_class.rows] == [8, 12, 9.5, 1, None]
    assert [row.status for row in graded_class.rows] == ["graded"] * 4 + ["excused"]


def test_a_result_of_an_older_maximum_is_withheld_until_it_is_graded_again(tmp_path):
    record_class(tmp_path, make_result("ada"))
    graded_class = record_class(tmp_path, make_result("bo", level=SUMS_OF_10), levels=[SUMS_OF_10])
    assert get_scores(graded_class) == {"ada": (5, "needs review"), "bo": (5, "graded")}
    assert "Grade their notebooks again: ada." in graded_class.notices[0]


def test_an_unscored_answer_is_never_a_zero(tmp_path):
    results = [make_result(n, key=f"canvas:{i}", level=ESSAY) for i, n in ((1, "Ada"), (2, "Bo"))]
    write_overrides(tmp_path, "Bo,,explain,1")
    graded_class = record_class(tmp_path, *results, levels=[ESSAY], sheet=CANVAS)
    assert get_scores(graded_class) == {"Ada": (None, "needs review"), "Bo": (6, "graded")}
    assert read_grades(graded_class) == {"Bo": "7.5"}
    rows = [row for row in read_table(tmp_path / "exercises.csv") if row["exercise"] == "explain"]
    assert [(row["score"], row["status"]) for row in rows] == [("", "unscored"), ("1", "scored")]


def test_both_overrides_files_apply_and_keep_applying(tmp_path):
    directory = tmp_path / "results"
    write_overrides(directory, "ada,,,1", "cy,,,,,-1")
    ta_file = write_overrides(tmp_path, "bo,,,2", "cy,,,,,-1", name="ta.csv")
    expected = {"ada": (1, "graded"), "bo": (2, "graded"), "cy": (4, "graded")}
    results = [make_result(name) for name in expected]
    assert get_scores(record_class(directory, *results, overrides=ta_file)) == expected
    assert get_scores(record_class(directory, *results)) == expected
    ta_file.unlink()
    graded_class = record_class(directory)
    assert get_scores(graded_class) == expected
    assert "ta.csv no longer exists" in graded_class.notices[0]
    next(directory.glob("ta.*.restored.csv")).unlink()
    assert get_scores(record_class(directory))["bo"] == (5, "graded")


@pytest.mark.parametrize("lines", [("ada,,,1", "ada,,,2"), ("ada,,,,,,1", "ada,,,,,,2 days")])
def test_a_conflict_between_overrides_files_is_an_error(tmp_path, lines):
    write_overrides(tmp_path / "results", lines[0])
    ta_file = write_overrides(tmp_path, lines[1], name="ta.csv")
    with pytest.raises(TutorError, match=r"ta.csv, line 2: overrides.csv, line 2 gives the same"):
        record_class(tmp_path / "results", make_result("ada"), overrides=ta_file)


def test_an_empty_overrides_file_has_no_overrides(tmp_path):
    (tmp_path / "overrides.csv").touch()
    assert get_scores(record_class(tmp_path, make_result("ada"))) == {"ada": (5, "graded")}


@pytest.mark.parametrize(
    ("submitted_at", "line", "expected"),
    [
        ("2027-02-01 23:59:59", "", 5),
        ("2027-02-02 00:00", "", 4.5),
        ("2027-02-02 23:59", "", 4.5),
        ("2027-02-03 00:00", "", 4),
        ("2027-03-01 00:00", "", 0),
        ("2027-02-03 00:00", "ada,,,,,,1 day", 4.5),
        ("2027-02-03 00:00", "ada,,,,,,2027-02-03 08:00", 5),
        ("2027-02-03 00:00", "ada,,double,2", 2.4),
        ("2027-02-03 00:00", "ada,,,,,+1", 5),
        ("2027-02-03 00:00", "ada,,,3", 3),
    ],
)
def test_each_started_day_costs_the_penalty(tmp_path, submitted_at, line, expected):
    result = make_result(
        "ada", key="blackboard:a", submitted_at=datetime.fromisoformat(submitted_at)
    )
    write_overrides(tmp_path, line)
    assert record_class(tmp_path, result, due=DUE, penalty=10).rows[0].score == expected
    assert record_class(tmp_path, result).rows[0].score == expected, "the deadline is remembered"


def test_feedback_shows_the_score_before_and_after_the_penalty(tmp_path):
    result = make_result("ada", key="brightspace:1", submitted_at=datetime(2027, 2, 3, 9))
    graded_class = record_class(tmp_path, result, due=DUE, penalty=10)
    page = (tmp_path / "feedback/ada.html").read_text("utf-8")
    assert "2 days late, so 20% is deducted. The score is 5 before the penalty and 4 after" in page
    assert read_table(graded_class.grades)[0]["late"] == "yes"
    assert "in the time zone that your LMS shows you" in graded_class.notices[0]


def test_canvas_late_days_are_never_guessed(tmp_path):
    ada = make_result("Ada", key="canvas:1", late=True)
    bo = make_result("Bo", key="canvas:2", late=False)
    graded_class = record_class(tmp_path, ada, bo, sheet=CANVAS, due=DUE, penalty=10)
    assert get_scores(graded_class) == {"Ada": (5, "needs review"), "Bo": (5, "graded")}
    assert read_grades(graded_class) == {"Bo": "10"}
    write_overrides(tmp_path, "1,,,,,,,2027-02-04 10:00", "Cy,,,excused")
    assert read_grades(record_class(tmp_path)) == {"Ada": "7", "Bo": "10", "Cy": "EX"}


@pytest.mark.parametrize(
    ("header", "time", "options"),
    [
        (
            "Identifier,Full name,Grade,Maximum grade,Last modified (submission),"
            "Last modified (grade)",
            "Wednesday, 3 February 2027, 9:00 AM",
            {},
        ),
        (
            "ID,Name,Bewertung,Bestwertung,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)",
            "Mittwoch, 3. Februar 2027, 09:00",
            {"column": "Bewertung"},
        ),
    ],
)
def test_moodles_times_come_from_the_worksheet(tmp_path, header, time, options):
    ada = make_result("Ada", key="moodle:1")
    assert "--gradebook" in record_class(tmp_path, ada, due=DUE, penalty=10).rows[0].review_reason
    sheet = f'{header}\nParticipant 1,Ada,,100,"{time}",-\n'
    assert get_scores(record_class(tmp_path, ada, sheet=sheet, **options)) == {"Ada": (4, "graded")}
    resubmitted = make_result("Ada", key="moodle:1", answer="a later answer")
    assert "--gradebook" in record_class(tmp_path, resubmitted).rows[0].review_reason


def test_one_notebook_of_an_earlier_level_does_not_move_its_deadline(tmp_path):
    week_2 = replace(SUMS, slug="more", notebook="02.ipynb")
    late = make_result("late", key="blackboard:a", submitted_at=datetime(2027, 2, 2, 9))
    record_class(tmp_path, late, levels=[SUMS, week_2], due=DUE, penalty=10)
    results = [make_result("stray"), *(make_result(name, level=week_2) for name in "abc")]
    graded_class = record_class(tmp_path, *results, due="2027-02-08")
    assert get_scores(graded_class)["late"] == (4.5, "graded")


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("Status", "Submitted for grading - Extension granted until: 2 February 2027, 6:00 PM"),
        ("Status", "Zur Bewertung abgegeben - Verlängert bis: Dienstag, 2. Februar 2027, 18:00"),
        ("Due date", "Tuesday, 2 February 2027, 6:00 PM"),
    ],
)
def test_an_extension_that_was_granted_in_moodle_applies(tmp_path, title, cell):
    sheet = (
        f"Identifier,Full name,{title},Grade,Maximum grade,Last modified (submission)\n"
        f'Participant 1,Ada,"{cell}",,100,"Wednesday, 3 February 2027, 9:00 AM"\n'
    )
    ada = make_result("Ada", key="moodle:1")
    assert record_class(tmp_path, ada, sheet=sheet, due=DUE, penalty=10).rows[0].score == 4.5
