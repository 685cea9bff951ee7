import csv
import io
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor._core.errors import TutorError
from tutor.grading.lms.csv_file import format_csv
from tutor.grading.lms.gradebook import Gradebook, GradebookOptions
from tutor.grading.results import LevelResult

MAX_SCORES = {"loops": 6, "agent": 4}
CANVAS = """\
Student,ID,SIS Login ID,Section,Quiz (70),Lab 3 (71),Final Score (2026)
,,,,,Manual Posting,
    Points Possible,,,,5.00,20.00,(read only)
"Lee, Ann",11,007,A,4.50,,90.00
"Lee, Ann",12,alee2,A,3.00,,60.00
"Núñez, José",13,jn,B,,EX,
"Wu, Bo",14,bwu,B,,,
"""
MOODLE = """\
Identifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)","Feedback comments"
"Participant 11","José Núñez","Submitted",,100.00,-,
"Participant 12","Bo Wu","No submission",,100.00,"Monday, 5 October 2026, 9:00 AM","See me"
"""


def make_result(key, score, level="loops", student="someone", status=None):
    status = status or ("unreadable" if score is None else "graded")
    return LevelResult(
        key,
        student,
        "lab.ipynb",
        level,
        status,
        score,
        MAX_SCORES.get(level),
        student_id=key.split(":")[1],
    )


def build_upload(sheet, results, comments=(), levels=("loops",), **options):
    content = sheet if isinstance(sheet, bytes) else sheet.encode()
    gradebook = Gradebook(GradebookOptions(Path("sheet.csv"), **options), content)
    max_scores = {level: MAX_SCORES[level] for level in levels}
    upload, notices = gradebook.build_upload(
        results, max_scores, {r.key: comments for r in results}
    )
    return upload if isinstance(sheet, bytes) else upload.decode(), "\n".join(notices)


def read_column(sheet, title):
    return [row[title] for row in csv.DictReader(io.StringIO(sheet, newline=""))]


def change_delimiter(sheet, delimiter):
    return format_csv(csv.reader(io.StringIO(sheet)), delimiter)


def test_canvas_gets_only_the_identity_columns_the_chosen_column_and_the_graded_rows():
    results = [
        make_result(f"canvas:{n}", score) for n, score in ((12, 4), (11, 0), (13, 6), (99, 6))
    ]
    upload, notices = build_upload(CANVAS, results, column="lab 3")
    assert upload.splitlines() == [
        "Student,ID,SIS Login ID,Section,Lab 3 (71)",
        "Points Possible,,,,20",
        '"Lee, Ann",11,007,A,0',
        '"Lee, Ann",12,alee2,A,13.33',
    ]
    assert "2 of 4 students" in notices
    assert "excused or not assigned, so left unchanged: Núñez, José (13)" in notices
    assert "matches their id, so left unchanged: Wu, Bo (14)" in notices
    assert "not in this Canvas sheet: someone (99)" in notices


def test_canvas_gets_its_columns_in_the_order_that_it_requires():
    sheet = "Lab (1);Notes;ID;Student\n10;;;Points Possible\n;old;14;=Bo\n"
    upload, _ = build_upload(sheet, [make_result("canvas:14", 3)])
    assert upload.splitlines() == [
        "Student,ID,Section,Lab (1)",
        "Points Possible,,,10",
        "'=Bo,14,,5",
    ]


def test_nobody_is_matched_by_name_or_by_another_systems_id():
    results = [
        make_result(key, 6, student="Wu, Bo") for key in ("file:Wu, Bo", "moodle:11", "file:12")
    ]
    upload, notices = build_upload(CANVAS, results, column="Lab 3 (71)")
    assert read_column(upload, "ID") == [""]
    assert "0 of 4 students" in notices


