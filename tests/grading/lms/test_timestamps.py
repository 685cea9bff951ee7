from datetime import datetime

import pytest

from tutor.grading.lms.timestamps import parse_timestamp


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-02 21:05",
        "2027-03-02T21:05:59",
        "2027/3/2 9:05 pm",
        "02.03.2027 21:05",
        "Tuesday, 2 March 2027, 9:05 PM",
        "Tuesday, March 2, 2027, 9:05\u202fPM",
        "Mar 2, 2027 905 PM",
        "Dienstag, 2. März 2027, 21:05",
        "mardi 2 mars 2027, 21:05",
        "martes, 2 de marzo de 2027, 21:05",
        "dimarts, 2 de març 2027, 21:05",
        "вторник, 2 марта 2027, 21:05",
        "2027年 03月 2日(火曜日) 21:05",
    ],
)
def test_one_time_in_many_spellings(text):
    assert parse_timestamp(text) == datetime(2027, 3, 2, 21, 5)


@pytest.mark.parametrize("text", ["2027-03-02", "2 March 2027", "March 2, 2027"])
def test_a_date_means_the_end_of_the_day(text):
    assert parse_timestamp(text) == datetime(2027, 3, 2, 23, 59)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        "02/03/2027 21:05",
        "2027-02-30",
        "2027-03-02 25:00",
        "2027-03-02 21:05+01:00",
        "soon",
    ],
)
def test_ambiguous_or_impossible_times_are_not_guessed(text):
    assert parse_timestamp(text) is None


@pytest.mark.parametrize("text", ["13/03/2027 8:00", "3/13/2027 8:00 AM"])
def test_a_numeric_date_with_only_one_reading(text):
    assert parse_timestamp(text) == datetime(2027, 3, 13, 8)
