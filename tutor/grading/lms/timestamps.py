"""Parsing the dates and times in an LMS's file names and sheets, and those that people type."""

import re
from collections import defaultdict
from datetime import datetime
from functools import cache

lazy from babel.dates import get_month_names

TIMESTAMP_EXAMPLE = "2027-02-01 23:59"

_ENGLISH = ("en",)
_OTHER_LOCALES = tuple("ca cs da de el es fi fr hu it nb nl pl pt ro ru sv tr uk".split())  # noqa: SIM905
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})\s*[-/.年]\s*(?P<month>\d\d?)\s*[-/.月]\s*(?P<day>\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
# Brightspace drops the colon from file names: "1149 AM".
_TIME = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)[:_h.]?(?P<minute>\d\d)(?::\d\d)?"
    r"\s*(?:(?P<half>[ap])\.? ?m\.?|uhr)?\s*$"
)


def parse_timestamp(text: str) -> datetime | None:
    """Return the naive time in `text` to the minute, or None if it is ambiguous or not a time.

    01/02/2027 has two readings, and 13/02/2027 has one. A date with no time means 23:59.
    """
    text = re.sub(r"\b(noon|midday)\b", "12:00", text.casefold().strip())
    hour, minute = 23, 59
    time = _TIME.search(text)
    # Without a year before them, four digits at the end are the year.
    if time and re.search(r"\d{4}", text[: time.start()]):
        text, hour, minute = text[: time.start()], int(time["hour"]), int(time["minute"])
        if time["half"]:
            hour = hour % 12 + (12 if time["half"] == "p" else 0)
    date = _parse_date(text)
    try:
        return date and datetime(*date, hour, minute)
    except ValueError:
        return None


def format_timestamp(timestamp: datetime) -> str:
    return f"{timestamp:%Y-%m-%d %H:%M}"


def _parse_date(text: str) -> tuple[int, int, int] | None:
    numbers = sorted(re.findall(r"\d+", text), key=len)
    if len(numbers) == 3 and (match := _YEAR_FIRST.match(text)):
        return int(match["year"]), int(match["month"]), int(match["day"])
    if match := _YEAR_LAST.fullmatch(text.strip(" ,")):
        first, second, year = map(int, match.groups())
        if first > 12 or first == second or "." in text:  # dots always mean that the day is first
            return year, second, first
        return (year, first, second) if second > 12 else None
    if len(numbers) != 2 or len(numbers[1]) != 4 or len(numbers[0]) > 2:
        return None
    words = re.findall(r"[^\W\d]+", text)
    for locales in (_ENGLISH, _OTHER_LOCALES):
        if months := {month for word in words for month in _load_months(locales).get(word, ())}:
            return (int(numbers[1]), months.pop(), int(numbers[0])) if len(months) == 1 else None
    return None


@cache
def _load_months(locales: tuple[str, ...]) -> dict[str, set[int]]:
    months = defaultdict(set)
    for locale in locales:
        for names in (
            get_month_names("wide", "format", locale),
            get_month_names("wide", "stand-alone", locale),
            get_month_names("abbreviated", "format", locale),
        ):
            for month, name in names.items():
                # Catalan's names include a preposition: "de març".
                months[re.findall(r"\w+", name.casefold())[-1]].add(month)
    return months