def test_levels_are_summed_and_a_student_in_doubt_is_omitted():
    results = [
        *(
            make_result("canvas:11", 3),
            make_result("canvas:11", 4, "agent"),
            make_result("canvas:11", None, ""),
        ),
        make_result("canvas:12", 6),
        *(make_result("canvas:13", 6), make_result("canvas:13", None, "")),
        *(make_result("canvas:14", 6), make_result("canvas:14", None, "agent")),
    ]
    upload, notices = build_upload(CANVAS, results, column="Quiz", levels=MAX_SCORES)
    assert read_column(upload, "Quiz (70)") == ["5", "3.5", "3"]
    assert "did not submit agent, which counts as 0: Lee, Ann (12)" in notices
    assert "could not be graded, so left unchanged: Núñez, José (13); Wu, Bo (14)" in notices
    assert "replaced: Lee, Ann (11) 4.50 -> 3.5." in notices


def test_an_excused_level_leaves_the_maximum():
    results = [
        make_result("canvas:14", 3),
        make_result("canvas:14", None, "agent", status="excused"),
    ]
    upload, _ = build_upload(CANVAS, results, column="Lab 3", levels=MAX_SCORES)
    assert read_column(upload, "Lab 3 (71)") == ["20", "10"]


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (make_result("canvas:14", 4, "agent"), "submitted another level"),
        (make_result("canvas:14", 4, status="needs review"), "needs review"),
    ],
)
def test_a_withheld_grade_is_not_in_the_upload(result, reason):
    upload, notices = build_upload(CANVAS, [result], column="Quiz")
    assert read_column(upload, "ID") == [""]
    assert f"{reason}, so left unchanged: Wu, Bo (14)" in notices


def test_canvas_with_split_names_one_assignment_and_no_points_row():
    sheet = "LastName,FirstName,ID,Section,Lab (1)\r\nWu,Bo,14,B"
    assert build_upload(sheet, [make_result("canvas:14", 3)], points=15)[0] == sheet + ",7.5\r\n"
    with pytest.raises(TutorError, match="Give --points"):
        build_upload(sheet, [])


@pytest.mark.parametrize(
    "save",
    [
        lambda sheet: sheet.encode("utf-8-sig"),
        lambda sheet: sheet.replace("\n", "\r\n").encode("cp1252"),
        lambda sheet: sheet.replace("\n", "\r").encode("mac-roman"),
        lambda sheet: change_delimiter(sheet, ";").replace(".", ",").encode(),
        lambda sheet: change_delimiter(sheet, "\t").replace(".00", "").encode(),
        lambda sheet: f"sep=,\nAutumn term\n\n{sheet},,,\n\n".encode(),
        lambda sheet: sheet.replace(",14,", ",14.0,").upper().encode(),
    ],
)
@pytest.mark.parametrize(
    ("sheet", "result", "title", "expected_row"),
    [
        (CANVAS, make_result("canvas:14", 5), "Lab 3", rb".*,14,bwu,b,16\.67"),
        (
            MOODLE,
            make_result("moodle:11", 5, student="José Núñez"),
            None,
            rb"participant 11.*\W83\.33\W.*",
        ),
    ],
)
def test_a_sheet_that_a_spreadsheet_program_saved(save, sheet, result, title, expected_row):
    upload, _ = build_upload(save(sheet), [result], column=title)
    header, *_, last_row = upload.lower().removeprefix(b"\xef\xbb\xbf").splitlines()
    assert header.startswith((b"student", b"identifier"))
    assert re.fullmatch(expected_row, last_row)


@pytest.mark.parametrize(
    ("sheet", "options", "title"),
    [
        (MOODLE, {}, "Feedback comments"),
        (
            "ID,Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
            'Teilnehmer/in12,Bo Wu,,"100,00","Montag, 5. Oktober 2026, 09:00",See me\n',
            {"column": "Bewertung"},
            "Feedback als Kommentar",
        ),
        (
            "Identifiant,Nom,Note,Note maximale,Dernière modification (note),"
            "Feedback par commentaires\n"
            "Participant12,Bo Wu,,100,-,See me\n",
            {"column": "Note"},
            "Feedback par commentaires",
        ),
    ],
)
def test_moodles_comment_is_kept_and_ours_is_added_once(sheet, options, title):
    results = [make_result("moodle:12", 3, student="Bo Wu")]
    for _ in range(2):
        sheet, _ = build_upload(sheet, results, ["=<b>très</b> bien"], **options)
        assert read_column(sheet, options.get("column", "Grade")) == ["50"]
        assert read_column(sheet, title) == ["See me<p>=&lt;b&gt;tr&#232;s&lt;/b&gt; bien</p>"]


