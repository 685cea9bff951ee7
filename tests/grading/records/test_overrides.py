from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.grading.recording import OVERRIDES_HEADER, SUMS
from tutor._core.errors import TutorError
from tutor.grading.records.overrides import Amount, Override, Overrides
from tutor.grading.records.student_index import StudentIndex

HEADER = "student,level,exercise,score,comment\n"
STUDENTS = {
    "canvas:11": ("Ann Lee", "11"),
    "canvas:12": ("ann lee", "12"),
    "canvas:13": ("José", "13"),
    "file:=SUM(A1)": ("=SUM(A1)", ""),
}


def parse(text, header=HEADER, encoding="utf-8"):
    overrides = Overrides(
        StudentIndex((k, n) for k, names in STUDENTS.items() for n in names), {"sums": SUMS}
    )
    overrides.add_file(Path("mine.csv"), (header + text).encode(encoding))
    return overrides


def test_unknown_students_are_reported():
    overrides = parse("'=SUM(A1),sums,,,Odd name\nNobody,sums,,5,")
    assert overrides.by_key == {"file:=SUM(A1)": [Override("", "sums", "", "Odd name")]}
    assert overrides.notices == [
        "mine.csv, line 3 is not used: no student has the id or name 'Nobody'."
    ]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        (
            "\ufeffStudent;Level;Exercise;Score;Comment\r\n",
            "JOSÉ;Sums;double;3,5;Good, so far\r\n;;;;",
        ),
        (
            "student, level, exercise, score, comment\n",
            'Jose\u0301, sums, double, 3.5, "Good, so far"',
        ),
        (
            "Week 3\n\ncomment\tscore\tby\texercise\tlevel\tstudent\n",
            "Good, so far\t3.50\tme\tdouble\t\t13",
        ),
    ],
)
def test_the_file_as_people_type_and_save_it(header, line):
    expected = Override("", "sums", "double", "Good, so far", Amount(3.5))
    assert parse(line, header).by_key == {"canvas:13": [expected]}


@pytest.mark.parametrize(
    ("cells", "fields"),
    [
        ("90 %,", {"score": Amount(90, is_percent=True)}),
        ("3.6 of 8,", {"score": Amount(3.6), "out_of": 8}),
        ("3/5,", {"score": Amount(3), "out_of": 5}),
        ("Excused,", {"is_excused": True}),
        (",,+2", {"adjustment": Amount(2)}),
        (",,\N{MINUS SIGN}10%", {"adjustment": Amount(-10, is_percent=True)}),
        (",,,2 Days", {"extension": timedelta(days=2)}),
        (",,,36h", {"extension": timedelta(hours=36)}),
        (",,,2027-02-03", {"extension": datetime(2027, 2, 3, 23, 59)}),
        (",,,,2027-02-03 08:00", {"submitted_at": datetime(2027, 2, 3, 8)}),
    ],
)
def test_rules(cells, fields):
    [override] = parse(f"13,,,{cells}", OVERRIDES_HEADER).by_key["canvas:13"]
    assert override == replace(Override("", "sums", ""), **fields)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann Lee,sums,,1,", "line 2: 'Ann Lee' could be 2 students.*canvas:11, canvas:12"),
        (",sums,,1,", "student is missing"),
        ("13,sum,,1,", "level 'sum' is not one of sums"),
        ("13,sums,triple,1,", "not one of double, negate"),
        ("13,sums,,50,", "not a score from 0 to 5"),
        ("13,sums,,101%,", "not a score from 0 to 5"),
        ("13,sums,negate,2,", "not a score from 0 to 1"),
        ("13,sums,,-1,", "not a score"),
        ("13,sums,,nan,", "not a score"),
        ("13,sums,,3,5", "a comma splits"),
        ("13,sums,,3,Good, so far", "a comma splits"),
        (
            "13,sums,,1,\nJosé,sums,,2,",
            "line 3: mine.csv, line 2 gives the same work another score",
        ),
        ("13,sums,,0,\n13,sums,,excused,", "another score"),
        ("13,sums,double,excused,", "applies to a whole level"),
        ("13,sums,,,,,02/03/2027", "extension '02/03/2027' is not like"),
        ("13,sums,,,,,,02/03/2027", "is ambiguous"),
    ],
)
def test_an_error_names_its_line(text, message):
    with pytest.raises(TutorError, match=message):
        parse(text, OVERRIDES_HEADER)


@pytest.mark.parametrize(("column", "typo"), [("score", "points"), ("extension", "extention")])
def test_a_misspelled_column_is_refused(column, typo):
    with pytest.raises(TutorError, match=f"one column '{column}'"):
        parse("13,sums,,1,", OVERRIDES_HEADER.replace(column, typo))


def test_another_encoding_is_refused():
    with pytest.raises(TutorError, match=r"line 2: .*CSV UTF-8"):
        parse("José,sums,,1,", encoding="cp1252")