def test_what_moodle_would_skip_is_reported():
    results = [
        make_result("moodle:11", 0, student="José"),
        make_result("moodle:12", 9, student="Bo"),
    ]
    upload, notices = build_upload(MOODLE, results)
    assert read_column(upload, "Grade") == ["0", "100"]
    assert "skip a 0, so check these after the upload: José Núñez (11)." in notices
    assert "so capped: Bo Wu (12) from 150." in notices
    assert "Moodle skips each row that was graded after the worksheet was downloaded" in notices


@pytest.mark.parametrize("group", ["Team 12", "红队"])
def test_a_moodle_groups_id_is_not_taken_for_a_participants(group):
    results = [make_result("moodle:12", 6, student=group)]
    upload, notices = build_upload(MOODLE, results)
    assert read_column(upload, "Grade") == []
    assert f"named {group} in the download, so left unchanged: Bo Wu (12)" in notices
    assert read_column(build_upload(MOODLE.replace("Bo Wu", group), results)[0], "Grade") == ["100"]


def test_moodle_in_another_language_with_anonymous_grading_and_no_comment_column():
    sheet = 'ID,Status,Bewertung,Bestwertung,Geändert\nTeilnehmer/in11,Abgegeben,,"10,00",-\n'
    results = [make_result("moodle:11", 3, student="Teilnehmerin")]
    with pytest.raises(TutorError, match=r"--column: .*'Bewertung'"):
        build_upload(sheet, results)
    upload, notices = build_upload(sheet, results, ["Gut"], column="Bewertung")
    assert upload.splitlines()[1] == 'Teilnehmer/in11,Abgegeben,5,"10,00",-'
    assert "no feedback column" in notices


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (CANVAS, {}, r"--column: 'Quiz \(70\)', 'Lab 3 \(71\)'\.$"),
        (CANVAS, {"column": "Lab"}, "no columns called 'Lab'"),
        (CANVAS.replace("Quiz", "Lab 3"), {"column": "Lab 3"}, "2 columns called"),
        (CANVAS, {"column": "SIS Login ID"}, "not an assignment's column"),
        (CANVAS, {"column": "Final Score (2026)"}, "not an assignment's column"),
        (CANVAS, {"column": "Quiz", "points": 10}, "worth 5 points, not 10"),
        (CANVAS, {"column": "Quiz", "points": float("nan")}, "above 0"),
        (CANVAS.replace("5.00", '"1,000"'), {"column": "Quiz"}, "line 3: '1,000' is ambiguous"),
        (CANVAS.replace(",12,", ",1.23E+14,"), {"column": "Quiz"}, "line 5: .* not a Canvas id"),
        (CANVAS.replace('Bo"', "Bo"), {"column": "Quiz"}, "line 7: the quotation marks"),
        (MOODLE.replace("Maximum Grade", "Scale"), {}, "has a scale"),
        (CANVAS.encode("utf-16"), {}, "CSV UTF-8"),
        ("name,mail,a,b\nAnn,a@b,,", {}, "Canvas's gradebook export"),
        ("", {}, "no header row"),
    ],
)
def test_an_unusable_sheet_says_why(sheet, options, message):
    with pytest.raises(TutorError, match=message):
        build_upload(sheet, [], **options)


CELLS = st.text(alphabet='ab ,;\t"\r\né=', max_size=6)


@given(st.lists(st.tuples(CELLS, st.integers(0, 6)), min_size=1), st.sampled_from(",;\t"))
def test_only_the_grade_changes_in_a_moodle_row(students, delimiter):
    header = [["Identifier", "Full name", "Grade", "Maximum grade", "Feedback comments"]]
    before = [[f"Participant {n}", "Bo", "", "6", text] for n, (text, _) in enumerate(students)]
    after = [[*row[:2], str(s[1]), *row[3:]] for row, s in zip(before, students, strict=True)]
    results = [make_result(f"moodle:{n}", s[1], student="Bo") for n, s in enumerate(students)]
    upload, _ = build_upload(format_csv(header + before, delimiter), results)
    assert upload == format_csv(header + after, delimiter)
